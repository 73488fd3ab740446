// Written by `skillroute setup`; `skillroute eject` removes it.
import { execFile } from "node:child_process";

const [program, ...args] = COMMAND;

// Hands one event to the hook and resolves to its reply. It never rejects: without a reply the
// prompt goes on as it is.
function call(event) {
  return new Promise((resolve) => {
    const child = execFile(program, args, { timeout: 10000, windowsHide: true }, (_error, stdout) => {
      try {
        const reply = JSON.parse(stdout);
        resolve({ hint: reply.hookSpecificOutput?.additionalContext, warning: reply.systemMessage });
      } catch {
        resolve({});
      }
    });
    child.stdin.on("error", () => {});
    child.stdin.end(JSON.stringify(event));
  }).catch(() => ({}));
}

