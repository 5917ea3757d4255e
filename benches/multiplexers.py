"""How each multiplexer is set up, started, attached to and stopped."""

import os
import subprocess
from pathlib import Path
from time import perf_counter as now

from outer_terminal import COLS, ROWS, Term

HISTORY, PROMPT = 10_000, "Ж"


class Mux:
    """Adapter interface, and `raw`: no multiplexer at all, the physical limit."""

    def __init__(self, exe: str, home: Path, cache: Path) -> None:
        self.exe, self.home, self.terms = exe, home, list[Term]()
        self.letters = map(chr, range(0x100, 0x250))  # narrow, printable, in no payload
        self.env = {
            "PATH": os.environ["PATH"],
            "HOME": str(home),
            "TMPDIR": str(home),
            "XDG_CACHE_HOME": str(cache),
            "TERM": "xterm-256color",
            "SHELL": "/bin/sh",
            "COLORTERM": "truecolor",
            "LANG": "C.UTF-8",
        }

    def setup(self) -> None: ...
    def stop(self) -> None: ...
    def new(self, script: str) -> list[str]:
        return [script]

    def attach(self) -> list[str]:
        raise NotImplementedError

    def detached(self, name: str, script: str) -> None:
        subprocess.Popen(["cat"], stdin=self.term([script]).fd, stdout=subprocess.DEVNULL)

    def run(self, *args: str, output: int = subprocess.DEVNULL) -> str:
        done = subprocess.run(
            [self.exe, *args],
            env=self.env,
            cwd=self.home,
            check=True,
            timeout=60,
            stdin=subprocess.DEVNULL,
            stdout=output,
            text=True,
        )
        return done.stdout

    def term(self, argv: list[str]) -> Term:
        self.terms.append(Term(argv, self.env, answer=type(self) is not Mux))
        return self.terms[-1]

    def script(self, name: str, body: str = "") -> str:
        """A session's program: `body`, then a shell. In a file, so titles leak no marker."""
        (path := self.home / name).write_text(
            f"#!/bin/sh\n{body}\nPS1='{PROMPT} ' exec /bin/sh -i\n"
        )
        path.chmod(0o755)
        return str(path)

    def marker(self) -> tuple[str, str]:
        """A fresh character, and a command that prints it without containing it."""
        char = next(self.letters)
        return char, "printf '" + "".join(f"\\{byte:o}" for byte in char.encode()) + "'"

    def shell(self, argv: list[str] | None = None) -> tuple[Term, float]:
        """Start a client; give the ms until a command typed at its prompt has answered."""
        term = self.term(argv or self.new(self.script("main")))
        term.expect(PROMPT, 60)
        char, command = self.marker()
        for _ in range(40):  # a client that is still starting may drop keys
            term.send(command + "\r")
            if term.drain(0.25, char):
                return term, (now() - term.born) * 1e3
        raise TimeoutError("the prompt takes no input")


class Tmux(Mux):
    def setup(self) -> None:
        (self.home / "conf").write_text(f"set -g history-limit {HISTORY}\n")
        self.base = ["-S", f"{self.home}/sock", "-f", f"{self.home}/conf"]

    def new(self, script: str) -> list[str]:
        return [self.exe, *self.base, "new", "-s", "main", "/bin/sh", script]

    def attach(self) -> list[str]:
        return [self.exe, *self.base, "attach", "-t", "main"]

    def detached(self, name: str, script: str) -> None:
        self.run(*self.base, "new", "-d", "-s", name, f"-x{COLS}", f"-y{ROWS}", "/bin/sh", script)

    def stop(self) -> None:
        self.run(*self.base, "kill-server")


class Zellij(Mux):  # one server per session; the final sweep ends them
    def setup(self) -> None:
        (self.home / "conf.kdl").write_text(
            f"scroll_buffer_size {HISTORY}\nshow_startup_tips false\nshow_release_notes false\n"
            'web_server false\nweb_sharing "disabled"\nsession_serialization false\n'
        )
        self.env |= {
            "ZELLIJ_CONFIG_FILE": f"{self.home}/conf.kdl",
            "ZELLIJ_SOCKET_DIR": f"{self.home}/z",
        }

    def new(self, script: str) -> list[str]:
        return [self.exe, "-s", "main", "options", "--default-shell", script]

    def attach(self) -> list[str]:
        return [self.exe, "attach", "main"]

    def detached(self, name: str, script: str) -> None:
        self.run("attach", "--create-background", name, "options", "--default-shell", script)


class Canopy(Mux):
    def setup(self) -> None:
        self.env["CANOPY_HOME"] = f"{self.home}/canopy"
        os.mkdir(self.env["CANOPY_HOME"], 0o700)
        (self.home / "canopy/config.toml").write_text(f"[sessions]\nscrollback_lines = {HISTORY}\n")

    def new(self, script: str) -> list[str]:
        return [self.exe, "new", "--", "/bin/sh", script]

    def attach(self) -> list[str]:
        return [self.exe, "attach"]

    def detached(self, name: str, script: str) -> None:
        self.run("session", "new", "--name", name, "--", "/bin/sh", script)

    def stop(self) -> None:
        self.run("daemon", "stop", "--force")

    def ask(self, *args: str) -> str:
        return self.run(*args, output=subprocess.PIPE)
