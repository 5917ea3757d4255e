// Keys, signatures and MACs. Each covers a purpose and some texts, joined by newlines.

import { fromBase64, sha256Hex, toBase64 } from "./bytes.js";

/** @typedef {{id: string, spki: string, privateKey: CryptoKey}} DeviceKey */
/** @typedef {[purpose: string, ...texts: string[]]} Statement */

const CURVE = { name: "ECDSA", namedCurve: "P-256" };
const ECDSA = { name: "ECDSA", hash: "SHA-256" };
const HMAC = { name: "HMAC", hash: "SHA-256", length: 256 };
const PAIRING_ROUNDS = 600_000;

/** @param {Statement} statement */
function encode(statement) {
  return new TextEncoder().encode(`canopy-remote/v1/${statement.join("\n")}`);
}

/** @returns {Promise<DeviceKey>} A key that no script can read out, this one included. */
export async function newDeviceKey() {
  const { privateKey, publicKey } = await crypto.subtle.generateKey(CURVE, false, ["sign"]);
  const spki = toBase64(await crypto.subtle.exportKey("spki", publicKey));
  return { id: await keyId(spki), spki, privateKey };
}

/** @param {string} spki */
export async function keyId(spki) {
  return (await sha256Hex(fromBase64(spki))).slice(0, 16);
}

/**
 * @param {string} code
 * @param {string} hostId
 */
export async function pairingSecret(code, hostId) {
  const typed = new TextEncoder().encode(code);
  const base = await crypto.subtle.importKey("raw", typed, "PBKDF2", false, ["deriveKey"]);
  const salt = encode(["pair", hostId]);
  const stretch = { name: "PBKDF2", hash: "SHA-256", salt, iterations: PAIRING_ROUNDS };
  return crypto.subtle.deriveKey(stretch, base, HMAC, false, ["sign", "verify"]);
}

/**
 * @param {string} key
 * @param {string} hostId
 */
export async function inviteSecret(key, hostId) {
  const digest = await crypto.subtle.digest("SHA-256", encode(["invite", hostId, key]));
  return crypto.subtle.importKey("raw", digest, HMAC, false, ["sign", "verify"]);
}

/**
 * @param {CryptoKey} key A private key, or a secret.
 * @param {Statement} statement
 */
export async function prove(key, statement) {
  return toBase64(await crypto.subtle.sign(algorithmOf(key), key, encode(statement)));
}

/**
 * @param {CryptoKey | string} key A secret, or a public key as base64 of its SPKI.
 * @param {string} proof
 * @param {Statement} statement
 */
export async function isProven(key, proof, statement) {
  try {
    if (typeof key === "string") {
      key = await crypto.subtle.importKey("spki", fromBase64(key), CURVE, false, ["verify"]);
    }
    return await crypto.subtle.verify(algorithmOf(key), key, fromBase64(proof), encode(statement));
  } catch {
    // What is malformed proves nothing.
    return false;
  }
}

/** @param {CryptoKey} key */
function algorithmOf(key) {
  return key.type === "secret" ? HMAC : ECDSA;
}
