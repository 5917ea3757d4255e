// The page on which a person pairs, and sees how the connection stands.

import { readCode } from "./pairing.js";

const AGAIN = "Run “canopy browser pair”";
/** @type {Record<string, (port: number) => string>} */
const WORDS = {
  unpaired: () => "Not paired yet.",
  connecting: (port) => `Connecting to port ${port}…`,
  connected: (port) => `Connected to Canopy on port ${port}.`,
  absent: (port) =>
    `Canopy is not on port ${port}. Start it, or pair again if its port has changed.`,
  mismatch: (port) => `Canopy on port ${port} has another secret. ${AGAIN} and paste the new code.`,
  impostor: (port) => `What answers on port ${port} is not your Canopy. ${AGAIN} for a new code.`,
  busy: () => "Another browser is connected to Canopy. Unpair or close that one first.",
  outdated: () => `This extension does not fit your Canopy. ${AGAIN}, then reload the extension.`,
};

/** @param {string} id */
const find = (id) => /** @type {HTMLTextAreaElement} */ (document.getElementById(id));

async function draw() {
  const { pairing } = await chrome.storage.local.get("pairing");
  const { status = "connecting" } = await chrome.storage.session.get("status");
  const shown = pairing ? status : "unpaired";
  Object.assign(find("status"), { className: shown, textContent: WORDS[shown]?.(pairing?.port) });
  find("unpair").hidden = !pairing;
}

/** @param {import("./pairing.js").Pairing | null} pairing */
async function change(pairing) {
  await chrome.storage.session.set({ status: "connecting" });
  await chrome.storage.local.set({ pairing });
  await chrome.runtime.sendMessage("paired");
}

addEventListener("submit", async (event) => {
  event.preventDefault();
  const pairing = await readCode(find("code").value);
  find("fault").textContent = pairing ? "" : "That is not a whole code. Copy all 11 groups of it.";
  if (!pairing) return;
  find("code").value = "";
  await change(pairing);
});
find("code").addEventListener("keydown", (event) => {
  if (event.key !== "Enter") return;
  event.preventDefault();
  find("pair").click();
});
find("unpair").addEventListener("click", () => change(null));
chrome.storage.onChanged.addListener(draw);
draw();
chrome.runtime.sendMessage("looking");
