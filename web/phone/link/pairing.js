// Trades public keys with a host, each side proving that it knows the pairing code.

import { toBase64 } from "./bytes.js";
import { within } from "./deadline.js";
import { Failure } from "./failure.js";
import { isProven, keyId, pairingSecret, prove } from "./proofs.js";
import { Room } from "./relay.js";
import { deviceKey, remember } from "./vault.js";

/** @import { OnlineHost } from "./relay.js" */

const PATIENCE_SECONDS = 30;

/** @returns {Promise<OnlineHost[]>} */
export function onlineHosts() {
  return within(PATIENCE_SECONDS, async (signal) => {
    const room = await Room.enter({}, signal);
    return (await room.next("relay", "hosts")).items;
  });
}

/**
 * @param {string} code
 * @param {OnlineHost} host
 */
export async function pair(code, { host_id: id, label }) {
  const [device, secret] = await Promise.all([deviceKey(), pairingSecret(code, id)]);
  const nonce = toBase64(crypto.getRandomValues(new Uint8Array(16)));
  const {
    host_spki: spki,
    nonce_h,
    mac,
  } = await within(PATIENCE_SECONDS, async (signal) => {
    const room = await Room.enter({}, signal);
    await room.send(`h:${id}`, {
      t: "pair_init",
      device_spki: device.spki,
      device_label: deviceLabel(),
      nonce_b: nonce,
      mac: await prove(secret, ["pair-init", device.spki, nonce]),
    });
    return room.next(`h:${id}`, "pair_ok");
  });
  const knowsCode = await isProven(secret, mac, ["pair-ok", spki, device.spki, nonce, nonce_h]);
  if (!knowsCode || (await keyId(spki)) !== id) throw new Failure("impostor");
  const known = { id, label, spki, guestOf: null, usedAt: 0 };
  await remember(known);
  return known;
}

/** As in "Safari on iPhone". Each browser also names those before it, so order matters. */
function deviceLabel() {
  const named = (/** @type {string[]} */ names) =>
    names.find((name) => navigator.userAgent.includes(name));
  const browser = named(["Firefox", "Chrome", "Safari"]) ?? "browser";
  const system = named(["iPhone", "iPad", "Android", "Mac", "Windows", "Linux"]);
  return system ? `${browser} on ${system}` : browser;
}
