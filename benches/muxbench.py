#!/usr/bin/env python3
"""Canopy beside tmux and zellij, as black boxes (Linux, Python 3.11, standard library only).

Each client runs in a 200x50 PTY that is drained. Every awaited event is one character new to that
screen, so diffing can neither split nor fake it."""

import argparse
import ctypes
import json
import os
import shutil
import signal
import subprocess
import sys
import tempfile
from pathlib import Path

from metrics import Bench, Row
from multiplexers import Canopy, Mux, Tmux, Zellij

ADAPTERS: dict[str, type[Mux]] = {"raw": Mux, "tmux": Tmux, "zellij": Zellij, "canopy": Canopy}
METRICS = {
    "start": Bench.start,
    "echo": Bench.echo,
    "crowd": Bench.crowd,
    "indexing": Bench.indexing,
    "stalled": Bench.stalled,
    "flood": Bench.flood,
    "interrupt": Bench.interrupt,
    "restart": Bench.restart,
    "memory": Bench.memory,
    "idle": Bench.memory,
}


def table(results: dict[str, Row]) -> str:
    def cell(name: str, label: str) -> str:
        value, base = results[name].get(label), results.get("tmux", {}).get(label)
        ratio = f" ({value / base:.2f}x)" if value and base and name != "tmux" else ""
        return (
            "-"
            if value is None
            else f"{value:.{0 if value >= 100 else 1 if value >= 10 else 3}f}{ratio}"
        )

    labels = dict.fromkeys(
        label for row in sorted(results.values(), key=len, reverse=True) for label in row
    )
    rows = [["metric (x = ratio to tmux)", *results], ["---"] * (len(results) + 1)]
    rows += [[label, *(cell(name, label) for name in results)] for label in labels]
    widths = [max(map(len, column)) for column in zip(*rows, strict=False)]
    return "\n".join("| " + " | ".join(map(str.ljust, row, widths)) + " |" for row in rows)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--mux", nargs="+", choices=ADAPTERS, help="default: all that are found")
    parser.add_argument("--only", action="append", choices=METRICS, help="may be repeated")
    parser.add_argument(
        "--quick", action="store_true", help="small samples; by default flood, tmux and one other"
    )
    parser.add_argument("--json", action="store_true", help="print JSON instead of a table")
    for name in list(ADAPTERS)[1:]:
        parser.add_argument(f"--{name}", default=name, metavar="BIN", help="default: from PATH")
    args = parser.parse_args()
    exes = {n: os.path.abspath(p) for n in ADAPTERS if (p := shutil.which(getattr(args, n, "sh")))}
    names = args.mux or (
        ["tmux", "canopy" if "canopy" in exes else "raw"] if args.quick else list(exes)
    )
    if missing := [n for n in ADAPTERS if n not in exes and (n in names or getattr(args, n) != n)]:
        parser.error(f"binary not found: {', '.join(missing)}")
    if ctypes.CDLL(None).prctl(36, 1, 0, 0, 0):  # PR_SET_CHILD_SUBREAPER
        parser.error("cannot become a child subreaper")
    # A background job inherits an ignored SIGINT, which Ctrl+C in a pane must not.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # so that we still clean up
    results, errors = {name: Row() for name in names}, list[str]()
    with tempfile.TemporaryDirectory(prefix="mb") as root:
        for metric in dict.fromkeys(
            METRICS[m] for m in args.only or (["flood"] if args.quick else METRICS)
        ):
            for name in names:  # side by side in time, so that all meet the same machine load
                print(f"{metric.__name__}: {name} (load {os.getloadavg()[0]:.1f})", file=sys.stderr)
                try:
                    with (
                        bench := Bench(ADAPTERS[name], exes[name], Path(root), args.quick)
                    ).fresh() as mux:
                        mux.shell()  # unmeasured, to warm the caches
                    results[name] |= metric(bench)
                except (OSError, subprocess.SubprocessError) as error:
                    errors.append(f"FAILED {metric.__name__}, {name}: {error}")
    print(
        json.dumps({"results": results, "errors": errors})
        if args.json
        else "\n".join([table(results), *errors])
    )
    return 1 if errors else 0


if __name__ == "__main__":
    sys.exit(main())
