// A plugin for OpenCode's TUI, which says nothing of its status by itself. It also takes
// permission prompts to Canopy's inbox.
import { execFile } from "node:child_process";

import { ask, canopy, withdraw } from "./opencode-inbox.js";

async function tui(api) {
  const busy = new Set();
  const asks = new Map();
  // The arguments of the calls that are under way.
  const inputs = new Map();
  const subagents = new Set();
  let rest = ["idle"];
  let conversation;
  let told;
  let telling = Promise.resolve();

  function tell() {
    const [first] = asks.values();
    const [status, detail] = first ? ["blocked", first.detail] : busy.size ? ["working"] : rest;
    const args = ["session", "signal", status];
    if (detail) args.push(`--detail=${detail.slice(0, 500)}`);
    if (conversation) args.push(`--conversation=${conversation}`);
    if (told === args.join()) return;
    told = args.join();
    // One at a time, so that they arrive in order.
    telling = telling.then(() => new Promise((done) => execFile(canopy, args, done))).catch(() => {});
  }

  function close(id) {
    asks.delete(id);
    withdraw(id);
  }

  // A prompt may come before its call's arguments do, and nobody should answer without them.
  function offer(open) {
    const { prompt } = open;
    if (!prompt || open.isOffered) return;
    const input = inputs.get(prompt.tool?.callID);
    if (prompt.tool && !input) return;
    open.isOffered = true;
    ask(prompt, input)
      .then((reply) => reply && api.client.permission.reply({ requestID: prompt.id, ...reply }))
      // The dialog is still there.
      .catch(() => {});
  }

  function on(type, handle) {
    api.event.on(type, ({ properties }) => {
      handle(properties);
      tell();
    });
  }

  on("session.created", ({ info }) => info.parentID && subagents.add(info.id));
  on("session.status", ({ sessionID, status }) => {
    if (status.type === "idle") {
      busy.delete(sessionID);
      asks.forEach((open, id) => open.sessionID === sessionID && close(id));
      return;
    }
    if (!busy.size) rest = ["done"];
    if (!subagents.has(sessionID)) conversation = sessionID;
    busy.add(sessionID);
  });
  on("session.error", ({ sessionID, error }) => {
    if (subagents.has(sessionID)) return;
    const interrupted = error?.name === "MessageAbortedError";
    rest = interrupted ? ["idle"] : ["failed", error?.data?.message ?? error?.name];
  });
  on("permission.asked", (prompt) => {
    const { id, sessionID, permission, patterns } = prompt;
    asks.set(id, { sessionID, prompt, detail: `approve ${permission}: ${patterns.join(", ")}` });
    asks.forEach(offer);
  });
  api.event.on("message.part.updated", ({ properties: { part } }) => {
    if (part.type !== "tool") return;
    if (part.state.status === "running") inputs.set(part.callID, part.state.input);
    else inputs.delete(part.callID);
    asks.forEach(offer);
  });
  on("question.asked", ({ id, sessionID, questions }) => {
    asks.set(id, { sessionID, detail: questions[0]?.question });
  });
  for (const type of ["permission.replied", "question.replied", "question.rejected"]) {
    on(type, ({ requestID }) => close(requestID));
  }
  tell();
}

export default { id: "canopy-status", tui };
