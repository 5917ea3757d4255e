// What is shown while there is no host to show.

import { pathOf } from "../link/address.js";
import { knownHosts } from "../link/vault.js";
import { button } from "../ui/controls.js";
import { el } from "../ui/dom.js";
import { showNotice } from "./notice.js";
import { explain } from "./reasons.js";
import { switchTo } from "./switching.js";

/** @import { Host } from "../host/host.js" */
/** @import { Failure } from "../link/failure.js" */

/** @param {Failure} failure */
export async function showRefusal(failure) {
  const { title, text } = explain(failure);
  const isGuest = location.pathname.startsWith("/g/");
  const again = (label = "Try again") => button("button primary", () => location.reload(), label);
  if (failure.code === "signed_out") {
    const href = `/auth/login?${new URLSearchParams({ next: location.pathname })}`;
    return showNotice("logo", title, text, link("button primary", href, "Sign in with GitHub"));
  }
  const others = await otherHosts();
  if (failure.code === "disconnected") {
    showNotice("unplugged", title, text, ...others, again("Connect again"));
  } else if (["revoked", "unknown_device"].includes(failure.code) && !isGuest) {
    showNotice("key", title, text, ...others, link("button primary", "/pair", "Pair again"));
  } else {
    showNotice("warning", title, text, ...others, again());
  }
}

/**
 * @param {Host} host
 * @param {AbortSignal} signal
 */
export async function showConnecting(host, signal) {
  const others = await otherHosts();
  const draw = () => {
    if (host.isOnline || signal.aborted) return;
    if (!host.trouble) return showNotice("logo", "Connecting", `Reaching ${host.known.label}…`);
    const { title, text } = explain(host.trouble);
    const pairing = !host.known.guestOf && link("button", "/pair", "Pair another host");
    showNotice("unplugged", title, `${text} This page keeps trying.`, ...others, pairing);
  };
  host.watch("link", draw, signal);
}

async function otherHosts() {
  const known = await knownHosts().catch(() => []);
  const current = known.find((host) => pathOf(host) === location.pathname);
  const others = known.filter((host) => host !== current);
  return others.map((host) => button("button", () => switchTo(host), `Go to ${host.label}`));
}

/**
 * @param {string} className
 * @param {string} href
 * @param {string} label
 */
function link(className, href, label) {
  return el("a", { className, href }, label);
}
