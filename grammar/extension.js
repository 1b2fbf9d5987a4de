// Connects VS Code to the language server.
const { LanguageClient } = require("vscode-languageclient/node");

exports.activate = (context) => {
  const server = { command: "pipec", args: ["lsp"] };
  const client = new LanguageClient("pipec", "Pipe", server, { documentSelector: [{ language: "pipe" }] });
  context.subscriptions.push(client);
  return client.start();
};
