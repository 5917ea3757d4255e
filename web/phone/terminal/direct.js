// A box that sends each key as it is typed.

import { verbatim } from "../ui/controls.js";
import { el } from "../ui/dom.js";

/** @import { Input } from "../protocol.js" */

const NAMED_KEY =
  /^(?:Arrow)?(Up|Down|Left|Right|Home|End|PageUp|PageDown|Delete|Tab|Enter|Esc|F\d+)(?:ape)?$/;

/** @param {(inputs: Input[]) => unknown} type */
export function directBox(type) {
  const box = verbatim(el("input", { ariaLabel: "Keys", placeholder: "Each key is sent at once" }));
  box.enterKeyHint = "enter";
  /** @type {string[]} */
  let sent = [];
  const reset = () => ([box.value, sent] = ["", []]);

  // Android's keyboards name no keys and rewrite whole words, so the text is compared.
  box.oninput = () => {
    const now = [...box.value];
    let same = 0;
    while (same < sent.length && sent[same] === now[same]) same++;
    /** @type {Input[]} */
    const inputs = Array(sent.length - same).fill({ key: "backspace" });
    if (same < now.length) inputs.push({ text: now.slice(same).join("") });
    sent = now;
    if (inputs.length) type(inputs);
  };
  box.onkeydown = (event) => {
    const { key, ctrlKey, altKey, shiftKey } = event;
    const isChord = ctrlKey && !altKey && key.length === 1;
    const name = key === "Backspace" && !box.value ? key : isChord ? key : NAMED_KEY.exec(key)?.[1];
    if (!name || (event.isComposing && key !== "Enter")) return;
    event.preventDefault();
    reset();
    const held = [ctrlKey && "ctrl", altKey && "alt", shiftKey && !isChord && "shift"];
    type([{ key: [...held, name].filter(Boolean).join("+") }]);
  };
  box.onblur = reset;
  return { box, reset };
}
