#!/usr/bin/env python3
"""Document search against ripgrep on the same folder (Python 3.11, standard library, and `rg`).

Both are timed as whole commands, with warm caches. Then one file is edited, and the index's own
tables say which files were read again."""

import argparse
import json
import os
import random
import sqlite3
import time
from contextlib import closing
from itertools import accumulate
from pathlib import Path
from statistics import median

from scratch_home import Home, scratch_home

VOCABULARY = 50_000
SECTIONS, LINES, WORDS = 4, 10, 12
# Words are drawn by Zipf's law, as those of a language are. A query is their ranks.
QUERIES = {
    "a rare word": [20_000],
    "a usual word": [1_000],
    "two words": [300, 2_000],
    "a common word": [100],
    "one of the commonest": [5],
}


def word(rank: int) -> str:
    syllables = [consonant + vowel for consonant in "bdfgklmnprstvz" for vowel in "aeiou"]
    return "".join(syllables[rank // 70**place % 70] for place in range(3))


def write_documents(folder: Path, count: int) -> int:
    """Gives their size in bytes."""
    dice, words = random.Random(1), [word(rank) for rank in range(1, VOCABULARY + 1)]
    weights = list(accumulate(1 / rank for rank in range(1, VOCABULARY + 1)))

    def line(length: int) -> str:
        return " ".join(dice.choices(words, cum_weights=weights, k=length)) + "\n"

    size = 0
    for number in range(count):
        path = folder / f"{number // 100:03}" / f"{number:05}.md"
        path.parent.mkdir(exist_ok=True)
        sections = [
            f"## {line(3)}\n" + "".join(line(WORDS) for _ in range(LINES)) for _ in range(SECTIONS)
        ]
        size += path.write_text("\n".join(sections))
    return size


def compare(home: Home, canopy: str, name: str, words: list[str], rounds: int) -> None:
    ours = [canopy, "rag", "search", *words]
    # Its cheapest form of the question: it names the files, and ranks nothing.
    theirs = [
        "rg",
        "--files-with-matches",
        "--ignore-case",
        "--fixed-strings",
        "-e",
        words[-1],
        ".",
    ]
    files = {os.path.normpath(path) for path in home.run(*theirs).splitlines()}
    found = {hit.split(":")[0] for hit in home.run(*ours).splitlines()}
    if not found or (len(words) == 1 and not found <= files):
        raise SystemExit(f"the two disagree on {words}")
    times = [(home.timed(*ours), home.timed(*theirs)) for _ in range(rounds)]
    search, grep = (median(column) * 1000 for column in zip(*times, strict=True))
    print(
        f"{name} (in {len(files)} files): {search:.1f} ms, ripgrep {grep:.1f} ms, "
        f"{grep / search:.1f}x"
    )


def newest_passages(home: Home) -> dict[str, int]:
    """By file. A file that is read again gets passages with new ids."""
    query = (
        "SELECT path, max(passages.id) FROM files JOIN passages ON file = files.id GROUP BY path"
    )
    with closing(sqlite3.connect(f"file:{home.path}/.canopy/rag.db?mode=ro", uri=True)) as index:
        return dict(index.execute(query).fetchall())


def wake_ups(pid: int) -> int:
    threads = Path(f"/proc/{pid}/task").glob("*/status")
    lines = (line for status in threads for line in status.read_text().splitlines())
    return sum(int(line.split()[1]) for line in lines if "ctxt_switches" in line)


def edit_one(home: Home, canopy: str) -> None:
    def files_read() -> int:
        return int(json.loads(home.run(canopy, "rag", "report", "--json"))["files_read"])

    before, read_before = newest_passages(home), files_read()
    edited = (home.project / "000" / "00000.md").resolve()
    start = time.perf_counter()
    edited.write_text(edited.read_text() + "\nxylophone\n")
    while not home.run(canopy, "rag", "search", "xylophone"):
        if time.perf_counter() - start > 30:
            raise SystemExit("the edit was never found")
        time.sleep(0.01)
    took = time.perf_counter() - start
    daemon = int(json.loads(home.run(canopy, "daemon", "status", "--json"))["pid"])
    time.sleep(3)  # until the daemon's spare threads have ended
    woken = wake_ups(daemon)
    time.sleep(3)
    print(f"at rest, with every folder watched: {wake_ups(daemon) - woken} wake-ups in 3 s")
    again = [path for path, newest in newest_passages(home).items() if before[path] != newest]
    read = files_read() - read_before
    print(f"an edit: found after {took * 1000:.0f} ms; {read} of {len(before)} files read again")
    if again != [str(edited)] or read != 1:
        raise SystemExit(f"more than the edited file was indexed again: {again[:5]}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--canopy", default="target/release/canopy", metavar="BIN")
    parser.add_argument("--documents", type=int, default=10_000)
    parser.add_argument("--rounds", type=int, default=21)
    args = parser.parse_args()
    canopy = os.path.abspath(args.canopy)
    with scratch_home() as home, home.daemon(canopy):
        size = write_documents(home.project, args.documents)
        took = home.timed(canopy, "rag", "add", ".")
        report = json.loads(home.run(canopy, "rag", "report", "--json"))
        print(
            f"{report['documents']} documents of {size / 1e6:.0f} MB, indexed in {took:.1f} s "
            f"into {report['bytes'] / 1e6:.0f} MB (load {os.getloadavg()[0]:.1f})"
        )
        for name, ranks in QUERIES.items():
            compare(home, canopy, name, [word(rank) for rank in ranks], args.rounds)
        edit_one(home, canopy)


if __name__ == "__main__":
    main()
