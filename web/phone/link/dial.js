// Opens a data channel to a host, through the relay, which is left once it is open.

import { Channel } from "./channel.js";
import { pause, within } from "./deadline.js";
import { Failure } from "./failure.js";
import { asDevice, asGuest } from "./handshake.js";
import { Room, iceSettings, whoAmI } from "./relay.js";
import { deviceKey, remember } from "./vault.js";

/** @import { Invite } from "./codes.js" */
/** @import { KnownHost } from "./vault.js" */

const PATIENCE_SECONDS = 20;
/** The relay counts messages, so the candidates found this soon travel inside the offer. */
const GATHER_MILLISECONDS = 400;
const MOST_LATE_CANDIDATES = 10;

/**
 * @param {KnownHost} host Redeeming an invite pins its key.
 * @param {Invite | null} invite
 */
export function dial(host, invite) {
  return within(PATIENCE_SECONDS, async (signal) => {
    const account = await whoAmI(signal);
    const [room, settings, device] = await Promise.all([
      Room.enter(doorOf(host, invite), signal),
      iceSettings(signal),
      deviceKey(),
    ]);
    signal.throwIfAborted();
    const peer = new RTCPeerConnection(settings);
    const channel = new Channel(peer);
    signal.addEventListener("abort", () => channel.isOpen || channel.close());

    const address = `h:${host.id}`;
    const sdp = await describe(peer);
    const late = lateCandidates(peer);
    const handshake = await (host.guestOf
      ? asGuest(sdp, device, host, account, invite)
      : asDevice(sdp, device, host));
    await room.send(address, handshake.offer);
    late.forEach((candidate) => room.send(address, { t: "ice", candidate }).catch(() => {}));

    const early = [];
    let answer;
    while ((answer = await room.next(address, "answer", "ice")).t === "ice") early.push(answer);
    host.spki = await handshake.verify(answer);
    if (invite) await remember(host);
    await peer.setRemoteDescription({ type: "answer", sdp: answer.sdp });
    early.forEach((body) => addCandidate(peer, body));
    // With the relay gone, the candidates at hand may still do.
    takeCandidates(peer, room, address).catch(() => {});
    if (!(await channel.opened)) throw new Failure("no_path");
    return channel;
  });
}

/**
 * @param {KnownHost} host
 * @param {Invite | null} invite
 * @returns {Record<string, string>}
 */
function doorOf({ guestOf }, invite) {
  return guestOf ? { guest_of: guestOf, ...(invite && { invite: invite.code }) } : {};
}

/** @param {RTCPeerConnection} peer */
async function describe(peer) {
  const gathered = new Promise((resolve) => {
    peer.onicecandidate = ({ candidate }) => candidate || resolve(null);
  });
  await peer.setLocalDescription();
  await Promise.race([gathered, pause(GATHER_MILLISECONDS)]);
  return peer.localDescription?.sdp ?? "";
}

/**
 * Holds the candidates that missed the offer until there is somewhere to send them.
 * @param {RTCPeerConnection} peer
 */
function lateCandidates(peer) {
  /** @type {RTCIceCandidateInit[]} */
  const found = [];
  /** @type {(candidate: RTCIceCandidateInit) => unknown} */
  let send = () => {};
  peer.onicecandidate = ({ candidate: it }) => {
    if (!it?.candidate || it.protocol === "tcp" || found.length === MOST_LATE_CANDIDATES) return;
    const plain = { candidate: it.candidate, sdpMid: it.sdpMid, sdpMLineIndex: it.sdpMLineIndex };
    found.push(plain);
    send(plain);
  };
  return { forEach: (/** @type {typeof send} */ sender) => found.forEach((send = sender)) };
}

/**
 * @param {RTCPeerConnection} peer
 * @param {Room} room
 * @param {string} address
 */
async function takeCandidates(peer, room, address) {
  for (;;) addCandidate(peer, await room.next(address, "ice"));
}

/**
 * Candidates are unsigned. A false one leads to a peer that fails the DTLS handshake.
 * @param {RTCPeerConnection} peer
 * @param {Record<string, any>} body
 */
function addCandidate(peer, body) {
  peer.addIceCandidate({ candidate: body.candidate?.candidate, sdpMLineIndex: 0 }).catch(() => {});
}
