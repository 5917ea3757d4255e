// One thing that waits for a person, with its answers.

import { button, iconButton, prose, run } from "../ui/controls.js";
import { el } from "../ui/dom.js";
import { clearDraft, keepDraft } from "../ui/drafts.js";
import { icon } from "../ui/icons.js";
import { glyph } from "../ui/status.js";
import { toast } from "../ui/toast.js";
import { ago, capitalised, dotted, sentence } from "../ui/words.js";

/** @import { Choice, Detail, InboxItem } from "../protocol.js" */
/** @import { Context } from "./shell.js" */

/** @type {Record<string, string>} */
const KINDS = {
  consent: "Approval",
  permission: "Permission",
  question: "Question",
  pane: "Waiting",
  blocked_graph: "Blocked",
  failed_graph: "Failed",
  parked_spec: "Parked",
  limit: "Unavailable",
};
const MOST_LINES = 12;
const MOST_CHARACTERS = 700;

/**
 * @param {Context} context
 * @param {InboxItem} item
 */
export function inboxCard(context, item) {
  const { terminal, graph } = item.view ?? {};
  const what = terminal ? "session" : "graph";
  const open = () => context.go({ screen: what, id: terminal ?? graph });
  const canOpen = !!(terminal ?? graph);
  const risk = item.consent && `${item.consent.effectiveRisk} risk`;
  const isAnswerable = item.choices.length > 0 || item.takes_text;
  const asker = el("span", "clipped", item.asker);
  return el(
    "article",
    "card",
    el("p", "kicker", glyph("blocked"), dotted(KINDS[item.kind], risk), ago(item.asked_at)),
    el("h2", {}, item.title),
    canOpen ? button("link asker", open, asker, icon("forward")) : el("p", "muted asker", asker),
    ...item.details.filter(({ text }) => text !== item.title).map(detail),
    canOpen && !isAnswerable && button("button primary", open, `Open the ${what}`),
    isAnswerable &&
      (context.host.may.answer
        ? answers(context, item)
        : prose("The host has `remote.allow_control` off, so this is answered there.")),
  );
}

/**
 * A long one is cut, and says so.
 * @param {Detail} detail
 */
function detail({ label, text, format }) {
  const draw = (/** @type {string} */ part) => {
    if (format === "text") return el("p", "text", part);
    return format === "code"
      ? el("pre", {}, part)
      : el("pre", "diff", ...part.split("\n").map(diffLine));
  };
  const start = text.slice(0, MOST_CHARACTERS).split("\n", MOST_LINES).join("\n");
  const body = draw(start);
  const left = text.trimEnd().length - start.length;
  const showAll = () => {
    body.replaceWith(draw(text));
    more.remove();
  };
  const more = button("link", showAll, `Show the other ${left.toLocaleString()} characters`);
  return el("div", "detail", el("h3", {}, label), body, left > 0 && more);
}

/** @param {string} line */
function diffLine(line) {
  const kind = line.startsWith("+") ? "added" : line.startsWith("-") ? "removed" : "";
  return el("span", kind, line || " ");
}

/**
 * @param {Context} context
 * @param {InboxItem} item
 */
function answers({ host }, item) {
  const isQuestion = item.kind === "question";
  const placeholder = isQuestion
    ? "Your answer"
    : item.takes_text
      ? "A hint for the agent"
      : "A note for the agent";
  const box = el("textarea", { rows: 1, placeholder, ariaLabel: placeholder });
  keepDraft(box, `inbox ${item.id}`);
  const all = el("fieldset", "stack");

  const send = (/** @type {string} */ answer, note = "") =>
    run(all, async () => {
      const fields = { id: item.id, answer, note: note || null };
      const { outcome, text } = await host.ask("inbox_answer", fields);
      clearDraft(box);
      toast(sentence(text), ["failed", "changed"].includes(outcome) ? "fault" : "plain");
    });
  const pick = (/** @type {Choice} */ { answer }) =>
    void send(answer, isQuestion ? "" : box.value.trim());
  const sendText = () => {
    const text = box.value.trim();
    if (!text) box.focus();
    else void (isQuestion ? send(text) : send("retry", text));
  };

  const named = (/** @type {string} */ answer) =>
    isQuestion ? undefined : item.choices.find((choice) => choice.answer === answer);
  const [allow, deny] = [named("allow"), named("deny")];
  const others = item.choices.filter((choice) => choice !== allow && choice !== deny);
  const option = (/** @type {Choice} */ choice) =>
    isQuestion
      ? button("option", () => pick(choice), choice.label)
      : button(
          "option",
          () => pick(choice),
          el("b", {}, capitalised(choice.answer)),
          el("small", {}, choice.label),
        );

  all.append(...others.map(option));
  all.append(el("div", "compose", box, item.takes_text && iconButton("up", "Send", sendText)));
  if (allow || deny) {
    const no = deny && button("button", () => pick(deny), "Deny");
    all.append(
      el("div", "actions", no, allow && button("button primary", () => pick(allow), "Allow")),
    );
  }
  return all;
}
