#!/usr/bin/env python3
"""How much sooner lanes finish a backlog (Python 3.11, standard library only).

Independent specs go through `canopy run`: a scripted agent that takes 2 s to write a file, a
check, a review and a commit. The time is that of the whole command, worktrees included."""

import argparse
import json
import os
import sys
from statistics import median

from scratch_home import Home, scratch_home

AGENT = """#!/bin/sh
cat >/dev/null
if [ "$CANOPY_NODE_NAME" = implement ]; then
    sleep {seconds}
    echo done >"$CANOPY_SPEC_NAME.txt"
else
    test -s "$CANOPY_SPEC_NAME.txt" || exit
fi
canopy report pass
"""
CHECK = "! grep -rvx done --include='*.txt' ."


def add_agent(home: Home, seconds: float) -> None:
    agent = home.path / "agent"
    agent.write_text(AGENT.format(seconds=seconds))
    agent.chmod(0o755)
    profile = f"name = 'scripted'\nbinary = {json.dumps(str(agent))}\nprompt_via_stdin = true"
    (home.path / ".canopy").mkdir(mode=0o700)
    (home.path / ".canopy/config.toml").write_text(f"[[clis]]\n{profile}\n")


def check_all_landed(home: Home, names: list[str]) -> None:
    subjects = home.run("git", "log", "--format=%s", "main..canopy/bench").split()
    files = home.run("git", "ls-tree", "--name-only", "canopy/bench").split()
    if sorted(subjects) != names or files != [f"{name}.txt" for name in names]:
        sys.exit(f"of {len(names)} specs, the branch has the commits {subjects} and files {files}")


def backlog_seconds(canopy: str, specs: int, seconds: float, lanes: int) -> float:
    names = [f"spec-{number:04}" for number in range(specs)]
    with scratch_home() as home:
        home.start_repository()
        add_agent(home, seconds)
        (home.path / "specs.md").write_text("".join(f"- [ ] {name}\n" for name in names))
        choices = ["--name=bench", "--agent=scripted", f"--check={CHECK}", f"--lanes={lanes}"]
        with home.daemon(canopy):
            took = home.timed(canopy, "run", "../specs.md", *choices, "--wait")
        check_all_landed(home, names)
        return took


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--canopy", default="target/release/canopy", metavar="BIN")
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--specs", type=int, default=16)
    parser.add_argument("--seconds", type=float, default=2, help="how long each agent works")
    parser.add_argument("--lanes", type=int, default=4)
    args = parser.parse_args()
    canopy = os.path.abspath(args.canopy)
    alone, together = list[float](), list[float]()
    for _ in range(args.rounds):  # in turns, so that both meet the same load
        for lanes, times in ((1, alone), (args.lanes, together)):
            times.append(backlog_seconds(canopy, args.specs, args.seconds, lanes))
    one, many = median(alone), median(together)
    print(f"{args.specs} specs of {args.seconds:g} s, all landed (load {os.getloadavg()[0]:.1f})")
    print(f"1 lane: {one:.2f} s")
    print(f"{args.lanes} lanes: {many:.2f} s, {one / many:.2f}x as fast")


if __name__ == "__main__":
    main()
