// Under the terminal: the row of keys, and a box for a prompt or a command.

import { iconButton, run, verbatim } from "../ui/controls.js";
import { el } from "../ui/dom.js";
import { clearDraft, keepDraft } from "../ui/drafts.js";
import { directBox } from "./direct.js";
import { keyRow } from "./keys.js";

/** @import { Host } from "../host/host.js" */
/** @import { Input } from "../protocol.js" */

/** The most by which the host lets this device's clock differ from its own. */
const CLOCK_SKEW_MILLISECONDS = 120_000;

/**
 * @param {Host} host
 * @param {string} id
 * @param {(inputs: Input[]) => void} type
 * @param {() => void} onSent
 * @param {AbortSignal} signal
 */
export function composer(host, id, type, onSent, signal) {
  const direct = directBox(type);
  const keys = keyRow((key) => {
    direct.reset();
    type([{ key }]);
  });
  const box = el("textarea", { rows: 1, ariaLabel: "Prompt" });
  keepDraft(box, `prompt ${id}`);

  const isAgent = () => host.sessions.get(id)?.kind === "agent";
  const describe = () => {
    box.placeholder = isAgent() ? "Prompt the agent" : "Type a command";
    box.enterKeyHint = isAgent() ? "enter" : "send";
    verbatim(box, !isAgent());
  };
  host.watch("sessions", describe, signal);

  const submit = async () => {
    const text = box.value;
    // An agent is never typed at from here, since the Enter could approve what it has just asked.
    if (isAgent()) {
      if (!text.trim()) return box.focus();
      // With a time, the host stores it and answers at once, so the phone is free to sleep.
      const at = host.may.manage ? new Date(Date.now() - CLOCK_SKEW_MILLISECONDS) : null;
      await host.ask("prompt", { id, text, at });
    } else {
      const typed = text.includes("\n") ? { paste: text } : { text };
      await host.ask("keys", { id, inputs: [typed, { key: "enter" }] });
    }
    clearDraft(box, text);
    onSent();
  };
  const send = iconButton("up", "Send", submit);
  box.onkeydown = (event) => {
    const isSending =
      box.enterKeyHint === "send" ? !event.shiftKey : event.ctrlKey || event.metaKey;
    if (event.key !== "Enter" || event.isComposing || !isSending) return;
    event.preventDefault();
    if (!send.disabled) run(send, submit);
  };

  const setDirect = (/** @type {boolean} */ isDirect) => {
    [box.hidden, send.hidden, direct.box.hidden] = [isDirect, isDirect, !isDirect];
    mode.ariaPressed = String(isDirect);
    return isDirect ? direct.box : box;
  };
  const mode = iconButton("keyboard", "Each key at once", () => setDirect(!box.hidden).focus());
  setDirect(false);

  const element = el(
    "div",
    "composer",
    keys.element,
    el("div", "compose", mode, box, direct.box, send),
  );
  // A button that took the focus would close the keyboard.
  element.onmousedown = (event) => {
    if (event.target !== box && event.target !== direct.box) event.preventDefault();
  };
  // A letter typed with Ctrl held is taken back out, since a keyboard's composing cannot be stopped.
  const takeChord = (/** @type {Event} */ event) => {
    const typed = /** @type {HTMLInputElement} */ (event.target);
    const [letter, end] = [/** @type {InputEvent} */ (event).data?.at(-1), typed.selectionEnd];
    if (!letter || !end || !keys.takeCtrl()) return;
    typed.setRangeText("", end - 1, end);
    direct.reset();
    type([{ key: `ctrl+${letter === " " ? "space" : letter}` }]);
  };
  element.addEventListener("input", takeChord, { capture: true });
  return element;
}
