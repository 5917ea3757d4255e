import { pathOf } from "../link/address.js";
import { remember } from "../link/vault.js";

/**
 * A page talks to one host for all its life, so another is a new page.
 * @param {import("../link/vault.js").KnownHost} host
 */
export async function switchTo(host) {
  await remember(host);
  history.replaceState(null, "", pathOf(host));
  location.reload();
}
