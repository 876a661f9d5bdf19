"""`hipsweep report`: an HTML page, JUnit XML and a Markdown summary of some result files."""

import argparse
from pathlib import Path

from results import ci_summary, files, junit, page
from results.writer import writing

HELP = "write an HTML report, JUnit XML and a Markdown summary"

_WRITERS = {"index.html": page.render, "junit.xml": junit.render, "summary.md": ci_summary.render}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.epilog = "example: ./hipsweep report old.jsonl new.jsonl --out report"
    add = parser.add_argument
    add("files", nargs="+", type=Path, metavar="FILE", help="result files, shown side by side")
    add("--out", type=Path, required=True, metavar="DIR", help=f"gets {', '.join(_WRITERS)}")


def run(args: argparse.Namespace) -> int:
    runs = [files.read(path) for path in args.files]
    for name, render in _WRITERS.items():
        text, path = render(runs), args.out / name
        with writing(path):
            args.out.mkdir(parents=True, exist_ok=True)
            path.write_text(text, encoding="utf-8")
        print(path)
    return 0
