// The first visit: a pairing code, or an invite.

import { dropSecret, keepSecret } from "../link/address.js";
import { invite, pairingCode } from "../link/codes.js";
import { within } from "../link/deadline.js";
import { Failure } from "../link/failure.js";
import { onlineHosts, pair } from "../link/pairing.js";
import { whoAmI } from "../link/relay.js";
import { button, row, verbatim } from "../ui/controls.js";
import { el } from "../ui/dom.js";
import { icon } from "../ui/icons.js";
import { showNotice } from "./notice.js";
import { explain } from "./reasons.js";
import { switchTo } from "./switching.js";

/** @import { Invite } from "../link/codes.js" */
/** @import { OnlineHost } from "../link/relay.js" */
/** @import { KnownHost } from "../link/vault.js" */

const WELCOME = {
  title: "Pair with your host",
  text: "In Canopy press `F1`, `5` and `p`, or run `canopy remote pair`. Scan the QR code, or type its code here.",
};
const CODE_BOX = {
  label: "Pairing code",
  placeholder: "XXXXX-XXXXX",
  verb: "Pair",
  hint: "A code is ten letters and digits.",
};
const INVITE_BOX = {
  label: "Invite link",
  placeholder: "https://…#invite=CNR-…",
  verb: "Join",
  hint: "Paste the whole link, with all that follows its #.",
};

/**
 * @param {string} typed What the link held, if anything.
 * @param {KnownHost[]} known
 */
export async function pairByCode(typed, known) {
  await within(20, whoAmI);
  const [last] = known;
  const back = last && button("button", () => switchTo(last), `Back to ${last.label}`);
  let [code, refusal] = [pairingCode(typed), /** @type {Failure | null} */ (null)];
  for (;;) {
    code ??= await new Promise((resolve) => {
      const { title, text } = refusal ? explain(refusal) : WELCOME;
      showNotice(
        refusal ? "warning" : "logo",
        title,
        text,
        askFor(CODE_BOX, pairingCode, resolve),
        back,
      );
    });
    try {
      const host = await chooseHost(await onlineHosts());
      showNotice("logo", "Pairing", `Trading keys with ${host.label}…`);
      const paired = await pair(String(code), host);
      dropSecret();
      return paired;
    } catch (thrown) {
      refusal = Failure.from(thrown);
      // After any other, trying again finds the link's code still there.
      if (!["no_code", "expired", "bad_code"].includes(refusal.code)) throw refusal;
      dropSecret();
      code = null;
    }
  }
}

/**
 * @param {OnlineHost[]} hosts
 * @returns {Promise<OnlineHost>}
 */
function chooseHost(hosts) {
  return new Promise((resolve) => {
    if (!hosts[0]) throw new Failure("no_host");
    if (!hosts[1]) return resolve(hosts[0]);
    const rows = hosts.map((host) =>
      row({
        lead: icon("host"),
        title: host.label,
        about: [host.host_id],
        act: () => resolve(host),
      }),
    );
    showNotice(
      "logo",
      "Which host?",
      "Choose the one that shows the code.",
      el("div", "list", ...rows),
    );
  });
}

/** @returns {Promise<Invite>} */
export function askForInvite() {
  return new Promise((resolve) => {
    const read = (/** @type {string} */ link) => {
      keepSecret(link);
      return invite(link);
    };
    const text = "This browser has not been here before. Paste the invite link that you were sent.";
    showNotice("logo", "Join as a guest", text, askFor(INVITE_BOX, read, resolve));
  });
}

/**
 * @template T
 * @param {typeof CODE_BOX} words
 * @param {(typed: string) => T | null} read
 * @param {(value: T) => void} take
 */
function askFor({ label, placeholder, verb, hint }, read, take) {
  const box = verbatim(el("input", { className: "secret", ariaLabel: label, placeholder }));
  const fault = el("p", { className: "failed", role: "alert" });
  const form = el("form", "stack", fault, box, el("button", "button primary", verb));
  form.onsubmit = (event) => {
    event.preventDefault();
    const value = read(box.value.trim());
    if (value) take(value);
    else fault.textContent = hint;
  };
  return form;
}
