"""Colour and width for output, which is plain when piped or when NO_COLOR is set."""

import os
import shutil
import sys
import textwrap

_CODES = {"bold": "1", "red": "1;31", "green": "1;32", "yellow": "33"}


def styled(text: str, style: str) -> str:
    plain = (
        not sys.stdout.isatty() or os.environ.get("NO_COLOR") or os.environ.get("TERM") == "dumb"
    )
    return text if plain else f"\x1b[{_CODES[style]}m{text}\x1b[0m"


def wrapped(text: str, indent: str) -> str:
    """Breaks prose at the terminal's edge, and leaves it on one line in a pipe."""
    if not sys.stdout.isatty():
        return indent + text
    width = shutil.get_terminal_size().columns
    return textwrap.fill(text, width, initial_indent=indent, subsequent_indent=indent)
