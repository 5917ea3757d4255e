#!/usr/bin/env python3
"""What an unwatched `browser_act` click, with its change report, adds to a bare CDP click.

One Chromium build shows the same local pages to both (Python 3.11, standard library only)."""

import argparse
import json
import os
import shlex
import shutil
import subprocess
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from http.client import HTTPConnection
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from itertools import product
from pathlib import Path
from statistics import median, quantiles
from time import perf_counter as now
from time import sleep
from typing import IO, Any, Protocol

from scratch_home import Home, scratch_home

Json = dict[str, Any]
TARGET_MS = 150
ROWS = {"small": 0, "large": 1000}
BUTTONS = ("changes", "nothing")
ONLY_LOOPBACK = "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"
PAGE = """<!doctype html><title>Bench</title><script>let clicks = 0</script>
<button id=changes onclick="count.textContent = ++clicks">changes</button>
<button id=nothing onclick="++clicks">nothing</button><p id=count>0</p><table>"""
ROW = "<tr><td>Order {0}<td><a href=/{0}>Details</a><td>{0}.00"


class Site(BaseHTTPRequestHandler):
    def do_GET(self) -> None:
        rows = range(ROWS.get(self.path[1:], 0))
        self.send_response(200)
        self.send_header("Content-Type", "text/html")
        self.end_headers()
        self.wfile.write((PAGE + "".join(map(ROW.format, rows))).encode())

    def log_message(self, format: str, *args: Any) -> None:
        """Requests are not logged."""


class Clicker(Protocol):
    def load(self, url: str, button: str) -> None: ...
    def click(self) -> None: ...
    def evaluate(self, script: str) -> Any: ...


class Bare:
    """Presses and releases at a point that it already knows."""

    def __init__(self, commands: IO[bytes], replies: IO[bytes]) -> None:
        self.commands, self.replies, self.unread = commands, replies, b""
        self.session: Json = {}
        self.point: Json = {}
        target = self.call("Target.createTarget", url="about:blank")
        self.session = self.call("Target.attachToTarget", **target, flatten=True)

    def call(self, method: str, **params: Any) -> Json:
        message = {"id": 1, "method": method, "params": params, **self.session}
        self.commands.write(json.dumps(message).encode() + b"\0")
        while True:
            while b"\0" not in self.unread:
                self.unread += self.replies.read(1 << 16) or sys.exit("Chromium has ended")
            text, self.unread = self.unread.split(b"\0", 1)
            if "id" in (reply := json.loads(text)):
                return dict(reply["result"]) if "result" in reply else sys.exit(text.decode())

    def evaluate(self, script: str) -> Any:
        reply = self.call("Runtime.evaluate", expression=script, returnByValue=True)
        return reply["result"].get("value")

    def load(self, url: str, button: str) -> None:
        self.call("Page.navigate", url=url)
        while not self.evaluate("document.readyState == 'complete' && clicks == 0"):
            sleep(0.02)
        box = self.evaluate(f"{button}.getBoundingClientRect().toJSON()")
        self.point = {"x": box["x"] + box["width"] / 2, "y": box["y"] + box["height"] / 2}

    def click(self) -> None:
        for kind in ("mousePressed", "mouseReleased"):
            self.call(
                "Input.dispatchMouseEvent", type=kind, button="left", clickCount=1, **self.point
            )


