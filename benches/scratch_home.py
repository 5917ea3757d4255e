"""A throw-away home for the benchmarks of graphs."""

import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from time import perf_counter as now


class Home:
    """Commands run in its folder `project`, with a cleared environment."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.project = path / "project"
        self.project.mkdir()

    def run(self, *command: str) -> str:
        env = {"HOME": str(self.path), "PATH": "/usr/bin:/bin"}
        done = subprocess.run(
            command,
            env=env,
            cwd=self.project,
            input="",
            capture_output=True,
            text=True,
            check=False,
        )
        if done.returncode:
            sys.exit(f"{' '.join(command)} failed: {done.stderr}")
        return done.stdout

    def timed(self, *command: str) -> float:
        start = now()
        self.run(*command)
        return now() - start

    def start_repository(self) -> None:
        self.run("git", "init", "--quiet", "--initial-branch=main")
        self.run("git", "config", "user.name", "Bench")
        self.run("git", "config", "user.email", "bench@example.com")
        self.run("git", "commit", "--quiet", "--allow-empty", "-m", "Start")

    @contextmanager
    def daemon(self, canopy: str) -> Iterator[None]:
        self.run(canopy, "daemon", "start")
        try:
            yield
        finally:
            self.run(canopy, "daemon", "stop", "--force")


@contextmanager
def scratch_home() -> Iterator[Home]:
    with tempfile.TemporaryDirectory() as folder:
        yield Home(Path(folder))
