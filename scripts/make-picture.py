#!/usr/bin/env python3
"""Draws the README's picture from the real TUI, which runs the demo in a throw-away home.

    scripts/make-picture.py target/release/canopy

It needs git and tmux, which is the terminal that the TUI runs in.
"""

import argparse
import re
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from html import escape
from itertools import groupby
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
sys.path.insert(0, str(ROOT / "benches"))

from scratch_home import Home, scratch_home

COLUMNS, ROWS = 126, 35
PATIENCE_SECONDS = 120

# An agent that only reports the status that it is given.
SETTINGS = r"""
tui.mission_toasts = false

[[clis]]
name = "scripted"
binary = "/bin/sh"
interactive_args = ["-c", 'printf "\033]7501;state=$0\007"; exec cat']
"""
AGENTS = {"fix-login": "blocked:kind=permission", "add-search": "working", "upgrade": "idle"}


class Tui:
    def __init__(self, home: Home) -> None:
        self.home = home

    def tmux(self, *arguments: str) -> str:
        return self.home.run("tmux", "-u", "-S", str(self.home.path / "tmux"), *arguments)

    def press(self, *keys: str) -> None:
        self.tmux("send-keys", *keys)

    def wait_for(self, pattern: str) -> str:
        """Gives the first screen, with its colours, whose text matches."""
        deadline = time.monotonic() + PATIENCE_SECONDS
        while True:
            screen = self.tmux("capture-pane", "-peN")
            text = STYLE.sub("", screen)
            if re.search(pattern, text):
                return screen
            if time.monotonic() > deadline:
                sys.exit(f"The screen never matched {pattern!r}. It was:\n{text}")
            time.sleep(0.05)


@contextmanager
def demo(home: Home, canopy: str) -> Iterator[Tui]:
    tui = Tui(home)
    variables = ["LANG=C.UTF-8", "COLORTERM=truecolor", "SHELL=/bin/sh", "CANOPY_DEMO_PACE_MS=2000"]
    size = ["-x", str(COLUMNS), "-y", str(ROWS)]
    tui.tmux("-f", "/dev/null", "new-session", "-d", *size, "env", *variables, canopy, "demo")
    try:
        yield tui
    finally:
        tui.tmux("kill-server")


def stage(home: Home, canopy: str) -> str:
    home.project = home.project.rename(home.path / "api")
    home.start_repository()
    state = home.path / ".canopy"
    state.mkdir(mode=0o700)
    (state / "config.toml").write_text(SETTINGS)
    with home.daemon(canopy):
        for name, status in AGENTS.items():
            options = ["--cli", "scripted", "--name", name, "--worktree"]
            home.run(canopy, "session", "new", *options, "--", status)
        with demo(home, canopy) as tui:
            tui.wait_for("0 of 5")
            tui.press("C-b", "-")
            tui.wait_for(r"│[$#] ")
            tui.press("cd ~/.canopy/demos/demo; PS1='$ '; export PAGER=cat; clear", "Enter")
            tui.wait_for(r"│\$ +│")
            tui.press("C-b", "J", "J", "J")
            tui.wait_for("1 of 5")
            tui.press("git log -1 --oneline --notes=canopy canopy/demo", "Enter")
            tui.wait_for("Spent:")
            tui.press("C-b", "o")
            return tui.wait_for(r"(?s)✓ check.*● review.*read +tests/\S+ ✓.*[2-4] of 5")


# From a screen to cells.

STYLE = re.compile(r"\x1b\[([\d;:]*)m")
PAPER, INK = "#14161c", "#d5d9e2"
BASIC_COLOURS = ["#3a3f4b", "#ea5a56", "#4cb873", "#d9a441", "#5c9df0", "#b18cf2", "#4db8c4", INK]


@dataclass(frozen=True)
class Style:
    ink: str = INK
    paper: str = PAPER
    bold: bool = False


def restyled(style: Style, parameters: str) -> Style:
    codes = [int(code or 0) for code in re.split("[;:]", parameters)]
    while codes:
        match codes:
            case [38 | 48 as layer, 2, red, green, blue, *codes]:
                colour = f"#{red:02x}{green:02x}{blue:02x}"
                style = replace(style, ink=colour) if layer == 38 else replace(style, paper=colour)
            case [38, 5, number, *codes] if number < 16:
                style = replace(style, ink=BASIC_COLOURS[number % 8])
            case [number, *codes] if 30 <= number <= 37:
                style = replace(style, ink=BASIC_COLOURS[number - 30])
            case [0, *codes]:
                style = Style()
            case [1, *codes]:
                style = replace(style, bold=True)
            case [39, *codes]:
                style = replace(style, ink=INK)
            case [49, *codes]:
                style = replace(style, paper=PAPER)
            case _:
                sys.exit(f"The screen has a style that this script cannot draw: {parameters}")
    return style


