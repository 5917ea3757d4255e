"""The measurements. Each gives rows of the table for one multiplexer."""

import json
import os
import random
import signal
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from statistics import median, quantiles
from time import perf_counter as now

from multiplexers import HISTORY, PROMPT, Canopy, Mux, Zellij
from outer_terminal import Term
from ragbench import write_documents
from usage import cpu, descendants, proc, pss, switches

SESSIONS, CROWD, DOCUMENTS = 20, 200, 10_000
Row = dict[str, float]


@dataclass
class Bench:
    adapter: type[Mux]
    exe: str
    root: Path
    quick: bool

    @contextmanager
    def fresh(self) -> Iterator[Mux]:
        """A new HOME and no daemon. Only the cache (zellij's compiled plugins) is kept."""
        mux = self.adapter(self.exe, Path(tempfile.mkdtemp(dir=self.root)), self.root / "cache")
        try:
            mux.setup()
            yield mux
        finally:
            with suppress(OSError, subprocess.SubprocessError):
                mux.stop()
            while pids := descendants():
                for pid in pids:
                    with suppress(ProcessLookupError, ChildProcessError):
                        os.kill(pid, signal.SIGKILL)
                        os.waitpid(pid, os.WNOHANG)
            for term in mux.terms:
                os.close(term.fd)

    def payload(self, kind: str, lines: int = 0) -> Path:
        """Seeded ~100-column lines: `lines` of them, or else 30 MB (5 MB with --quick)."""
        if not (path := self.root / f"{kind}{lines}").exists():
            rng = random.Random(1)
            words = [
                "".join(rng.choices("etaoinshrdlucmfwypvbg", k=rng.randint(2, 9)))
                for _ in range(3000)
            ]
            wide = [*map(chr, range(0x4E00, 0x5200)), *map(chr, range(0x1F600, 0x1F640))]
            line: Callable[[], str] = {
                "ascii": lambda: " ".join(rng.choices(words, k=34))[:99] + ".",
                "sgr": lambda: (
                    "".join(
                        f"\x1b[38;5;{rng.randrange(256)};48;5;{rng.randrange(256)}m{word[:4]:5}"
                        for word in rng.choices(words, k=20)
                    )
                    + "\x1b[m"
                ),
                "cjk": lambda: " ".join("".join(rng.choices(wide, k=4)) for _ in range(11)),
            }[kind]
            block = "".join(line() + "\n" for _ in range(lines or 2000)).encode()
            with path.open("wb") as file:
                file.writelines(
                    [block] * (1 if lines else round((5e6 if self.quick else 30e6) / len(block)))
                )
        return path

    def start(self) -> Row:
        cold, again = list[float](), list[float]()
        for _ in range(3 if self.quick else 7):
            with self.fresh() as mux:
                term, ms = mux.shell()
                cold.append(ms)
                if self.adapter is not Mux:
                    term.drain(0.5)
                    os.close(mux.terms.pop().fd)  # hang up, as closing the window does
                    time.sleep(0.3)
                    again.append(mux.shell(mux.attach())[1])
        return {"cold start ms": median(cold)} | ({"re-attach ms": median(again)} if again else {})

    def keystrokes(self, mux: Mux, term: Term, load: str) -> Row:
        """Times the echo of single keys, which `cat` sends back and not the kernel."""
        (char, command), rng, times = mux.marker(), random.Random(2), list[float]()
        term.send(f"stty -icanon -echo; {command}; cat\r")
        term.expect(char)
        term.drain(1.5)
        for _ in range(60 if self.quick else 200):
            term.drain(rng.uniform(0.03, 0.11))
            sent = term.send(key := next(mux.letters))
            times.append((term.expect(key, 20) - sent) * 1e3)
        p99 = quantiles(times, n=100, method="inclusive")[98]
        return {f"echo {load} p50 ms": median(times), f"echo {load} p99 ms": p99}

    def echo(self) -> Row:
        with self.fresh() as mux:
            row = self.keystrokes(mux, mux.shell()[0], "idle")
        with self.fresh() as mux:
            term, flood = mux.shell()[0], f"echo $$ >~/pid; exec yes {'flood' * 20}"
            mux.detached("flood", mux.script("flood", flood))
            term.drain(0.5)
            pid = int((mux.home / "pid").read_text())
            began, written = now(), proc(pid, "io", "wchar")
            row |= self.keystrokes(mux, term, "busy")
            # Stalling the hidden session would be a cheap way to win.
            rate = (proc(pid, "io", "wchar") - written) / 1e6 / (now() - began)
            return row | {"hidden flood MB/s (more is better)": rate}

    def crowd(self) -> Row:
        """Left out for zellij, which would need a server of 50 MiB for each session."""
        if self.adapter in (Mux, Zellij):
            return {}
        with self.fresh() as mux:
            term = mux.shell()[0]
            for n in range(1, CROWD):
                mux.detached(f"s{n}", mux.script(f"s{n}"))
                term.drain(0.002)
            return self.keystrokes(mux, term, f"{CROWD} sessions")

    def indexing(self) -> Row:
        """Echo while documents are indexed, which no peer does."""
        if self.adapter is not Canopy:
            return {}
        with self.fresh() as mux:
            assert isinstance(mux, Canopy)
            (folder := mux.home / "documents").mkdir()
            write_documents(folder, DOCUMENTS)
            term, is_typing = mux.shell()[0], True
            mux.run("rag", "add", str(folder))

            def index_again() -> int:
                passes = 0
                while is_typing:
                    mux.run("rag", "purge", "--yes")
                    mux.run("rag", "backfill")
                    passes += 1
                return passes

            with ThreadPoolExecutor() as pool:
                passes = pool.submit(index_again)
                try:
                    row = self.keystrokes(mux, term, "while indexing")
                finally:
                    is_typing = False
                return row | {"passes over the documents meanwhile": passes.result()}

    def stalled(self) -> Row:
        """A flood in a pane that a second client shows but has stopped reading."""
        if self.adapter is Mux:
            return {}
        path, walls, sizes = self.payload("ascii"), list[float](), list[float]()
        with self.fresh() as mux:
            term = mux.shell()[0]
            mux.term(mux.attach()).expect(PROMPT)
            for _ in range(4):
                char, command = mux.marker()
                sent = term.send(f"cat '{path}'; {command}\r")
                walls.append(term.expect(char) - sent)
                sizes.append(pss())
        # The first flood fills the scrollback.
        return {
            "stalled client: flood wall s": median(walls),
            "stalled client: PSS growth MiB": sizes[-1] - sizes[0],
        }

    def flood(self) -> Row:
        row = Row()
        for kind in ("ascii", "sgr", "cjk"):
            path, runs = self.payload(kind), list[tuple[float, float, float]]()
            with self.fresh() as mux:
                (term := mux.shell()[0]).drain(0.5)
                for _ in range(1 if self.quick else 3):
                    (char, command), used, received = mux.marker(), cpu(), term.received
                    sent = term.send(f"cat '{path}'; {command}\r")
                    wall = term.expect(char) - sent
                    term.drain(0.3)  # work put off until after the marker still counts as CPU
                    runs.append((wall, cpu() - used, (term.received - received) / 1e6))
            row |= {
                f"flood {kind} {k}": median(v)
                for k, v in zip(
                    ("wall s", "CPU s", "sent MB"), zip(*runs, strict=False), strict=False
                )
            }
        return row

    def interrupt(self) -> Row:
        times, rng = list[float](), random.Random(3)
        with self.fresh() as mux:
            term = mux.shell()[0]
            for _ in range(3 if self.quick else 9):
                char, command = mux.marker()
                term.send(f"PS1=$({command}); yes\r")
                term.drain(rng.uniform(0.6, 0.8))
                sent = term.send("\x03")
                times.append((term.expect(char) - sent) * 1e3)
        return {"ctrl-c p50 ms": median(times), "ctrl-c max ms": max(times)}

    def fill_sessions(self, mux: Mux, term: Term) -> None:
        """Gives the shown session, and all the others, a whole scrollback."""
        fill, deadline = f"cat '{self.payload('ascii', HISTORY)}'; : >~/done$$", now() + 180
        term.send(fill + "\r")
        for n in range(1, SESSIONS + 1):
            while len(list(mux.home.glob("done*"))) < n:
                term.drain(0.02)
                if now() > deadline:
                    raise TimeoutError(f"session {n} did not take in its scrollback")
            if n < SESSIONS:
                mux.detached(f"s{n}", mux.script(f"s{n}", fill))
        term.drain(3)

    def restart(self) -> Row:
        """Until the client shows what was printed after the kill. No peer survives one."""
        if self.adapter is not Canopy:
            return {}
        times = list[float]()
        with self.fresh() as mux:
            assert isinstance(mux, Canopy)
            self.fill_sessions(mux, term := mux.shell()[0])
            os.mkfifo(fifo := mux.home / "fifo")
            read_last = ("session", "read", "--history", f"s{SESSIONS - 1}")
            scrollback = mux.ask(*read_last)
            for _ in range(3 if self.quick else 7):
                term.send("cat ~/fifo\r")
                term.drain(0.5)
                pid, char = (
                    json.loads(mux.ask("daemon", "status", "--json"))["pid"],
                    mux.marker()[0],
                )
                killed = now()
                os.kill(pid, signal.SIGKILL)
                fifo.write_text(char + "\n")
                times.append((term.expect(char) - killed) * 1e3)
                if mux.ask(*read_last) != scrollback:
                    raise OSError("a scrollback came back changed")
        return {"back after kill -9 p50 ms": median(times), "back after kill -9 max ms": max(times)}

    def memory(self) -> Row:
        """PSS, then idle cost. One client stays attached throughout and is counted."""
        if self.adapter is Mux:
            return {}
        with self.fresh() as mux:
            term = mux.shell()[0]
            term.drain(1.5)
            row = {"PSS 1 session MiB": pss()}
            self.fill_sessions(mux, term)
            row[f"PSS {SESSIONS} full sessions MiB"] = pss()
            used, switched = cpu(), switches()
            term.drain(5)
            return row | {
                "idle 5 s CPU ms": (cpu() - used) * 1e3,
                "idle 5 s switches": switches() - switched,
            }
