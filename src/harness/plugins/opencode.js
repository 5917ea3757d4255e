// A plugin for OpenCode's TUI, which says nothing of its status by itself. It only listens.
import { execFile } from "node:child_process";

const canopy = `${process.env.CANOPY_HOME}/bin/canopy`;

async function tui(api) {
  const busy = new Set();
  const asks = new Map();
  const subagents = new Set();
  let rest = ["idle"];
  let conversation;
  let told;
  let telling = Promise.resolve();

  function tell() {
    const [ask] = asks.values();
    const [status, detail] = ask ? ["blocked", ask.detail] : busy.size ? ["working"] : rest;
    const args = ["session", "signal", status];
    if (detail) args.push(`--detail=${detail.slice(0, 500)}`);
    if (conversation) args.push(`--conversation=${conversation}`);
    if (told === args.join()) return;
    told = args.join();
    // One at a time, so that they arrive in order.
    telling = telling.then(() => new Promise((done) => execFile(canopy, args, done))).catch(() => {});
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
      asks.forEach((ask, id) => ask.sessionID === sessionID && asks.delete(id));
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
  on("permission.asked", ({ id, sessionID, permission, patterns }) => {
    asks.set(id, { sessionID, detail: `approve ${permission}: ${patterns.join(", ")}` });
  });
  on("question.asked", ({ id, sessionID, questions }) => {
    asks.set(id, { sessionID, detail: questions[0]?.question });
  });
  for (const type of ["permission.replied", "question.replied", "question.rejected"]) {
    on(type, ({ requestID }) => asks.delete(requestID));
  }
  tell();
}

export default { id: "canopy-status", tui };