def rows_of(screen: str) -> Iterator[list[tuple[str, Style]]]:
    """The scene has no wide characters, so each character is a cell."""
    style = Style()
    for line in screen.splitlines():
        row: list[tuple[str, Style]] = []
        for place, piece in enumerate(STYLE.split(line)):
            if place % 2:
                style = restyled(style, piece)
            else:
                row += [(character, style) for character in piece]
        yield row


# From cells to SVG.

WIDTH, HEIGHT, BASELINE, MARGIN = 8, 18, 13, 14
FONTS = "ui-monospace,SFMono-Regular,Menlo,Consolas,'DejaVu Sans Mono',monospace"
# Paths from a cell's centre. A font's own box characters leave gaps at this height of line.
STROKES = {
    "─": "m-4 0h8",
    "│": "m0-9v18",
    "╭": "m0 9v-5q0-4 4-4",
    "╮": "m0 9v-5q0-4-4-4",
    "╰": "m0-9v5q0 4 4 4",
    "╯": "m0-9v5q0 4-4 4",
    "├": "h4m-4-9v18",
    "┤": "h-4m4-9v18",
    "┬": "v9m-4-9h8",
    "┴": "v-9m-4 9h8",
    "┼": "m-4 0h8m-4-9v18",
    "▎": "m-3.5-9v18m1 0v-18",
}


def draw_run(text: str, style: Style, left: int, top: int) -> Iterator[str]:
    if style.paper != PAPER:
        size = f'width="{len(text) * WIDTH}" height="{HEIGHT}"'
        yield f'<rect x="{left}" y="{top}" {size} fill="{style.paper}"/>'
    path = "".join(
        f"M{left + column * WIDTH + WIDTH // 2} {top + HEIGHT // 2}{STROKES[character]}"
        for column, character in enumerate(text)
        if character in STROKES
    )
    if path:
        yield f'<path d="{path}" fill="none" stroke="{style.ink}"/>'
    # Each letter is placed by itself, so that the columns hold in whatever font the reader has.
    letters = [(at, it) for at, it in enumerate(text) if it != " " and it not in STROKES]
    if letters:
        places = " ".join(str(left + column * WIDTH + WIDTH // 2) for column, _ in letters)
        look = f'fill="{style.ink}"' + (' font-weight="bold"' if style.bold else "")
        content = escape("".join(letter for _, letter in letters), quote=False)
        yield f'<text x="{places}" y="{top + BASELINE}" {look}>{content}</text>'


def draw(screen: str) -> Iterator[str]:
    width, height = COLUMNS * WIDTH + 2 * MARGIN, ROWS * HEIGHT + 2 * MARGIN
    size = f'width="{width}" height="{height}"'
    yield f'<svg xmlns="http://www.w3.org/2000/svg" {size} viewBox="0 0 {width} {height}">'
    yield f'<rect {size} rx="10" fill="{PAPER}"/>'
    yield f'<g style="font:13.3px {FONTS};font-variant-ligatures:none" text-anchor="middle">'
    for number, row in enumerate(rows_of(screen)):
        left = MARGIN
        for style, cells in groupby(row, key=lambda cell: cell[1]):
            text = "".join(character for character, _ in cells)
            yield from draw_run(text, style, left, MARGIN + number * HEIGHT)
            left += len(text) * WIDTH
    yield "</g></svg>\n"


def main() -> None:
    parser = argparse.ArgumentParser(description="Draws the README's picture from the real TUI.")
    parser.add_argument("canopy", type=Path, help="the binary")
    parser.add_argument("--output", type=Path, default=ROOT / "docs/canopy.svg")
    arguments = parser.parse_args()
    with scratch_home() as home:
        screen = stage(home, str(arguments.canopy.resolve(strict=True)))
        text = STYLE.sub("", screen)
        if home.path.name in text:
            sys.exit(f"The screen shows the throw-away home's path:\n{text}")
    arguments.output.write_text("\n".join(draw(screen)))
    print(text)


if __name__ == "__main__":
    main()
