#!/usr/bin/env node
// What the phone's page adds to the network: a key's echo, idle and during a download, and the
// bytes that a flood costs. Needs Chromium, and Playwright as scripts/test-real-agents installs it.
import { execFileSync } from "node:child_process";
import { randomBytes } from "node:crypto";
import { mkdtempSync, rmSync, statSync, writeFileSync } from "node:fs";
import { homedir, tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { parseArgs } from "node:util";

const cache = process.env.XDG_CACHE_HOME ?? join(homedir(), ".cache");
process.env.CANOPY_TEST_AGENTS ??= join(cache, "canopy-test-agents/node_modules/.bin");
const { launch, newPhone } = await import("../tests/e2e/phone/chromium.mjs");

const MOST_ADDED_MILLISECONDS = 10;
const MOST_FLOOD_BYTES = 1e6;
const FLOOD_BYTES = 30e6;
const DOWNLOAD_BYTES = 20 << 20;

const { values: options } = parseArgs({
  options: {
    canopy: { type: "string", default: "target/release/canopy" },
    keys: { type: "string", default: "200" },
  },
});
const home = mkdtempSync(join(tmpdir(), "phonebench-"));
const env = { HOME: home, PATH: "/usr/bin:/bin", SHELL: "/bin/sh", PS1: "$ " };
const canopy = (...words) =>
  execFileSync(resolve(options.canopy), words, { env, cwd: home, encoding: "utf8", stdio: "pipe" });

/** In the page: the times from a key in the box to its letter in the document. */
async function echoes({ count, whileDownloading }) {
  const [box, lines] = ["[aria-label=Keys]", ".lines"].map((it) => document.querySelector(it));
  const times = [];
  while (times.length < count && (window.isDownloading || !whileDownloading)) {
    const letter = "abcdefghij"[window.typed++ % 10];
    const shown = new Promise((resolve) => {
      const observer = new MutationObserver(() => {
        if (!lines.textContent.includes(letter)) return;
        resolve(performance.now());
        observer.disconnect();
      });
      observer.observe(lines, { childList: true });
    });
    const start = performance.now();
    box.value += letter;
    box.dispatchEvent(new Event("input"));
    times.push((await shown) - start);
    await new Promise((resolve) => setTimeout(resolve, 20 + Math.random() * 20));
  }
  return times;
}

/** In the page: round trips that pass SCTP and the daemon, but no terminal and no drawing. */
async function pings(count) {
  const { channel } = window.peers.at(-1);
  const times = [];
  while (times.length < count) {
    const [start, scope] = [performance.now(), new AbortController()];
    channel.send('{"t":"ping","req":"bench"}');
    await new Promise((resolve) => {
      channel.addEventListener("message", ({ data }) => data.includes("bench") && resolve(), scope);
    });
    times.push(performance.now() - start);
    scope.abort();
    await new Promise((resolve) => setTimeout(resolve, 20 + Math.random() * 20));
  }
  return times;
}

/** The mean of ICE's own checks so far, which touch neither SCTP nor Canopy. */
async function networkMilliseconds(page) {
  const { pair } = await page.evaluate(() => window.chosenPath());
  return (1000 * pair.totalRoundTripTime) / pair.responsesReceived;
}

async function receivedBytes(page) {
  return (await page.evaluate(() => window.chosenPath())).transport.bytesReceived;
}

function report(what, figure, isMet) {
  console.log(`${what.padEnd(26)}${figure}${isMet === false ? "  MISSED" : ""}`);
  if (isMet === false) process.exitCode = 1;
}

function quantile(times, part) {
  return times.toSorted((one, other) => one - other)[Math.floor(times.length * part)];
}

function reportEcho(what, times, network) {
  const [median, high] = [quantile(times, 0.5), quantile(times, 0.95)];
  const added = median - network;
  const figures = `median ${median.toFixed(1)} ms, p95 ${high.toFixed(1)} ms`;
  report(
    what,
    `${figures}, adds ${added.toFixed(1)} ms (${times.length} keys)`,
    added <= MOST_ADDED_MILLISECONDS,
  );
}

const tap = (page, name) => page.getByRole("button", { name }).last().tap();

async function openEcho(page) {
  await tap(page, "Sessions");
  await tap(page, "echo");
  await tap(page, "Each key at once");
  await page.locator(".line").first().waitFor();
}

async function measureEcho(page) {
  const count = Number(options.keys);
  await page.evaluate(() => (window.typed = 0));
  await openEcho(page);
  const idle = await page.evaluate(echoes, { count });
  const network = await networkMilliseconds(page);
  report("network round trip", `${network.toFixed(1)} ms`);
  report(
    "ping on the data channel",
    `median ${quantile(await page.evaluate(pings, count), 0.5).toFixed(1)} ms`,
  );
  reportEcho("echo, idle", idle, network);

  // The page keeps what it has fetched, so each round has a file of its own.
  const busy = [];
  let [seconds, files] = [0, 0];
  while (busy.length < count) {
    const name = `noise-${files++}.bin`;
    writeFileSync(join(home, name), randomBytes(DOWNLOAD_BYTES));
    canopy("shelf", "add", name);
    await tap(page, "Back");
    await tap(page, "Shelf");
    await tap(page, name);
    const start = performance.now();
    const saved = page.waitForEvent("download", { timeout: 0 });
    await page.evaluate(() => {
      window.isDownloading = true;
      const onFrame = ({ data }) => data.includes('"last":true') && (window.isDownloading = false);
      window.peers.at(-1).channel.addEventListener("message", onFrame);
    });
    await tap(page, "Download");
    await openEcho(page);
    busy.push(...(await page.evaluate(echoes, { count: Infinity, whileDownloading: true })));
    const download = await saved;
    seconds += (performance.now() - start) / 1000;
    if (statSync(await download.path()).size !== DOWNLOAD_BYTES)
      throw new Error(`${name} came down cut`);
    if (files === 20 && !busy.length) throw new Error("each download ended before the first key");
  }
  reportEcho("echo, during a download", busy, network);
  report("download, while typing", `${((files * DOWNLOAD_BYTES) / 1e6 / seconds).toFixed(1)} MB/s`);
}

async function measureFlood(page) {
  // Each line is different, and has colours.
  const line = (number) =>
    `\x1b[3${number % 8}m${number}\x1b[m ${randomBytes(32).toString("hex")}\n`;
  const lines = [];
  for (let bytes = 0; bytes < FLOOD_BYTES; bytes += lines.at(-1).length)
    lines.push(line(lines.length));
  writeFileSync(join(home, "flood"), `${lines.join("")}the end\n`);
  await tap(page, "Back");
  await tap(page, "flood");
  await page.getByRole("textbox").fill("cat flood");
  const [before, start] = [await receivedBytes(page), performance.now()];
  await tap(page, "Send");
  await page.getByText("the end", { exact: true }).waitFor({ timeout: 600_000 });
  const seconds = (performance.now() - start) / 1000;

  // The scrollback that is in sight must be right too.
  const shows = (tail) => {
    const shown = [...document.querySelectorAll(".line")]
      .map((it) => it.textContent)
      .join("\n")
      .trimEnd();
    return shown.split("\n").length > 24 && tail.endsWith(`\n${shown}`);
  };
  const tail = canopy("session", "read", "flood", "--history").trimEnd().slice(-20_000);
  const isRight = await page.waitForFunction(shows, tail).then(
    () => tail.includes(lines.at(-1).slice(-65)),
    () => false,
  );
  // Chromium keeps its statistics for a moment.
  await page.waitForTimeout(200);
  const bytes = (await receivedBytes(page)) - before;
  report(
    "30 MB flood",
    `${Math.round(bytes / 1000)} kB to the phone in ${seconds.toFixed(1)} s`,
    bytes < MOST_FLOOD_BYTES,
  );
  report("screen after it", isRight ? "the host's" : "not the host's", isRight);
}

const browser = await launch();
try {
  canopy("config", "set", "remote.listen", "127.0.0.1:0");
  canopy("remote", "on");
  // A program that answers each key, with a letter that takes the place of the last.
  const echo = "import os, tty\ntty.setraw(0)\nwhile True: os.write(1, b'\\r' + os.read(0, 1))";
  canopy("session", "new", "--name", "echo", "--", "python3", "-c", echo);
  canopy("session", "new", "--name", "flood");
  const page = await newPhone(browser);
  await page.goto(/^Link: (.*)$/m.exec(canopy("remote", "pair"))[1]);
  await measureEcho(page);
  await measureFlood(page);
} finally {
  await browser.close();
  canopy("daemon", "stop", "--force");
  rmSync(home, { recursive: true });
}
