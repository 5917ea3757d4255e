#!/usr/bin/env python3
"""Key-to-screen time in the backlog view, by the backlog's length (Python 3.11, standard library).

Each key moves the cursor one spec, and is timed until the screen shows that spec's own character."""

import argparse
import json
import os
import tempfile
from itertools import cycle, islice
from pathlib import Path
from statistics import median, quantiles

from outer_terminal import Term
from scratch_home import Home

SHORT, LONG = 50, 5000
KEYS = 200
KEY_REPEAT_SECONDS = 1 / 60
# Slow enough that the short backlog outlasts the keys.
NODE = {"name": "work", "kind": "check", "position": 0, "config": {"command": "sleep 0.5"}}


def sign(place: int) -> str:
    """It is in the spec's text, so it is drawn only once the spec is selected and has been read."""
    return chr(0x4E00 + place)


def fill(home: Home, canopy: str, specs: int) -> None:
    tasks = home.path / "tasks"
    tasks.mkdir()
    for place in range(specs):
        (tasks / f"{place:05}.md").write_text(f"# feat: Task {place}\n\n{sign(place)}\n")
    graph = {"format_version": 7, "name": "bench", "nodes": [NODE], "edges": []}
    (home.path / "graph.json").write_text(json.dumps(graph))
    home.run(canopy, "graph", "import", "../graph.json")
    home.run(canopy, "spec", "import", str(tasks), "--queue", "specs")


def scroll(term: Term, specs: int) -> list[float]:
    """Up from the last spec, and back down if it comes to the first."""
    term.send("G")
    term.expect(sign(specs - 1))
    up = [("k", place) for place in range(specs - 2, -1, -1)]
    down = [("j", place) for place in range(1, specs)]
    times = []
    for key, place in islice(cycle(up + down), KEYS):
        term.drain(KEY_REPEAT_SECONDS)
        start = term.send(key)
        times.append(term.expect(sign(place)) - start)
    return times


def measure(canopy: str, specs: int) -> dict[str, list[float]]:
    with tempfile.TemporaryDirectory() as folder:
        home = Home(Path(folder))
        home.run(canopy, "daemon", "start")
        try:
            fill(home, canopy, specs)
            env = {"HOME": folder, "PATH": "/usr/bin:/bin", "TERM": "xterm-256color"}
            term = Term([canopy], env, answer=True)
            term.expect("BACKLOG")
            term.send("\x02B")
            term.expect(sign(0))
            term.send("\t")
            term.drain(0.5)
            times = {"at rest": scroll(term, specs)}
            term.send("g")
            term.expect(sign(0))
            home.run(canopy, "graph", "run", "bench", "--queue", "specs")
            times["while a graph runs"] = scroll(term, specs)
            state = json.loads(home.run(canopy, "graph", "info", "bench", "--json"))["state"]
            if state["status"] != "running" or state["specs"][0]["status"] != "completed":
                raise SystemExit("the graph did not run for as long as the keys were timed")
            os.close(term.fd)
            return times
        finally:
            home.run(canopy, "daemon", "stop", "--force")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--canopy", default="target/release/canopy", metavar="BIN")
    parser.add_argument("--rounds", type=int, default=3)
    args = parser.parse_args()
    times: dict[str, dict[int, list[float]]] = {}
    for _ in range(args.rounds):  # in turns, so that both meet the same load
        for specs in (SHORT, LONG):
            for case, more in measure(os.path.abspath(args.canopy), specs).items():
                times.setdefault(case, {}).setdefault(specs, []).extend(more)
    print(f"{KEYS * args.rounds} keys each (load {os.getloadavg()[0]:.1f})")
    for case, by_length in times.items():
        for name, figure in (("median", median), ("p95", lambda it: quantiles(it, n=20)[-1])):
            short, long = (figure(by_length[specs]) * 1000 for specs in (SHORT, LONG))
            print(
                f"{case}, {name}: {short:.2f} ms among {SHORT}, {long:.2f} ms among {LONG}, "
                f"{long / short:.2f}x"
            )


if __name__ == "__main__":
    main()
