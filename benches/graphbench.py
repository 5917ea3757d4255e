#!/usr/bin/env python3
"""What the graph engine adds to the commands that it runs (Python 3.11, standard library only).

Specs go through four checks that run `true`, beside a shell loop that runs as many."""

import argparse
import json
import os
import sys
from itertools import pairwise
from statistics import median

from scratch_home import scratch_home

CHECKS = 4
LOOP = 'i=0; while [ $i -lt "$0" ]; do sh -c true; i=$((i + 1)); done'


def graph() -> dict[str, object]:
    names = [f"check {number}" for number in range(CHECKS)]
    nodes = [
        {"name": name, "kind": "check", "position": position, "config": {"command": "true"}}
        for position, name in enumerate(names)
    ]
    edges = [
        {"from_node": one, "condition": "pass", "to_node": other} for one, other in pairwise(names)
    ]
    return {"format_version": 7, "name": "bench", "nodes": nodes, "edges": edges}


def loop_seconds(specs: int) -> float:
    with scratch_home() as home:
        return home.timed("sh", "-c", LOOP, str(specs * CHECKS))


def graph_seconds(canopy: str, specs: int, in_git: bool) -> float:
    with scratch_home() as home:
        if in_git:
            home.start_repository()
        (home.path / "graph.json").write_text(json.dumps(graph()))
        (home.path / "specs.md").write_text("".join(f"- [ ] Spec {n}\n" for n in range(specs)))
        with home.daemon(canopy):
            home.run(canopy, "graph", "import", "../graph.json")
            home.run(canopy, "queue", "create", "specs")
            home.run(canopy, "spec", "import", "../specs.md", "--queue", "specs")
            seconds = home.timed(canopy, "graph", "run", "bench", "--queue", "specs", "--wait")
            ended = home.run(canopy, "graph", "log", "bench", "--kind", "node_finished")
            if len(ended.splitlines()) != specs * CHECKS:
                sys.exit(f"only {len(ended.splitlines())} of {specs * CHECKS} checks ran")
            return seconds


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--canopy", default="target/release/canopy", metavar="BIN")
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--specs", type=int, default=500)
    parser.add_argument("--quick", action="store_true", help="leave out ten times the specs")
    args = parser.parse_args()
    canopy, few = os.path.abspath(args.canopy), args.specs
    cases = {"plain folder": (few, False), "git checkout": (few, True)}
    if not args.quick:
        cases["ten times the specs"] = (few * 10, False)
    loops, times = list[float](), {name: list[float]() for name in cases}
    for _ in range(args.rounds):  # in turns, so that all meet the same load
        loops.append(loop_seconds(few))
        for name, (specs, in_git) in cases.items():
            times[name].append(graph_seconds(canopy, specs, in_git) * few / specs)
    print(f"shell loop of {few * CHECKS}: {median(loops):.2f} s (load {os.getloadavg()[0]:.1f})")
    for name, seconds in times.items():
        to_loop, to_first = (median(seconds) / median(it) for it in (loops, times["plain folder"]))
        each = median(seconds) / few / CHECKS * 1000
        print(f"{name}: {each:.2f} ms a node, {to_loop:.2f}x the loop, {to_first:.2f}x the first")


if __name__ == "__main__":
    main()
