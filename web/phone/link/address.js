// What the link that opened this page asks for.

import { invite } from "./codes.js";

const SECRET = "secret of the link";

/**
 * Moves a link's secret out of the address bar and the history, to where it lasts through
 * GitHub's sign-in in this tab alone.
 */
export function readAddress() {
  const path = location.pathname;
  if (location.hash) keepSecret(location.hash);
  history.replaceState(history.state, "", path);
  const secret = sessionStorage.getItem(`${SECRET} ${path}`) ?? "";
  const [, guestOf, hostId] = /^\/g\/(\d+)\/([0-9a-f]{16})$/.exec(path) ?? [];
  return {
    guest: guestOf && hostId ? { guestOf, hostId, invite: invite(secret) } : null,
    typedCode: path === "/pair" ? secret.slice(1) : null,
  };
}

/** @param {string} secret */
export function keepSecret(secret) {
  sessionStorage.setItem(`${SECRET} ${location.pathname}`, secret);
}

export function dropSecret() {
  sessionStorage.removeItem(`${SECRET} ${location.pathname}`);
}

/** @param {{guestOf: string | null, id: string}} host */
export function pathOf({ guestOf, id }) {
  return guestOf ? `/g/${guestOf}/${id}` : "/";
}
