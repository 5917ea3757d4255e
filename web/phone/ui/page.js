import { iconButton } from "./controls.js";
import { el } from "./dom.js";

/** @import { Child } from "./dom.js" */

/**
 * A heading, what scrolls, and the actions that stay under the thumb.
 * @param {{title: Child, back?: () => void, actions?: Child[]}} parts
 * @param {...Child} content
 */
export function page({ title, back, actions }, ...content) {
  return el(
    "main",
    "page",
    el(
      "header",
      back ? "inner" : "",
      back && iconButton("back", "Back", back),
      el("h1", {}, title),
    ),
    el("div", "scroller", ...content),
    actions && el("footer", "actions", ...actions),
  );
}
