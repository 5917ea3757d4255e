import { emptiness, row } from "../ui/controls.js";
import { el, fill } from "../ui/dom.js";
import { icon } from "../ui/icons.js";
import { page } from "../ui/page.js";
import { toastFault } from "../ui/toast.js";
import { ago, baseName, dotted } from "../ui/words.js";

/** @param {import("./shell.js").Context} context */
export function resumeScreen({ host, signal, go, back }) {
  const content = el("div", "grow");
  const resume = async (/** @type {string} */ ended) => {
    const { id } = await host.ask("session_resume", { id: ended });
    go({ screen: "session", id }, "replace");
  };
  const load = async () => {
    const { sessions } = await host.ask("resumable_list");
    const rows = sessions.map(({ id, name, cli, workdir, started_at }) =>
      row({
        title: name,
        about: [`${dotted(cli, baseName(workdir))} · `, ago(started_at)],
        end: icon("forward"),
        act: () => resume(id),
      }),
    );
    const text = "An agent that has ended is listed here, to go on with its conversation.";
    fill(
      content,
      rows.length ? el("div", "list", ...rows) : emptiness("sessions", "Nothing to resume", text),
    );
  };
  host.whenOnline(() => load().catch(toastFault), signal);
  return page({ title: "Resume", back }, content);
}
