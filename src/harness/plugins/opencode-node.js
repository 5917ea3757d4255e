// A plugin for `opencode run`, which has its permission prompts answered from Canopy's inbox.
import { ask, withdraw } from "./opencode-inbox.js";

const REPLY = /\/permission\/[^/]+\/reply(\?|$)/;
const MARK = "x-canopy-answer";

// `run` rejects each prompt at once, and no option or hook has it wait. So its rejection is made a
// request that does nothing. Should that stop working, prompts are rejected as they always were.
function dropRejections() {
  globalThis.Request = new Proxy(Request, {
    construct(Original, [url, options]) {
      const isRejection = typeof url === "string" && REPLY.test(url) && !new Headers(options?.headers).has(MARK);
      return isRejection ? new Original(new URL("/global/health", url)) : new Original(url, options);
    },
  });
  const write = process.stderr.write.bind(process.stderr);
  const mend = (text) => (typeof text === "string" ? text.replace("; auto-rejecting", "; asking the user") : text);
  process.stderr.write = (text, ...rest) => write(mend(text), ...rest);
}

async function server({ client }) {
  dropRejections();
  const inputs = new Map();

  async function answer(prompt) {
    const reply = await ask(prompt, inputs.get(prompt.tool?.callID));
    await client._client.post({
      url: `/permission/${prompt.id}/reply`,
      headers: { [MARK]: "1", "Content-Type": "application/json" },
      body: reply ?? { reply: "reject", message: "The user could not be asked." },
    });
  }

  return {
    "tool.execute.before": async ({ callID }, { args }) => void inputs.set(callID, args),
    "tool.execute.after": async ({ callID }) => void inputs.delete(callID),
    async event({ event: { type, properties } }) {
      if (type === "permission.asked") await answer(properties);
      if (type === "permission.replied") withdraw(properties.requestID);
    },
  };
}

export default { id: "canopy-inbox", server };
