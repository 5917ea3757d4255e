// The pairing code, and the proofs that are made with the secret in it.

/** @typedef {{port: number, secret: string}} Pairing */

/** Hex digits: four of the port, 32 of the secret and eight that check both. */
const CODE_DIGITS = 44;
const LONGEST_PASTE = 4000;

/** @param {ArrayBuffer | Uint8Array} bytes */
const toHex = (bytes) =>
  Array.from(new Uint8Array(bytes), (byte) => byte.toString(16).padStart(2, "0")).join("");

/** @param {string} hex */
const fromHex = (hex) => Uint8Array.from(hex.match(/../g) ?? [], (pair) => parseInt(pair, 16));

export const newNonce = () => toHex(crypto.getRandomValues(new Uint8Array(16)));

/**
 * Finds the code in what a person pasted, however it is spaced and whatever came along with it.
 * @param {string} pasted
 * @returns {Promise<Pairing | undefined>}
 */
export async function readCode(pasted) {
  const text = pasted.slice(0, LONGEST_PASTE).normalize("NFKC").toLowerCase();
  const digits = text.replace(/[^0-9a-f]/g, "");
  for (let start = 0; start + CODE_DIGITS <= digits.length; start++) {
    const code = digits.slice(start, start + CODE_DIGITS);
    const digest = await crypto.subtle.digest("SHA-256", fromHex(code.slice(0, -8)));
    if (toHex(digest).startsWith(code.slice(-8))) {
      return { port: parseInt(code.slice(0, 4), 16), secret: code.slice(4, -8) };
    }
  }
}

/**
 * A proof names its maker and the port, so it can be neither sent back nor relayed from another.
 * @param {Pairing} pairing
 * @param {string} theirs the daemon's nonce
 * @param {string} ours
 */
export async function proofs({ port, secret }, theirs, ours) {
  const hmac = { name: "HMAC", hash: "SHA-256" };
  const key = await crypto.subtle.importKey("raw", fromHex(secret), hmac, false, [
    "sign",
    "verify",
  ]);
  /** @param {string} maker */
  const claim = (maker) => new TextEncoder().encode(`canopy ${maker} ${port} ${theirs} ${ours}`);
  return {
    own: toHex(await crypto.subtle.sign(hmac, key, claim("extension"))),
    /** @param {unknown} proof */
    isDaemons: (proof) => crypto.subtle.verify(hmac, key, fromHex(`${proof}`), claim("daemon")),
  };
}
