// A thumb for the Rust tests: each line of input is `[action, ...arguments]`, and is answered by a
// line with its `value` or its `error`.
import { createInterface } from "node:readline";

import { launch, newPhone } from "./chromium.mjs";
import { meddle } from "./meddler.mjs";

const DRAG_SECONDS = 0.1;

const browser = await launch();
const page = await newPhone(browser);
const context = page.context();
// Enough for 20 MB through coturn and a debug binary, beside a compiler.
context.setDefaultTimeout(180_000);
await context.addInitScript(meddle);
const touchScreen = await context.newCDPSession(page);

const faults = [];
context.on("weberror", (fault) => faults.push(String(fault.error())));
context.on(
  "console",
  (line) => /Content Security|Trusted/.test(line.text()) && faults.push(line.text()),
);
const sent = [];
context.on("request", (request) => sent.push(`${request.url()} ${request.postData() ?? ""}`));
const frames = [];
page.on("websocket", (socket) => {
  for (const way of ["framesent", "framereceived"]) {
    socket.on(way, ({ payload }) => frames.push(payload));
  }
});

const visible = (locator) => locator.filter({ visible: true }).first();
const control = (name) => {
  const role = (it) => page.getByRole(it, { name: new RegExp(`(^|\\s)${escaped(name)}($|\\s)`) });
  return role("button").or(role("link")).or(role("radio")).or(role("checkbox")).last();
};
const box = (name) => visible(page.getByRole("textbox", { name, exact: true }));
const escaped = (text) => text.replace(/\W/g, "\\$&");

/** Each finger flicks from one point to another, at a speed that no load on the machine changes. */
async function drag(...fingers) {
  const began = Date.now() / 1000 - DRAG_SECONDS;
  const touch = (type, part) => {
    const between = (from, to) => from + (to - from) * part;
    const points = fingers.map(([x, y, toX, toY], id) => ({
      id,
      x: between(x, toX),
      y: between(y, toY),
    }));
    return touchScreen.send("Input.dispatchTouchEvent", {
      type,
      timestamp: began + DRAG_SECONDS * part,
      touchPoints: type === "touchEnd" ? [] : points,
    });
  };
  await touch("touchStart", 0);
  for (let step = 1; step <= 10; step++) await touch("touchMove", step / 10);
  await touch("touchEnd", 1);
}

const actions = {
  open: (url) => page.goto(url).then(() => null),
  reload: () => page.reload().then(() => null),
  see: (text) => visible(page.getByText(text)).waitFor(),
  miss: (text) => visible(page.getByText(text)).waitFor({ state: "hidden" }),
  tap: (name) => control(name).tap(),
  fill: (name, text) => box(name).fill(text),
  value: (name) => box(name).inputValue(),
  type: (text) => page.keyboard.type(text),
  press: (key) => page.keyboard.press(key),
  mouse: (deed, ...parameters) => page.mouse[deed](...parameters),
  /** The WebSocket frames, both ways, since it was last asked. */
  frames: () => frames.splice(0).map((frame) => JSON.parse(frame)),
  resize: (width, height) => page.setViewportSize({ width, height }),
  drag,
  offline: (isOffline) => context.setOffline(isOffline),
  evaluate: (script) => page.evaluate(script),
  faults: () => faults,
  sent: () => sent.join("\n"),
  async upload(name, path) {
    const [chooser] = await Promise.all([page.waitForEvent("filechooser"), control(name).tap()]);
    await chooser.setFiles(path);
  },
  async download(path) {
    const [download] = await Promise.all([
      page.waitForEvent("download"),
      control("Download").tap(),
    ]);
    await download.saveAs(path);
  },
  /** Opens an address in a tab, and gives the type of the document, or "download". */
  async visit(url) {
    const tab = await context.newPage();
    const type = await tab.goto(url).then(
      () => tab.evaluate(() => document.contentType),
      (fault) => (fault.message.includes("Download is starting") ? "download" : fault.message),
    );
    await tab.close();
    return type;
  },
};

for await (const line of createInterface({ input: process.stdin })) {
  const [action, ...parameters] = JSON.parse(line);
  try {
    console.log(JSON.stringify({ value: await actions[action](...parameters) }));
  } catch (fault) {
    const shown = await page.evaluate(() => document.body.innerText).catch(String);
    console.log(
      JSON.stringify({ error: [fault.message, ...faults, "It shows:", shown].join("\n") }),
    );
  }
}
await browser.close();
