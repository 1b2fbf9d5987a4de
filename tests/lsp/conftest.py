"""An editor, made of pytest-lsp's client. A `$` in a test's text marks the cursor."""

import re

import pytest
import pytest_lsp
from lsprotocol import types


def units(text):
    return len(text.encode("utf-16-le")) // 2


def position_after(text):
    lines = re.split("\r\n|\r|\n", text)
    return types.Position(line=len(lines) - 1, character=units(lines[-1]))


class Document:
    def __init__(self, client, uri, marked):
        self.client, self.uri, self.version = client, uri, 1
        self.text = marked.replace("$", "", 1)
        self.id = types.TextDocumentIdentifier(uri=uri)
        self.cursor = position_after(marked.partition("$")[0])
        self.at = {"text_document": self.id, "position": self.cursor}
        self.whole = types.Range(start=position_after(""), end=position_after(self.text))

    async def errors(self):
        """The server answers in order, so it has published them by the time that it answers anything else."""
        await self.client.text_document_hover_async(types.HoverParams(**self.at))
        return list(self.client.diagnostics[self.uri])

    def offset_of(self, position):
        return next(i for i in range(len(self.text) + 1) if position_after(self.text[:i]) == position)

    def text_in(self, place):
        return self.text[self.offset_of(place.start) : self.offset_of(place.end)]

    def edit(self, place, text):
        self.text = self.text[: self.offset_of(place.start)] + text + self.text[self.offset_of(place.end) :]
        self.version += 1
        self.client.text_document_did_change(
            types.DidChangeTextDocumentParams(
                text_document=types.VersionedTextDocumentIdentifier(uri=self.uri, version=self.version),
                content_changes=[types.TextDocumentContentChangePartial(range=place, text=text)],
            )
        )

    def close(self):
        self.client.text_document_did_close(types.DidCloseTextDocumentParams(text_document=self.id))

    async def hover(self):
        found = await self.client.text_document_hover_async(types.HoverParams(**self.at))
        return found and found.contents.value

    async def definition(self):
        found = await self.client.text_document_definition_async(types.DefinitionParams(**self.at))
        return found and found[0]

    async def completions(self):
        found = await self.client.text_document_completion_async(types.CompletionParams(**self.at))
        return {item.label: item.detail for item in found.items}

    async def signatures(self):
        return await self.client.text_document_signature_help_async(types.SignatureHelpParams(**self.at))

    async def fixes(self):
        context = types.CodeActionContext(diagnostics=[])
        params = types.CodeActionParams(text_document=self.id, range=self.whole, context=context)
        return [
            action.edit.changes[self.uri][0] for action in await self.client.text_document_code_action_async(params)
        ]

    async def formatting(self):
        options = types.FormattingOptions(tab_size=8, insert_spaces=False)
        params = types.DocumentFormattingParams(text_document=self.id, options=options)
        return await self.client.text_document_formatting_async(params)

    async def hints(self, place=None):
        params = types.InlayHintParams(text_document=self.id, range=place or self.whole)
        return await self.client.text_document_inlay_hint_async(params)


@pytest_lsp.fixture(config=pytest_lsp.ClientServerConfig(server_command=["pipec", "lsp"]))
async def client(lsp_client: pytest_lsp.LanguageClient):
    capabilities = pytest_lsp.client_capabilities("visual-studio-code")
    await lsp_client.initialize_session(types.InitializeParams(capabilities=capabilities))
    yield
    await lsp_client.shutdown_session()


@pytest.fixture
def show(client, tmp_path):
    """Opens a document, which need not be on the disk."""

    def opened(text, name="the script.pipe", uri=None):
        document = Document(client, uri or (tmp_path / name).as_uri(), text)
        item = types.TextDocumentItem(uri=document.uri, language_id="pipe", version=1, text=document.text)
        client.text_document_did_open(types.DidOpenTextDocumentParams(text_document=item))
        return document

    return opened
