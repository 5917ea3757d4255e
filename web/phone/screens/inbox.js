import { emptiness } from "../ui/controls.js";
import { el, showList } from "../ui/dom.js";
import { page } from "../ui/page.js";
import { inboxCard } from "./inbox_card.js";

/** A tap this soon after the cards have moved was meant for the one that has gone. */
const SETTLE_MILLISECONDS = 600;

/** @param {import("./shell.js").Context} context */
export function inboxScreen(context) {
  const { host, signal } = context;
  const cards = el("fieldset", "cards");
  const empty = emptiness(
    "check",
    "Nothing needs you",
    "Agents' questions, approvals and stuck graphs come here.",
  );
  /** @type {string[]} */
  let shown = [];
  let settling = 0;
  const draw = () => {
    const ids = [...host.inbox.keys()];
    if (shown.some((id, at) => id !== ids[at])) {
      cards.disabled = true;
      clearTimeout(settling);
      settling = setTimeout(() => (cards.disabled = false), SETTLE_MILLISECONDS);
    }
    shown = ids;
    empty.hidden = ids.length > 0;
    showList(cards, [...host.inbox.values()], (item) => inboxCard(context, item));
  };
  host.watch("inbox", draw, signal);
  return page({ title: "Inbox" }, cards, empty);
}
