// Starts Chromium as a phone that can reach loopback and nothing else.
import { existsSync } from "node:fs";
import { createRequire } from "node:module";
import { delimiter, join } from "node:path";

const { chromium } = createRequire(`${process.env.CANOPY_TEST_AGENTS}/`)("playwright-core");

export function launch() {
  const programs = process.env.PATH.split(delimiter).map((folder) => join(folder, "chromium"));
  return chromium.launch({
    executablePath: programs.find(existsSync),
    args: [
      ...["--disable-gpu", "--disable-quic", "--disable-background-networking"],
      "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
      "--allow-loopback-in-peer-connection",
      "--disable-features=WebRtcHideLocalIpsWithMdns",
    ],
  });
}

/** A new profile, in which `window.peers` lists the connections that the page has made. */
export async function newPhone(browser, options = {}) {
  const context = await browser.newContext({
    viewport: { width: 390, height: 844 },
    isMobile: true,
    hasTouch: true,
    // What a person does at the warning about the daemon's own certificate.
    ignoreHTTPSErrors: true,
    ...options,
  });
  await context.addInitScript(() => {
    window.peers = [];
    window.RTCPeerConnection = class extends RTCPeerConnection {
      createDataChannel(...label) {
        window.peers.push(this);
        return (this.channel = super.createDataChannel(...label));
      }
    };
    window.chosenPath = async () => {
      const stats = await window.peers.at(-1).getStats();
      const transport = [...stats.values()].find(({ type }) => type === "transport");
      const pair = stats.get(transport.selectedCandidatePairId);
      const ends = [pair.localCandidateId, pair.remoteCandidateId];
      return { transport, pair, ends: ends.map((id) => stats.get(id).candidateType) };
    };
  });
  return context.newPage();
}
