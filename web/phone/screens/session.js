// One session: its live screen, and the ways to type into it.

import { Failure } from "../link/failure.js";
import { composer } from "../terminal/composer.js";
import { Fit } from "../terminal/fit.js";
import { followGestures } from "../terminal/gestures.js";
import { Screen } from "../terminal/screen.js";
import { View } from "../terminal/view.js";
import { button, iconButton } from "../ui/controls.js";
import { el, showOne } from "../ui/dom.js";
import { icon } from "../ui/icons.js";
import { choose, confirm } from "../ui/sheet.js";
import { glyph } from "../ui/status.js";
import { toast, toastFault } from "../ui/toast.js";
import { counted } from "../ui/words.js";
import { summary } from "./sessions.js";
import { pickFiles, uploadList } from "./shelf.js";

/** @import { Input, Session } from "../protocol.js" */
/** @import { Context } from "./shell.js" */

/** @param {Context} context */
export function sessionScreen(context) {
  const { host, place, signal, back } = context;
  const { id = "" } = place;
  const view = new View(new Screen(host, id, signal), signal);
  const fit = new Fit(host, id, view, signal);
  const type = (/** @type {Input[]} */ inputs) => {
    view.followTyping();
    try {
      if (!host.isOnline) throw Failure.lost();
      host.tell("keys", { id, inputs });
    } catch (thrown) {
      toastFault(thrown);
    }
  };
  followGestures(view, host.may.type ? type : null);

  const [heading, remark] = [el("div", "heading"), el("div")];
  const keyboard = host.may.type
    ? composer(host, id, type, () => view.follow(), signal)
    : el("p", "remark", "You can watch, but not type in it.");
  const draw = () => {
    const session = host.sessions.get(id);
    keyboard.hidden = session?.exit_code !== null;
    const { exit_code, offer, waiting_prompts } = session ?? {};
    showOne(remark, [exit_code, offer, waiting_prompts], () => remarkOn(context, session));
    if (!session) return;
    showOne(heading, summary(session), ({ status, name, about }) =>
      el("div", {}, el("h1", {}, glyph(status), name), el("p", "muted clipped", about)),
    );
  };
  host.watch("sessions", draw, signal);

  const fitButton = button("chip", () => (fitButton.ariaPressed = String(fit.toggle())), "Fit");
  fitButton.ariaPressed = "false";
  const header = el(
    "header",
    "inner",
    iconButton("back", "Back", back),
    heading,
    host.may.manage && fitButton,
    (host.may.manage || host.may.useShelfOf(host.sessions.get(id))) &&
      iconButton("more", "More", () => void showMenu(context, id).catch(toastFault)),
  );
  return el("main", "page session", header, view.element, uploadList(context), remark, keyboard);
}

/**
 * @param {Context} context
 * @param {Session | undefined} session
 */
function remarkOn({ host, back }, session) {
  const remark = (/** @type {string} */ text, /** @type {HTMLElement | false} */ action) =>
    el("p", "remark", el("span", {}, text), action);
  if (!session) return remark("This session has ended.", button("link", back, "Back"));
  const { id, offer, exit_code, waiting_prompts } = session;
  const action = (
    /** @type {"session_resume" | "kill" | "prompt_cancel"} */ t,
    /** @type {string} */ label,
  ) => host.may.manage && button("link", () => host.ask(t, { id }), label);
  if (offer) return remark(`It was running ${offer}.`, action("session_resume", "Run again"));
  if (exit_code !== null) return remark(`It exited with ${exit_code}.`, action("kill", "Close it"));
  if (!waiting_prompts) return el("div");
  return remark(
    `${counted(waiting_prompts, "prompt")} waiting for the agent`,
    action("prompt_cancel", "Cancel"),
  );
}

/**
 * @param {Context} context
 * @param {string} id
 */
async function showMenu({ host, transfers, go, back }, id) {
  const name = host.sessions.get(id)?.name ?? "Session";
  const upload = async (/** @type {File} */ file) => {
    const { fault } = await transfers.upload(file, id);
    if (!fault) toast(`${file.name} is on the shelf.`);
  };
  const attach = () => pickFiles("", (files) => files.forEach(upload));
  const end = async () => {
    if (!(await confirm(`End ${name}?`, "Its program stops, with all that it has started.", "End")))
      return;
    await host.ask("kill", { id });
    back();
  };
  const hasShelf = host.may.useShelfOf(host.sessions.get(id));
  const options = [
    {
      title: "Files",
      lead: icon("shelf"),
      act: () => go({ screen: "shelf", id }),
      isOffered: hasShelf,
    },
    {
      title: "Attach a photo or a file",
      lead: icon("image"),
      act: attach,
      isOffered: hasShelf && host.may.upload,
    },
    { title: "End the session", lead: icon("close"), act: end, isOffered: host.may.manage },
  ];
  await (
    await choose(
      name,
      options.filter((option) => option.isOffered),
    )
  )?.act();
}
