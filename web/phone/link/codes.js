// Pairing codes and invites, as people type and paste them.

/** @typedef {{code: string, key: string}} Invite The relay is shown `code`, and never `key`. */

/**
 * Reads Crockford base32, in any case and with any dashes and spaces.
 * @param {string} typed
 * @param {number} count
 */
function symbols(typed, count) {
  const bare = typed.toUpperCase().replace(/[\s\p{Pd}]/gu, "");
  const read = bare.replace(/[IL]/g, "1").replaceAll("O", "0");
  return read.length === count && /^[0-9A-HJKMNP-TV-Z]+$/.test(read) ? read : null;
}

/** @param {string} typed A code, or a link with one. */
export function pairingCode(typed) {
  return symbols(afterHash(typed), 10);
}

/**
 * @param {string} link
 * @returns {Invite | null}
 */
export function invite(link) {
  const fields = new URLSearchParams(afterHash(link));
  const code = symbols((fields.get("invite") ?? "").replace(/^CNR-/i, ""), 16);
  const key = symbols(fields.get("key") ?? "", 26);
  return code && key ? { code: `CNR${code.replace(/..../g, "-$&")}`, key } : null;
}

/** @param {string} text */
function afterHash(text) {
  return text.slice(text.indexOf("#") + 1);
}
