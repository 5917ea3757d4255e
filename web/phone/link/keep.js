// Keeps a host connected through sleep, changes of network and restarts.

import { dial } from "./dial.js";
import { Failure } from "./failure.js";

/** @import { Host } from "../host/host.js" */
/** @import { Channel } from "./channel.js" */
/** @import { Invite } from "./codes.js" */

/** What time alone may mend. Anything else waits for the person. */
const PASSING = new Set([
  ...["lost", "timeout", "unreachable", "no_path", "no_target", "no_socket", "busy"],
  ...["rate_limited", "too_many_devices", "too_many_guests", "guest_duplicate", "not_admitted"],
]);
const FIRST_DELAY_MILLISECONDS = 500;
const LONGEST_DELAY_MILLISECONDS = 15_000;

/**
 * @param {Host} host
 * @param {Invite | null} invite
 * @param {() => void} onRedeemed
 * @returns {Promise<Failure>} Why it has given up.
 */
export async function keepConnected(host, invite, onRedeemed) {
  /** @type {Channel | undefined} */
  let channel;
  let endDelay = () => {};
  const scope = new AbortController();
  onWaking(scope.signal, () => {
    channel?.probe();
    endDelay();
  });
  // The host has few places, and would hold this one for half a minute.
  addEventListener("pagehide", () => channel?.close(), scope);

  for (let delay = FIRST_DELAY_MILLISECONDS; ; delay *= 2) {
    let failure;
    try {
      channel = await dial(host.known, invite);
      if (invite) onRedeemed();
      [invite, delay] = [null, FIRST_DELAY_MILLISECONDS];
      host.connect(channel);
      failure = await channel.closed;
    } catch (thrown) {
      failure = Failure.from(thrown);
    }
    const isInviteRefused = ["bad_invite", "bad_signature", "unknown_device"].includes(
      failure.code,
    );
    if (invite && host.known.spki && isInviteRefused) {
      // A guest has opened its link again, and needs it no longer.
      invite = null;
      onRedeemed();
      continue;
    }
    // The relay's door cannot tell a guest whose host is away from one that is trusted no more.
    if (!invite && ["bad_invite", "not_invited"].includes(failure.code)) {
      failure = new Failure("not_admitted");
    }
    host.disconnect(failure);
    if (!PASSING.has(failure.code)) {
      scope.abort();
      return failure;
    }
    await new Promise((resolve) => {
      endDelay = () => resolve(null);
      const wait = Math.min(delay, LONGEST_DELAY_MILLISECONDS) * (0.75 + Math.random() / 2);
      setTimeout(() => document.hidden || resolve(null), wait);
    });
  }
}

/**
 * @param {AbortSignal} signal
 * @param {() => void} wake
 */
function onWaking(signal, wake) {
  const { connection } = /** @type {{connection?: EventTarget}} */ (navigator);
  connection?.addEventListener("change", wake, { signal });
  document.addEventListener("visibilitychange", () => document.hidden || wake(), { signal });
  for (const type of ["online", "offline", "pageshow"]) addEventListener(type, wake, { signal });
}
