"""What the multiplexer's own processes use, read from /proc.

As a child subreaper the benchmark keeps daemons as its descendants, and measures or ends nothing
else. All of them but the workload (sh, cat, yes, stty) count as the multiplexer's own.
"""

import os
import re
import shutil
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

WORKLOAD = {os.path.realpath(shutil.which(n) or n) for n in ("/bin/sh", "cat", "yes", "stty")}


def descendants() -> list[int]:
    parents: dict[int, int] = {}
    for stat in Path("/proc").glob("[0-9]*/stat"):
        with suppress(OSError):
            parents[int(stat.parent.name)] = int(stat.read_bytes().rpartition(b")")[2].split()[1])
    found = [os.getpid()]
    for pid in found:
        found += [child for child, parent in parents.items() if parent == pid]
    return found[1:]


def own(probe: Callable[[int], float]) -> float:
    """Sum `probe` over the multiplexer's own live processes."""
    total = 0.0
    for pid in descendants():
        with suppress(OSError):
            total += probe(pid) if os.readlink(f"/proc/{pid}/exe") not in WORKLOAD else 0
    return total


def proc(pid: int, files: str, key: str) -> int:
    texts = (path.read_text() for path in Path(f"/proc/{pid}").glob(files))
    return sum(int(n) for text in texts for n in re.findall(rf"(?m)^{key}:\s+(\d+)", text))


def cpu() -> float:
    return own(lambda pid: time.clock_gettime(~pid << 3 | 2))  # clock_getcpuclockid(pid)


def pss() -> float:
    """Proportional set size, in MiB."""
    return own(lambda pid: proc(pid, "smaps_rollup", "Pss")) / 1024


def switches() -> float:
    return own(lambda pid: proc(pid, "task/*/status", r"\w+_switches"))
