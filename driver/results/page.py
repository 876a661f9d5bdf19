"""The HTML report: one page that holds its style, its script and the runs as JSON.

The script builds the views, so the page needs no template engine and a bundle can write it.
"""

import json
from collections.abc import Sequence
from string import Template
from typing import Any

from driver.common import ROOT
from driver.results import describe
from driver.results.files import Run
from driver.results.records import VERDICTS, Record, is_new
from driver.toolchain import targets

_TEMPLATES = ROOT / "templates/report"

# The page has these from elsewhere or has no use for them. Empty values are left out too.
_NOT_SHOWN = ("cell", "findings", "drafted", "share", "digest", "seconds")


def render(runs: Sequence[Run]) -> str:
    data = json.dumps([_run(run) for run in runs], separators=(",", ":"))
    page, style, script = (
        (_TEMPLATES / f"report.{kind}").read_text(encoding="utf-8")
        for kind in ("html", "css", "js")
    )
    # With no `<` in it, nothing that the data says can end its script element.
    script = script.replace("__VERDICTS__", json.dumps(VERDICTS))
    return Template(page).substitute(style=style, script=script, data=data.replace("<", "\\u003c"))


def _run(run: Run) -> dict[str, Any]:
    header = run.header
    return {
        "file": run.path.name,
        "toolchain": describe.toolchain(header),
        "setting": describe.setting(header),
        "where": describe.where_it_ran(header),
        "totals": describe.totals(run.records.values()),
        "emulated": targets.of(header).emulated,
        "replay": describe.replay_options(header),
        "causes": [
            {
                "id": cause.id,
                "cause": cause.cause,
                "cells": cause.cells,
                "example": cause.in_a_line(),
            }
            for cause in describe.causes(run)
        ],
        "records": {cell: _record(record) for cell, record in run.records.items()},
    }


def _record(record: Record) -> dict[str, Any]:
    shown = {key: value for key, value in record.items() if value and key not in _NOT_SHOWN}
    return {**shown, "new": True} if is_new(record) else shown
