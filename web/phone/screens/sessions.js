import { button, emptiness, row, section } from "../ui/controls.js";
import { el, showList } from "../ui/dom.js";
import { icon } from "../ui/icons.js";
import { page } from "../ui/page.js";
import { glyph } from "../ui/status.js";
import { baseName, dotted } from "../ui/words.js";

/** @import { Session } from "../protocol.js" */

/** @param {import("./shell.js").Context} context */
export function sessionsScreen({ host, signal, go }) {
  const groups = el("div");
  const empty = host.may.manage
    ? emptiness("sessions", "No sessions yet", "Start an agent or a shell on the host from here.")
    : emptiness("sessions", "No sessions", "Those that the owner shares with you come here.");

  const drawRow = (/** @type {ReturnType<typeof summary>} */ it) =>
    row({
      lead: glyph(it.status),
      title: it.name,
      about: [it.about],
      end: it.unseen ? el("span", "chip", "new") : icon("forward"),
      act: () => go({ screen: "session", id: it.id }),
    });
  const draw = () => {
    const sessions = [...host.sessions.values()];
    const headings = [...new Set(sessions.map(headingOf))];
    headings.sort((one, other) => Number(other === NEEDS_YOU) - Number(one === NEEDS_YOU));
    empty.hidden = sessions.length > 0;
    showList(groups, headings, (it) => section(baseName(it), el("div", "list")));
    groups.querySelectorAll(".list").forEach((list, at) => {
      const members = sessions.filter((session) => headingOf(session) === headings[at]);
      showList(list, members.map(summary), drawRow);
    });
  };
  host.watch("sessions", draw, signal);

  const actions = [
    button("button", () => go({ screen: "resume" }), "Resume"),
    button("button primary", () => go({ screen: "newSession" }), "New session"),
  ];
  return page({ title: "Sessions", actions: host.may.manage ? actions : undefined }, groups, empty);
}

const NEEDS_YOU = "Needs you";

/** @param {Session} session */
function headingOf({ status, project }) {
  return status === "blocked" ? NEEDS_YOU : project;
}

/** @param {Session} session */
export function summary({ id, name, kind, cli, branch, detail, limit, exit_code, ...session }) {
  const isPlainShell = kind === "terminal" && session.status === "unknown";
  const status = limit ? "waiting" : isPlainShell ? "idle" : session.status;
  const state =
    exit_code === null ? kind === "agent" && session.status : `exited with ${exit_code}`;
  const about = dotted(cli, limit?.message ?? detail ?? state, branch);
  return { id, name, status, about, unseen: session.unseen };
}
