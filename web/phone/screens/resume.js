import { emptiness, row, section } from "../ui/controls.js";
import { el, fill } from "../ui/dom.js";
import { icon } from "../ui/icons.js";
import { page } from "../ui/page.js";
import { toastFault } from "../ui/toast.js";
import { ago, baseName, fromHome } from "../ui/words.js";

/** @param {import("./shell.js").Context} context */
export function resumeScreen({ host, signal, go, back }) {
  const content = el("div", "grow");
  const resume = async (/** @type {string} */ ended) => {
    const { id } = await host.ask("session_resume", { id: ended });
    go({ screen: "session", id }, "replace");
  };
  const drawRow = (/** @type {import("../protocol.js").Resumable} */ it) =>
    row({
      title: it.name,
      about: [`${it.cli} · `, ago(it.started_at), !it.has_conversation && " · conversation unknown"],
      end: icon("forward"),
      act: () => resume(it.id),
    });
  const load = async () => {
    const { sessions } = await host.ask("resumable_list");
    if (sessions.length === 0) {
      const text = "An agent that has ended is listed here, to go on with its conversation.";
      return fill(content, emptiness("sessions", "Nothing to resume", text));
    }
    const folders = [...new Set(sessions.map(({ workdir }) => workdir))].map((folder) => {
      const rows = sessions.filter(({ workdir }) => workdir === folder).map(drawRow);
      return section(baseName(fromHome(folder, host.hello?.home)), el("div", "list", ...rows));
    });
    fill(content, el("p", "muted", "Tap an agent to start it again where it left off."), ...folders);
  };
  host.whenOnline(() => load().catch(toastFault), signal);
  return page({ title: "Resume", back }, content);
}