class Canopy:
    """An agent that comes by MCP over HTTP."""

    def __init__(self, port: int, token: str) -> None:
        self.connection = HTTPConnection("127.0.0.1", port)
        self.headers = {
            "Authorization": f"Bearer {token}",
            "Content-Type": "application/json",
            "Accept": "application/json, text/event-stream",
        }
        self.tab, self.button, self.ref = "", "", 0

    def call(self, tool: str, **arguments: Any) -> Json:
        params = {"name": tool, "arguments": arguments}
        message = {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": params}
        self.connection.request("POST", "/mcp", json.dumps(message).encode(), self.headers)
        reply = json.load(self.connection.getresponse())
        return dict(
            reply.get("result", {}).get("structuredContent") or sys.exit(f"{tool}: {reply}")
        )

    def evaluate(self, script: str) -> Any:
        return self.call("browser_eval", tab=self.tab, script=script)["value"]

    def load(self, url: str, button: str) -> None:
        if self.tab:
            report = self.call("browser_navigate", tab=self.tab, url=url)
        else:
            report = self.call("browser_open", url=url)
        line = next(it for it in report["snapshot"].splitlines() if f'button "{button}"' in it)
        self.tab, self.button, self.ref = report["tab"], button, int(line[1 : line.index("]")])

    def click(self) -> None:
        after = self.call("browser_act", tab=self.tab, action="click", ref=self.ref)["after"]
        if ("NO CHANGE" in after) != (self.button == "nothing"):
            sys.exit(f"a click on `{self.button}` was reported as: {after}")


@contextmanager
def bare(home: Home, chromium: Path) -> Iterator[Bare]:
    flags = ["--headless", "--remote-debugging-pipe", "--no-first-run", "--window-size=1280,900"]
    flags += ["--disable-background-networking", "--disable-component-update", "--disable-sync"]
    flags += [f"--user-data-dir={home.path}/bare", *["--no-sandbox"] * (os.geteuid() == 0)]
    command = ["sh", "-c", 'exec "$0" "$@" 3<&0 4>&1 </dev/null >/dev/null 2>&1', str(chromium)]
    env, pipe = {"HOME": str(home.path), "PATH": "/usr/bin:/bin"}, subprocess.PIPE
    # It ends when its pipe is closed.
    with subprocess.Popen(command + flags, env=env, stdin=pipe, stdout=pipe, bufsize=0) as browser:
        assert browser.stdin and browser.stdout
        yield Bare(browser.stdin, browser.stdout)


@contextmanager
def agent(home: Home, canopy: str, chromium: Path) -> Iterator[Canopy]:
    with home.daemon(canopy):
        home.run(canopy, "config", "set", "browser.binary", str(chromium))
        home.run(canopy, "config", "set", "browser.headless", "true")
        port = json.loads(home.run(canopy, "daemon", "status", "--json"))["port"]
        yield Canopy(port, (home.path / ".canopy/daemon.token").read_text().strip())


def milliseconds(clicker: Clicker, url: str, button: str, clicks: int) -> list[float]:
    """Of clicks that follow each other at once, so that what one leaves to do delays the next."""
    clicker.load(url, button)
    times = []
    for _ in range(clicks):
        start = now()
        clicker.click()
        times.append((now() - start) * 1000)
    if (landed := clicker.evaluate("clicks")) != clicks:
        sys.exit(f"{landed} of {clicks} clicks landed on {url}")
    return times


def compare(clickers: list[Clicker], url: str, button: str, rounds: int, clicks: int) -> str:
    times = [list[float]() for _ in clickers]
    for _ in range(rounds):  # in turns, so that both meet the same load
        for clicker, own in zip(clickers, times, strict=True):
            own += milliseconds(clicker, url, button, clicks)
    elements = clickers[0].evaluate("document.querySelectorAll('*').length")
    raw, told = ((median(it), quantiles(it, n=20, method="inclusive")[-1]) for it in times)
    added = (told[0] - raw[0], told[1] - raw[1])
    figures = "".join(f"{middle:9.1f}{p95:7.1f}" for middle, p95 in (raw, told, added))
    return f"{elements:8} {button:8}{figures}  {'met' if max(added) <= TARGET_MS else 'MISSED'}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--canopy", default="target/release/canopy", metavar="BIN")
    parser.add_argument("--chromium", default="chromium", metavar="BIN")
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--clicks", type=int, default=30, help="in a round")
    args = parser.parse_args()
    if args.rounds < 1 or args.clicks < 2:
        parser.error("give at least 1 round of 2 clicks")
    found = shutil.which(args.chromium) or sys.exit("there is no Chromium; give --chromium")
    site = ThreadingHTTPServer(("127.0.0.1", 0), Site)
    threading.Thread(target=site.serve_forever, daemon=True).start()
    with scratch_home() as home:
        chromium = home.path / "chromium"
        launch = shlex.join(
            [os.path.abspath(found), "--disable-gpu", "--disable-quic", ONLY_LOOPBACK]
        )
        chromium.write_text(f'#!/bin/sh\nexec {launch} "$@"\n')
        chromium.chmod(0o755)
        with (
            bare(home, chromium) as raw,
            agent(home, os.path.abspath(args.canopy), chromium) as told,
        ):
            print(f"{home.run(found, '--version').strip()} (load {os.getloadavg()[0]:.1f})")
            print(f"ms, median and p95 of {args.rounds * args.clicks}; the target adds {TARGET_MS}")
            print(f"elements {'click':8}{'bare CDP':>16}{'browser_act':>16}{'added':>16}")
            for page, button in product(ROWS, BUTTONS):
                url = f"http://127.0.0.1:{site.server_port}/{page}"
                print(compare([raw, told], url, button, args.rounds, args.clicks), flush=True)


if __name__ == "__main__":
    main()
