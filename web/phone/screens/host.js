// The host's load, what this browser is to it, and the other hosts.

import { forget, knownHosts, placeOf } from "../link/vault.js";
import { bar, row, section } from "../ui/controls.js";
import { el, fill } from "../ui/dom.js";
import { dropAllDrafts } from "../ui/drafts.js";
import { icon } from "../ui/icons.js";
import { page } from "../ui/page.js";
import { confirm } from "../ui/sheet.js";
import { capitalised, dotted, size } from "../ui/words.js";
import { whoAmI } from "../link/relay.js";
import { switchTo } from "./switching.js";

/** @import { Grant, Metrics } from "../protocol.js" */

/** @param {import("./shell.js").Context} context */
export function hostScreen({ host, signal }) {
  const { known, hello } = host;
  const gauges = el("div", "gauges");
  if (host.may.manage) {
    const draw = (/** @type {{metrics: Metrics}} */ { metrics }) =>
      fill(gauges, ...gaugesOf(metrics));
    host.on("host.metrics", draw, signal);
    host.whenOnline(() => {
      host.ask("host.metrics").then(draw, () => {});
      host.tell("host.metrics.watch", { interval_s: 5 });
    }, signal);
    signal.addEventListener("abort", () => host.tell("host.metrics.unwatch"));
  }

  const pairing = row({
    lead: icon("add"),
    title: "Pair another host",
    act: () => location.assign("/pair"),
  });
  const hosts = el("div", "list", pairing);
  knownHosts().then((all) => {
    const rows = all.map((it) => {
      const isThis = placeOf(it) === placeOf(known);
      const about = [dotted(isThis && `Canopy ${hello?.version}`, it.guestOf && "guest", it.id)];
      const ending = isThis
        ? { end: icon("check") }
        : { end: icon("forward"), act: () => switchTo(it) };
      return row({ lead: icon("host"), title: it.label, about, ...ending });
    });
    hosts.prepend(...rows);
  });

  const forgetHost = async () => {
    const loss =
      "Coming back takes a new code or invite. The host lists this browser until it is revoked there.";
    if (!(await confirm(`Forget ${known.label}?`, loss, "Forget"))) return;
    await forget(known);
    dropAllDrafts();
    location.replace("/");
  };
  const leaving = el(
    "div",
    "list",
    row({ lead: icon("close"), title: "Forget this host", act: forgetHost }),
  );
  const signOut = () => fetch("/auth/logout", { method: "POST" }).then(() => location.reload());
  whoAmI(signal).then(
    ({ login }) =>
      login &&
      leaving.prepend(row({ lead: icon("key"), title: "Sign out", about: [login], act: signOut })),
    () => {},
  );

  const access = hello?.grant && section("Your access", grantRows(hello.grant));
  return page(
    { title: known.label },
    gauges,
    access,
    section("Hosts", hosts),
    section("This browser", leaving),
  );
}

/** @param {Grant} grant */
function grantRows({ login, all_sessions, level, upload }) {
  const rights = dotted(level === "type" ? "view and type" : "view only", upload && "upload");
  const title = all_sessions ? "All sessions" : "Chosen sessions";
  return el("div", "list", row({ lead: icon("key"), title, about: [dotted(login, rights)] }));
}

/** @param {Metrics} metrics */
function gaugesOf({ cpu_usage, cpu_temperature_c, memory_used_mb, memory_total_mb, gpu, power }) {
  const heat = (/** @type {number | null} */ celsius) =>
    celsius !== null && `${Math.round(celsius)} °C`;
  return [
    load("CPU", cpu_usage, dotted(heat(cpu_temperature_c))),
    memory("Memory", memory_used_mb, memory_total_mb),
    gpu && load("GPU", gpu.usage, dotted(heat(gpu.temperature_c), gpu.name)),
    gpu && memory("GPU memory", gpu.vram_used_mb, gpu.vram_total_mb),
    power?.watts != null &&
      gauge(
        "Power",
        `${Math.round(power.watts)} W`,
        power.watts / (power.limit_watts ?? NaN),
        capitalised(power.source),
      ),
  ];
}

/**
 * @param {string} label
 * @param {number | null} percent
 * @param {string} note
 */
function load(label, percent, note) {
  return percent !== null && gauge(label, `${Math.round(percent)}%`, percent / 100, note);
}

/**
 * @param {string} label
 * @param {number | null} used
 * @param {number | null} total
 */
function memory(label, used, total) {
  if (used === null || total === null) return null;
  return gauge(label, size(used * 2 ** 20), used / total, `of ${size(total * 2 ** 20)}`);
}

/**
 * @param {string} label
 * @param {string} figure
 * @param {number} fraction
 * @param {string} note
 */
function gauge(label, figure, fraction, note) {
  const meter = Number.isFinite(fraction) && bar(fraction, label);
  return el(
    "div",
    "card",
    el("h3", {}, label),
    el("b", {}, figure),
    meter,
    el("p", "muted clipped", note),
  );
}
