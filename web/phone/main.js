// From the address to a connected host: signing in, pairing or an invite, and then the screens.

import { Host } from "./host/host.js";
import { dropSecret, pathOf, readAddress } from "./link/address.js";
import { Failure } from "./link/failure.js";
import { keepConnected } from "./link/keep.js";
import { knownHosts, remember } from "./link/vault.js";
import { askForInvite, pairByCode } from "./screens/entry.js";
import { showConnecting, showRefusal } from "./screens/refusal.js";
import { showShell } from "./screens/shell.js";
import { avoidKeyboard } from "./ui/viewport.js";

async function findHost() {
  const { guest, typedCode } = readAddress();
  const known = await knownHosts();
  if (guest) {
    const { guestOf, hostId: id } = guest;
    const met = known.find((host) => host.id === id && host.guestOf === guestOf);
    const invite = guest.invite ?? (met ? null : await askForInvite());
    return { known: met ?? { id, guestOf, label: "the host", spki: "", usedAt: 0 }, invite };
  }
  const found = (typedCode === null && known[0]) || (await pairByCode(typedCode ?? "", known));
  history.replaceState(history.state, "", pathOf(found));
  return { known: found, invite: null };
}

async function start() {
  if (!isSecureContext || !window.RTCPeerConnection) throw new Failure("unsupported");
  const { known, invite } = await findHost();
  const host = new Host(known);
  const screen = new AbortController();
  showConnecting(host, screen.signal);
  host.online().then(() => {
    screen.abort();
    known.label = host.hello?.host_label ?? known.label;
    showShell(host);
    return remember(known);
  });
  const failure = await keepConnected(host, invite, dropSecret);
  screen.abort();
  throw failure;
}

avoidKeyboard();
// A new invite differs from this address only after the `#`, which by itself loads nothing.
addEventListener("hashchange", () => location.reload());
start().catch((thrown) => showRefusal(Failure.from(thrown)));
