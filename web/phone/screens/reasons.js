// Why a host cannot be reached, each with its next step.

/** @import { Failure } from "../link/failure.js" */

const NEW_CODE = "Get a new one from the host's Remote tab: `F1`, then `5`.";
const ROOM_FULL = "Too many browsers are connecting through the relay at once.";

/** @type {Record<string, [title: string, text: string]>} */
const REASONS = {
  no_code: ["That code is not in use", `A code works once. ${NEW_CODE}`],
  expired: ["That code has expired", `A code lasts ten minutes. ${NEW_CODE}`],
  bad_code: ["That code is wrong", "Check it against the host's screen. After five wrong tries, make a new one."],
  for_a_guest: [
    "That code is for a guest",
    "This browser is the owner's. Open the link on the guest's, or revoke this one first.",
  ],
  no_host: ["No host is online", "Switch Remote on at the host, under this same GitHub account."],
  signed_out: [
    "Sign in to go on",
    "The relay introduces browsers to hosts by their GitHub accounts. It asks GitHub only who you are.",
  ],
  bad_invite: [
    "This invite does not let you in",
    "It is used, expired or withdrawn, or is for another GitHub account. Or the host is offline.",
  ],
  bad_guest: ["This link is not whole", "Ask for the invite again, and open all of it."],
  not_admitted: [
    "The host does not let you in",
    "It is offline, or its owner has ended your access.",
  ],
  unknown_device: [
    "The host does not know this browser",
    "It was revoked there, or the host has been set up anew.",
  ],
  forbidden: [
    "Nothing is shared with you",
    "Ask the owner to grant you a session, then try again.",
  ],
  bad_signature: [
    "The host refused this browser's proof",
    "You may be signed in to another GitHub account than before, or the message was altered on its way.",
  ],
  stale: [
    "The clocks disagree",
    "This device and the host are over two minutes apart. Set both to automatic time.",
  ],
  impostor: [
    "That was not your host",
    "The answer does not bear the host's signature, so it was not used. The relay or the network may have altered it.",
  ],
  revoked: ["This device was revoked", "The host has removed it, and has closed the connection."],
  disconnected: [
    "Disconnected by the host",
    "Remote was switched off there, or this connection was closed. The browser is still paired.",
  ],
  forbidden_origin: [
    "This is the wrong address",
    "Open the page by the address that the host shows.",
  ],
  no_storage: [
    "This browser cannot keep a key",
    "Allow this site to store data, or leave private browsing.",
  ],
  unsupported: [
    "This browser cannot connect",
    "Canopy needs WebRTC, and a page that is served over HTTPS.",
  ],
  failed: ["The host could not connect", "`canopy daemon logs` there says why."],
  lost: ["Reconnecting", "The connection was lost."],
  unreachable: [
    "No connection",
    "The server of this page does not answer. Check this device's network.",
  ],
  no_target: ["The host is offline", "It is asleep, or Remote is off there."],
  timeout: [
    "The host does not answer",
    "It may be asleep, or no path leads to it from this network.",
  ],
  no_path: [
    "No path to the host",
    "Join its network or VPN, or use a relay that has a TURN server.",
  ],
  busy: ["The host is full", "It serves four browsers at once. Close one of them."],
  rate_limited: ["Too many tries", "The relay asks for a pause of some minutes."],
  too_many_devices: ["The relay is full", ROOM_FULL],
  too_many_guests: ["The relay is full", ROOM_FULL],
  guest_duplicate: ["Another tab is connecting", "A guest connects one browser at a time."],
};

/** @param {Failure} failure */
export function explain({ code, message }) {
  const [title, text] = REASONS[code] ?? ["That did not work", `The cause given was: ${message}`];
  return { title, text };
}
