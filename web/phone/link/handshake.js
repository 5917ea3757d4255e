// Signs an offer and checks its answer. Both cover the SDP, and so the DTLS fingerprints.

import { Failure } from "./failure.js";
import { inviteSecret, isProven, keyId, prove } from "./proofs.js";

/** @import { Invite } from "./codes.js" */
/** @import { DeviceKey } from "./proofs.js" */
/** @import { KnownHost } from "./vault.js" */

/**
 * @typedef {object} Handshake
 * @property {object} offer
 * @property {(answer: Record<string, any>) => Promise<string>} verify Gives the host's key.
 */

/**
 * @param {string} sdp
 * @param {DeviceKey} device
 * @param {KnownHost} host
 * @returns {Promise<Handshake>}
 */
export async function asDevice(sdp, device, host) {
  const ts = timestamp();
  const sig = await prove(device.privateKey, ["offer", host.id, ts, sdp]);
  return {
    offer: { t: "offer", device_id: device.id, ts, sdp, sig },
    verify: (answer) => signedBy(host.spki, answer, device.id, sig),
  };
}

/**
 * @param {string} sdp
 * @param {DeviceKey} device
 * @param {KnownHost} host
 * @param {{login: string | null, uid?: number}} account
 * @param {Invite | null} invite With one, the keys are traded too.
 * @returns {Promise<Handshake>}
 */
export async function asGuest(sdp, device, host, account, invite) {
  const [ts, login, uid] = [timestamp(), account.login?.toLowerCase() ?? "", String(account.uid)];
  const sig = await prove(device.privateKey, ["guest-offer", host.id, login, uid, ts, sdp]);
  const offer = { t: "offer", ts, sdp, sig };
  if (!invite) {
    return { offer, verify: (answer) => signedBy(host.spki, answer, `guest-${uid}`, sig) };
  }
  const secret = await inviteSecret(invite.key, host.id);
  const mac = await prove(secret, ["guest-key", host.id, login, uid, device.spki]);
  return {
    offer: { ...offer, pubkey: device.spki, mac },
    async verify(answer) {
      const spki = answer.host_spki;
      const knowsInvite = await isProven(secret, answer.mac, ["guest-ok", spki, device.spki]);
      if (!knowsInvite || (await keyId(spki)) !== host.id) throw new Failure("impostor");
      return signedBy(spki, answer, `guest-${uid}`, sig);
    },
  };
}

/**
 * @param {string} spki
 * @param {Record<string, any>} answer
 * @param {string} deviceId
 * @param {string} offerSig
 */
async function signedBy(spki, { sdp, sig }, deviceId, offerSig) {
  if (await isProven(spki, sig, ["answer", deviceId, offerSig, sdp])) return spki;
  throw new Failure("impostor");
}

function timestamp() {
  return String(Math.floor(Date.now() / 1000));
}
