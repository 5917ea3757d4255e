"""The terminal that a multiplexer's client runs in."""

import os
import re
import select
import subprocess
import termios
from time import perf_counter as now

COLS, ROWS = 200, 50
REPLIES = {
    rb"\[0?c": b"[?62;22c",
    rb"\[>0?c": b"[>1;10;0c",
    rb"\[>0?q": b"P>|muxbench\x1b\\",
    rb"\[5n": b"[0n",
    rb"\[6n": b"[1;1R",
    rb"\[\?996n": b"[?997;1n",
    rb"\[14t": b"[4;800;1600t",
    rb"\[16t": b"[6;16;8t",
    rb"\[18t": b"[8;50;200t",
    rb"\[\?(\d+)\$p": b"[?%b;2$y",
    rb"\](10|4;\d+);\?": b"]%b;rgb:cccc/cccc/cccc\x1b\\",
    rb"\]11;\?": b"]11;rgb:0000/0000/0000\x1b\\",
}
QUERY = re.compile(b"\x1b(" + b"|".join(REPLIES) + b")")


class Term:
    """The outer terminal: runs one command, drains its output and answers its queries."""

    def __init__(self, argv: list[str], env: dict[str, str], answer: bool) -> None:
        self.fd, slave = os.openpty()
        termios.tcsetwinsize(slave, (ROWS, COLS))
        self.answer, self.received, self.tail, self.born = answer, 0, b"", now()
        subprocess.Popen(
            argv,
            env=env,
            cwd=env["HOME"],
            preexec_fn=lambda: os.login_tty(slave),  # noqa: PLW1509 (there is only one thread)
        )
        os.close(slave)

    def send(self, text: str) -> float:
        start = now()
        os.write(self.fd, text.encode())
        return start

    def drain(self, seconds: float, until: str = "") -> bool:
        deadline, needle = now() + seconds, until.encode()
        while (left := deadline - now()) > 0 and select.select([self.fd], [], [], left)[0]:
            chunk = os.read(self.fd, 1 << 16)  # OSError(EIO) once the client has gone
            self.received += len(chunk)
            data, old = self.tail + chunk, len(self.tail)
            self.tail = data[-24:]  # a query or a character may straddle two reads
            for match in QUERY.finditer(data) if self.answer else ():
                for pattern, reply in REPLIES.items():
                    if match.end() > old and (query := re.fullmatch(pattern, match[1])):
                        os.write(self.fd, b"\x1b" + reply % query.groups())
            if needle and data.find(needle, max(0, old - len(needle) + 1)) >= 0:
                return True
        return False

    def expect(self, char: str, seconds: float = 120) -> float:
        if not self.drain(seconds, char):
            raise TimeoutError(f"no {char!r} within {seconds} s; last output {self.tail!r}")
        return now()
