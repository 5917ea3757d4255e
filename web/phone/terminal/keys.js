// The keys that a phone's keyboard lacks.

import { button } from "../ui/controls.js";
import { el, fill } from "../ui/dom.js";
import { icon } from "../ui/icons.js";
import { capitalised } from "../ui/words.js";

/** @typedef {[face: string | Node, key: string, name?: string]} Key */

const DRAWN = /** @type {const} */ (["left", "down", "up", "right", "enter"]);

/** @type {Key[]} Any other letter comes from the keyboard. */
const WITH_CTRL = [..."CDZRO"].map((letter) => [
  `^${letter}`,
  `ctrl+${letter.toLowerCase()}`,
  `Ctrl+${letter}`,
]);

/** @param {(key: string) => void} press */
export function keyRow(press) {
  const element = el("div", "keys");
  let isCtrlHeld = false;
  const holdCtrl = (/** @type {boolean} */ isHeld) => {
    isCtrlHeld = isHeld;
    ctrl.ariaPressed = String(isHeld);
    fill(element, escape, isHeld ? backTab : tab, ctrl, ...(isHeld ? chords : arrows));
  };
  const key = (/** @type {Key} */ [face, key, name]) => {
    const act = () => {
      if (isCtrlHeld) holdCtrl(false);
      press(key);
    };
    return Object.assign(button("", act, face), { ariaLabel: name ?? null });
  };
  const [escape, tab, backTab] = [
    key(["Esc", "esc"]),
    key(["Tab", "tab"]),
    key(["⇧Tab", "shift+tab", "Shift+Tab"]),
  ];
  const arrows = DRAWN.map((name) => key([icon(name), name, capitalised(name)]));
  const chords = WITH_CTRL.map(key);
  const ctrl = button("", () => holdCtrl(!isCtrlHeld), "Ctrl");
  holdCtrl(false);

  /** Whether Ctrl was held, which it then no longer is. */
  const takeCtrl = () => {
    if (!isCtrlHeld) return false;
    holdCtrl(false);
    return true;
  };
  return { element, takeCtrl };
}
