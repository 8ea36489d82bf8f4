// Tells VS Code to start `treadle debug` for a launch configuration of the type "treadle".
const vscode = require("vscode");

exports.activate = (context) => {
    const createDebugAdapterDescriptor = (session) => {
        const command = vscode.workspace.getConfiguration("treadle").get("path");
        return new vscode.DebugAdapterExecutable(command, ["debug"], { cwd: session.workspaceFolder?.uri.fsPath });
    };
    context.subscriptions.push(
        vscode.debug.registerDebugAdapterDescriptorFactory("treadle", { createDebugAdapterDescriptor }),
    );
};
