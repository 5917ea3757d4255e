// The frame around the two screens, and which of them the address names.

import { el, fill } from "../phone/ui/dom.js";
import { connect, on, onlySession } from "./daemon.js";
import { feed } from "./feed/feed.js";
import { command, notice, toasts } from "./parts.js";
import { recorder } from "./recorder/recorder.js";

const links = {
  feed: el("a", { href: "#feed" }, "Live Feed"),
  recorder: el("a", { href: "#recorder" }, "Flight Recorder"),
};
const standing = el("p", { className: "standing", role: "status" }, "Connecting…");
const main = el("main");

// The daemon takes a link's code out of the address, unless it refuses it.
const address = new URL(location.href);
const wasRefused = address.searchParams.has("token");
address.searchParams.delete("token");
history.replaceState(null, "", address);

function route() {
  const [name, id, step] = location.hash.slice(1).split("/");
  const isRecorder = name === "recorder";
  links.feed.ariaCurrent = isRecorder ? null : "page";
  links.recorder.ariaCurrent = isRecorder ? "page" : null;
  const screen = isRecorder ? recorder.element : feed;
  if (!screen.isConnected) fill(main, screen);
  if (isRecorder) recorder.open(id, Number(step));
  else recorder.leave();
}

/**
 * @param {string} tone
 * @param {string} text
 */
function tell(tone, text) {
  standing.className = `standing ${tone}`;
  standing.textContent = text;
}

function askToSignIn() {
  tell("muted", "Signed out");
  const title = wasRefused ? "That link has been used, or is too old" : "Sign in to the cockpit";
  fill(
    main,
    notice(
      title,
      el("p", {}, "Run this where Canopy runs, and open the link that it prints."),
      command("canopy browser cockpit"),
      el("p", {}, "In cloud mode you can also add ?token= and the server's token to this address."),
    ),
  );
}

on("hello", () => {
  document.body.className = "";
  onhashchange = route;
  route();
});
on("browser_changed", ({ browser }) =>
  browser ? tell("done", browser.product.replace("/", " ")) : tell("muted", "No browser yet"),
);
on("lost", ({ is_signed_in }) => {
  document.body.className = is_signed_in ? "offline" : "signed-out";
  if (is_signed_in) return tell("attention", "Reconnecting…");
  onhashchange = null;
  askToSignIn();
});

fill(
  document.body,
  el(
    "header",
    "bar",
    el("h1", {}, el("img", { src: "/app/phone/icon.svg", alt: "" }), "Canopy"),
    el("nav", {}, links.feed, links.recorder),
    onlySession &&
      el(
        "a",
        { className: "only", href: "/", title: "Show every session" },
        el("span", {}, `Only ${onlySession}`),
        "✕",
      ),
    standing,
  ),
  main,
  toasts,
);
connect();
