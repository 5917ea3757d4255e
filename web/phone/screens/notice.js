import { prose } from "../ui/controls.js";
import { el, fill } from "../ui/dom.js";
import { icon } from "../ui/icons.js";

/** @import { Child } from "../ui/dom.js" */
/** @import { IconName } from "../ui/icons.js" */

/**
 * Takes the whole page to say one thing, with the ways on at the bottom.
 * @param {IconName | "logo"} picture
 * @param {string} title
 * @param {string} text
 * @param {...Child} waysOn
 */
export function showNotice(picture, title, text, ...waysOn) {
  const emblem =
    picture === "logo"
      ? el("img", { className: "logo", src: "/app/icon.svg", alt: "" })
      : el("span", "emblem", icon(picture));
  const message = el("div", "emptiness", emblem, el("h1", {}, title), prose(text));
  fill(document.body, el("main", "notice", message, el("div", "stack", ...waysOn)));
}
