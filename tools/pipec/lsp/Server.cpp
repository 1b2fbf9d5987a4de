// The language server's messages. One thread reads them and answers at once, except for hints: those need the whole
// optimiser, so a second thread works them out.
#include <llvm/Support/LSP/Transport.h>
#include <llvm/Support/ThreadPool.h>

#include <atomic>
#include <map>
#include <stdexcept>

#include "compiler/driver/load/LargeStack.h"
#include "compiler/format/Format.h"
#include "compiler/stages/Compiler.h"
#include "tools/pipec/Subcommands.h"
#include "tools/pipec/lsp/Hints.h"
#include "tools/pipec/lsp/Lookup.h"
#include "tools/pipec/lsp/Problems.h"
#include "tools/pipec/lsp/Typing.h"

namespace pipec::lsp {
namespace {

using llvm::json::Array;
using llvm::json::Object;
using Json = llvm::json::Value;
using Reply = wire::Callback<Json>;

/// The parameters of any message about a document. LLVM's own types refuse one that has not been saved yet.
struct Message {
  std::string uri;
  std::optional<int64_t> version;
  std::optional<std::string> text;
  std::vector<wire::TextDocumentContentChangeEvent> changes;
  wire::Position position;
  wire::Range range;
};

bool fromJSON(const Json& json, Message& message, llvm::json::Path path) {
  llvm::json::ObjectMapper all(json, path);
  const Json* identifier = all ? json.getAsObject()->get("textDocument") : nullptr;
  llvm::json::ObjectMapper document(identifier ? *identifier : json, path.field("textDocument"));
  return all && document && document.map("uri", message.uri) && document.map("version", message.version) &&
         document.map("text", message.text) && all.mapOptional("contentChanges", message.changes) &&
         all.mapOptional("position", message.position) && all.mapOptional("range", message.range);
}

/// One version of an open file.
struct Document {
  Document(const Files& files, FilePtr file, std::optional<int64_t> version)
      : analysis(files, std::move(file)), version(version) {}

  const Source& source() const { return analysis.file->source; }
  uint32_t offsetOf(wire::Position position) const { return Positions(source().text).offsetOf(position); }

  /// For the second thread alone. A script that does not compile costs nothing.
  const explain::Report& costs() {
    try {
      if (auto module = std::exchange(analysis.module, std::nullopt))
        onLargeStack([&] { report = pipec::report(*std::move(module), {}); });
    } catch (const std::exception& error) {
      wire::Logger::error("no hints for {0}: {1}", source().path, error.what());
    }
    return report;
  }

  Analysis analysis;
  std::optional<int64_t> version;
  explain::Report report;
  std::atomic<bool> isOutdated = false;
};

class Server {
 public:
  explicit Server(wire::MessageHandler& handler)
      : publish_(handler.outgoingNotification<Json>("textDocument/publishDiagnostics")) {
    handler.method("initialize", this, &Server::initialize);
    handler.method("shutdown", this, &Server::shutDown);
    handler.notification("textDocument/didOpen", this, &Server::change);
    handler.notification("textDocument/didChange", this, &Server::change);
    handler.notification("textDocument/didSave", this, &Server::save);
    handler.notification("textDocument/didClose", this, &Server::close);
    handler.method("textDocument/hover", this, &Server::answer<&Server::hover>);
    handler.method("textDocument/definition", this, &Server::answer<&Server::definition>);
    handler.method("textDocument/completion", this, &Server::answer<&Server::completion>);
    handler.method("textDocument/signatureHelp", this, &Server::answer<&Server::signatures>);
    handler.method("textDocument/codeAction", this, &Server::answer<&Server::actions>);
    handler.method("textDocument/formatting", this, &Server::answer<&Server::formatting>);
    handler.method("textDocument/inlayHint", this, &Server::hints);
  }

  bool isShutDown() const { return isShutDown_; }

 private:
  // NOLINTNEXTLINE(readability-convert-member-functions-to-static): the handler takes only members.
  void initialize(const wire::NoParams& /*unused*/, Reply reply) {
    const int incremental = static_cast<int>(wire::TextDocumentSyncKind::Incremental);
    Object capabilities{{"positionEncoding", "utf-16"},
                        {"textDocumentSync", Object{{"openClose", true}, {"change", incremental}, {"save", true}}},
                        {"hoverProvider", true},
                        {"definitionProvider", true},
                        {"completionProvider", Object{{"triggerCharacters", Array{"."}}}},
                        {"signatureHelpProvider", Object{{"triggerCharacters", Array{"(", ","}}}},
                        {"codeActionProvider", Object{{"codeActionKinds", Array{wire::CodeAction::kQuickFix}}}},
                        {"documentFormattingProvider", true},
                        {"inlayHintProvider", true}};
    reply(Object{{"capabilities", std::move(capabilities)},
                 {"serverInfo", Object{{"name", "pipec"}, {"version", PIPEC_VERSION}}}});
  }

  void shutDown(const wire::NoParams& /*unused*/, Reply reply) {
    hinter_.wait();
    isShutDown_ = true;
    reply(nullptr);
  }

