#!/usr/bin/env python3
"""Whether the daemon and the keeper stay flat over a long life (Linux, Python 3.11).

Each round drains specs through an agent and three checks, and opens and closes sessions. What the
two hold at the end is compared with what they held halfway. It exits with 1 if they have grown.

Bounded caches fill during the first 2,000 nodes and 400 sessions. A run that is too short to pass
that while it warms up is allowed the memory that they take.
"""

import argparse
import json
import os
import select
import subprocess
import sys
import time
from dataclasses import dataclass
from itertools import pairwise

from scratch_home import Home, scratch_home
from usage import proc

ROUNDS, WARM_ROUNDS = 20, 10
CHECKS = ["true", "seq 500", "echo {{spec_name}} >&2"]
NODES = 1 + len(CHECKS)
# An idle worker thread ends after a second, so each round also starts new ones.
REST_SECONDS = 2.5
# The allocator keeps some of what is freed.
SLACK_KIB = {"daemon": 1024, "keeper": 64}
CACHES_KIB, NODES_TO_FILL, SESSIONS_TO_FILL = 3072, 2000, 400
AGENT = """#!/bin/sh
test -t 0 && { seq 500; echo ready; exec cat; }
cat >/dev/null; seq 500; exec canopy report pass --summary done
"""


@dataclass
class Holdings:
    kib: int
    threads: int
    descriptors: int

    @classmethod
    def of(cls, pid: int) -> "Holdings":
        # Pages of the binary come and go with the system's cache.
        kib = proc(pid, "status", "(?:RssAnon|VmSwap)")
        return cls(kib, proc(pid, "status", "Threads"), len(os.listdir(f"/proc/{pid}/fd")))

    def __str__(self) -> str:
        return f"{self.kib:>12}{self.threads:>9}{self.descriptors:>13}"


def set_up(home: Home) -> None:
    agent = home.path / "agent"
    agent.write_text(AGENT)
    agent.chmod(0o755)
    (home.path / ".canopy").mkdir()
    profile = f"[[clis]]\nname = 'agent'\nbinary = '{agent}'\nprompt_via_stdin = true\n"
    (home.path / ".canopy/config.toml").write_text(profile)
    kinds = [("agent", {"platform": "agent"}), *(("check", {"command": it}) for it in CHECKS)]
    nodes = [
        {"name": f"n{place}", "kind": kind, "position": place, "config": config}
        for place, (kind, config) in enumerate(kinds)
    ]
    edges = [
        {"from_node": one["name"], "condition": "pass", "to_node": other["name"]}
        for one, other in pairwise(nodes)
    ]
    graph = {"format_version": 7, "name": "soak", "nodes": nodes, "edges": edges}
    (home.path / "graph.json").write_text(json.dumps(graph))
    home.start_repository()


def drain(home: Home, canopy: str, queue: str, specs: int) -> None:
    (home.path / "specs.md").write_text("".join(f"- [ ] {queue} {n}\n" for n in range(specs)))
    home.run(canopy, "queue", "create", queue)
    home.run(canopy, "spec", "import", "../specs.md", "--queue", queue)
    home.run(canopy, "graph", "run", "soak", "--queue", queue, "--wait")


def look_and_vanish(home: Home, canopy: str, session: str) -> None:
    """Attaches a TUI, and kills it once it shows the session."""
    ours, theirs = os.openpty()
    env = {"HOME": str(home.path), "PATH": "/usr/bin:/bin", "TERM": "xterm-256color"}
    command = [canopy, "attach", session]
    with subprocess.Popen(command, env=env, stdin=theirs, stdout=theirs, stderr=theirs) as tui:
        seen = b""
        while b"ready" not in seen and select.select([ours], [], [], 60)[0]:
            seen += os.read(ours, 65536)
        tui.kill()
    os.close(ours)
    os.close(theirs)
    if b"ready" not in seen:
        sys.exit(f"the TUI did not show {session}: {seen[-500:]!r}")


def open_and_close(home: Home, canopy: str, number: int) -> None:
    name = f"session-{number}"
    program = ["--cli", "agent"] if number % 2 else ["--", str(home.path / "agent")]
    home.run(canopy, "session", "new", "--name", name, *program)
    home.run(canopy, "session", "wait", name, "--for", "text:ready")
    if number % 5 == 0:
        look_and_vanish(home, canopy, name)
    home.run(canopy, "session", "kill", name)


def soak(home: Home, canopy: str, specs: int, sessions: int) -> list[str]:
    """Gives what has grown."""
    home.run(canopy, "graph", "import", "../graph.json")
    status = json.loads(home.run(canopy, "daemon", "status", "--json"))
    pids = {"daemon": status["pid"], "keeper": status["keeper_pid"]}
    heads = "".join(f"{name:>8} KiB  threads  descriptors" for name in pids)
    print(f"node runs  sessions{heads}")
    at_rest = []
    for done in range(1, ROUNDS + 1):
        drain(home, canopy, f"round-{done}", specs)
        for number in range((done - 1) * sessions, done * sessions):
            open_and_close(home, canopy, number)
        time.sleep(REST_SECONDS)
        held = {name: Holdings.of(pid) for name, pid in pids.items()}
        at_rest.append(held)
        row = f"{done * specs * NODES:>9}{done * sessions:>10}{''.join(map(str, held.values()))}"
        print(row, flush=True)
    ended = home.run(canopy, "graph", "log", "soak", "--kind", "node_finished").splitlines()
    if len(ended) != ROUNDS * specs * NODES:
        sys.exit(f"{len(ended)} nodes ran, not {ROUNDS * specs * NODES}")
    warm, last = at_rest[WARM_ROUNDS - 1], at_rest[-1]
    allowed = dict(SLACK_KIB)
    if WARM_ROUNDS * specs * NODES < NODES_TO_FILL or WARM_ROUNDS * sessions < SESSIONS_TO_FILL:
        print(f"caches were still filling, so the daemon is allowed {CACHES_KIB} KiB more")
        allowed["daemon"] += CACHES_KIB
    return [
        f"the {name}'s {what} grew from {before} to {after}"
        for name in pids
        for what, before, after, slack in [
            ("KiB of memory", warm[name].kib, last[name].kib, allowed[name]),
            ("threads", warm[name].threads, last[name].threads, 0),
            ("descriptors", warm[name].descriptors, last[name].descriptors, 0),
        ]
        if after > before + slack
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--canopy", default="target/release/canopy", metavar="BIN")
    parser.add_argument("--nodes", type=int, default=10_000, help="node runs in all")
    parser.add_argument("--sessions", type=int, default=1_000, help="sessions in all")
    args = parser.parse_args()
    canopy = os.path.abspath(args.canopy)
    specs, sessions = args.nodes // NODES // ROUNDS, args.sessions // ROUNDS
    if specs < 1:
        parser.error(f"--nodes must be at least {NODES * ROUNDS}")
    with scratch_home() as home:
        set_up(home)
        with home.daemon(canopy):
            grown = soak(home, canopy, specs, sessions)
    if grown:
        sys.exit("\n".join(grown))
    print("flat")


if __name__ == "__main__":
    main()
