const { workspace } = require("vscode");
const { LanguageClient } = require("vscode-languageclient/node");

let client;

exports.activate = () => {
  const [command, ...args] = workspace.getConfiguration("surety").get("command");
  // On Windows npm installs a command as a .cmd file, which only a shell can start.
  const server = { command, args, options: { shell: process.platform === "win32" } };

  client = new LanguageClient("surety", "Surety", server, {
    documentSelector: [{ language: "sr" }],
    synchronize: { fileEvents: workspace.createFileSystemWatcher("**/*.sr") },
  });
  return client.start();
};

exports.deactivate = () => client?.stop();