  void change(const Message& message) {
    const std::shared_ptr<Document> old = find(message.uri);
    if (!old && !message.text) return;
    std::string text = message.text ? *message.text : old->source().text;
    for (const auto& [range, length, replacement] : message.changes) {
      const Positions positions(text);
      const uint32_t begin = range ? positions.offsetOf(range->start) : 0;
      const size_t end = range ? std::max(begin, positions.offsetOf(range->end)) : text.size();
      text.replace(begin, end - begin, replacement);
    }
    const FilePtr file = files_.open(message.uri, std::move(text));
    check(message.uri, file, message.version);
    checkReadersOf(file->source.path);
  }

  /// Whatever it reads from the disk may have changed meanwhile.
  void save(const Message& message) {
    const std::shared_ptr<Document> document = find(message.uri);
    if (document && !document->analysis.reads.empty()) check(message.uri, document->analysis.file, document->version);
  }

  void close(const Message& message) {
    const std::shared_ptr<Document> document = find(message.uri);
    if (!document) return;
    document->isOutdated = true;
    documents_.erase(message.uri);
    files_.close(message.uri);
    publish_(Object{{"uri", message.uri}, {"diagnostics", Array()}});
    checkReadersOf(document->source().path);
  }

  void check(const std::string& uri, const FilePtr& file, std::optional<int64_t> version) {
    std::shared_ptr<Document>& document = documents_[uri];
    if (document) document->isOutdated = true;
    document = std::make_shared<Document>(files_, file, version);
    Array diagnostics;
    for (Problem& problem : problemsOf(files_, document->analysis))
      diagnostics.push_back(std::move(problem.diagnostic));
    publish_(Object{{"uri", uri}, {"version", version}, {"diagnostics", std::move(diagnostics)}});
  }

  void checkReadersOf(const std::string& path) {
    for (const auto& [uri, document] : documents_) {
      if (document->source().path != path && document->analysis.reads.contains(identityOf(path)))
        check(uri, FilePtr(document->analysis.file), document->version);
    }
  }

  std::shared_ptr<Document> find(const std::string& uri) const {
    const auto found = documents_.find(uri);
    return found == documents_.end() ? nullptr : found->second;
  }

  template <Json (Server::*Answer)(const Document&, const Message&) const>
  void answer(const Message& message, Reply reply) {
    const std::shared_ptr<Document> document = find(message.uri);
    try {
      reply(document ? (this->*Answer)(*document, message) : nullptr);
    } catch (const std::exception& error) {
      reply(llvm::make_error<wire::LSPError>(error.what(), wire::ErrorCode::RequestFailed));
    }
  }

  Json hover(const Document& document, const Message& message) const {
    return hoverAt(files_, document.analysis, document.offsetOf(message.position));
  }

  Json definition(const Document& document, const Message& message) const {
    return definitionAt(files_, *document.analysis.file, document.offsetOf(message.position));
  }

  Json completion(const Document& document, const Message& message) const {
    return completionsAt(files_, document.analysis, document.offsetOf(message.position));
  }

  Json signatures(const Document& document, const Message& message) const {
    return signaturesAt(files_, *document.analysis.file, document.offsetOf(message.position));
  }

  Json actions(const Document& document, const Message& message) const {
    return quickFixes(message.uri, problemsOf(files_, document.analysis), message.range);
  }

  /// The editor already shows the errors of a file that does not parse.
  // NOLINTNEXTLINE(readability-convert-member-functions-to-static): `answer` takes only members.
  Json formatting(const Document& document, const Message& /*message*/) const {
    const Source& script = document.source();
    try {
      const std::string text = format::formatted(script);
      if (text == script.text) return Array();
      return Array{wire::TextEdit{{{}, Positions(script.text).positionOf(script.text.size())}, text}};
    } catch (const CompileError&) {
      return nullptr;
    }
  }

  void hints(const Message& message, Reply reply) {
    std::shared_ptr<Document> document = find(message.uri);
    if (!document) return reply(nullptr);
    hinter_.async([document, range = message.range, later = std::make_shared<Reply>(std::move(reply))] {
      if (document->isOutdated)
        return (*later)(llvm::make_error<wire::LSPError>("the text has changed", wire::ErrorCode::ContentModified));
      (*later)(hintsOf(document->costs(), document->source(), range));
    });
  }

  wire::OutgoingNotification<Json> publish_;
  Files files_;
  std::map<std::string, std::shared_ptr<Document>> documents_;
  bool isShutDown_ = false;
  llvm::StdThreadPool hinter_{llvm::hardware_concurrency(1)};
};

}  // namespace
}  // namespace pipec::lsp

namespace pipec::cli {

ExitStatus serveEditor() {
  llvm::lsp::JSONTransport transport(stdin, llvm::outs());
  llvm::lsp::MessageHandler handler(transport);
  lsp::Server server(handler);
  if (llvm::Error end = transport.run(handler); end && !server.isShutDown()) {
    fmt::print(stderr, "pipec: the editor has gone: {}\n", llvm::toString(std::move(end)));
  } else {
    llvm::consumeError(std::move(end));
  }
  return server.isShutDown() ? kSuccess : kScriptError;
}

}  // namespace pipec::cli
