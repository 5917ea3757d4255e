// Takes OpenCode's permission prompts to Canopy's inbox, for the plugins of its TUI and of a node.
import { execFile } from "node:child_process";

export const canopy = `${process.env.CANOPY_HOME}/bin/canopy`;

// By the id of a prompt, the process whose end withdraws its item.
const hooks = new Map();

// Gives the reply for OpenCode, or nothing if the inbox has none. `input` is the call's arguments.
export function ask(prompt, input) {
  return new Promise((resolve) => {
    const hook = execFile(canopy, ["permit", "opencode"], (error, reply) => {
      hooks.delete(prompt.id);
      resolve(error || !reply ? undefined : JSON.parse(reply));
    });
    hooks.set(prompt.id, hook);
    hook.stdin.on("error", () => {}).end(JSON.stringify({ ...prompt, input }));
  });
}

export function withdraw(id) {
  hooks.get(id)?.kill();
}
