"""A survey's remarks as SARIF 2.1.0, which code hosts show beside the source."""

import hashlib
import json
import os
import re
from collections import Counter
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any
from urllib.parse import quote

from common import places
from driver.findings import classes
from driver.findings.causes import Cause
from driver.scan.findings import Remark
from driver.scan.operations import Place
from driver.scan.text import source_line

_SCHEMA = (
    "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json"
)
_ROOT = "SRCROOT"
_NAMES_IN_A_TITLE = 3
_TOKEN = re.compile(r"(\w|::)+|[-+*/%<>=!&|^]+|.?")


def repository(source: Path) -> Path:
    """The source's, or that of the current folder if it holds the source as a submodule."""
    path = Path(os.path.abspath(source))
    holders = [it for it in (Path.cwd(), *Path.cwd().parents) if path.is_relative_to(it)]
    return next((it for it in (*holders, *path.parents) if (it / ".git").exists()), Path.cwd())


def render(remarks: Sequence[Remark], errors: Iterable[str], root: Path) -> str:
    causes = list(dict.fromkeys(remark.cause for remark in remarks))
    rules = [_rule(cause, [it for it in remarks if it.cause == cause]) for cause in causes]
    seen: Counter[str] = Counter()
    results = []
    for remark in remarks:
        location = _location(remark.place, root)
        # It holds no line number, so an alert stays the same one when the code above it changes.
        line = b"".join(source_line(remark.place.file, remark.place.line).split())
        facts = repr((remark.cause.id, location["artifactLocation"]["uri"], line))
        digest = hashlib.sha256(facts.encode()).hexdigest()[:16]
        seen[digest] += 1
        result = {
            "ruleId": remark.cause.id,
            "ruleIndex": causes.index(remark.cause),
            "level": remark.level,
            "message": _text(" ".join((remark.message, *remark.cause.details))),
            "locations": [{"physicalLocation": location}],
            "partialFingerprints": {"primaryLocationLineHash": f"{digest}:{seen[digest]}"},
        }
        results.append(result)
    notes = [{"level": "error", "message": _text(text)} for text in errors]
    run = {
        "tool": {"driver": {"name": "hipsweep", "version": places.version(), "rules": rules}},
        "originalUriBaseIds": {_ROOT: {"uri": root.as_uri().rstrip("/") + "/"}},
        "columnKind": "utf16CodeUnits",
        "invocations": [{"executionSuccessful": not notes, "toolExecutionNotifications": notes}],
        "results": results,
    }
    return json.dumps({"$schema": _SCHEMA, "version": "2.1.0", "runs": [run]}, indent=1) + "\n"


def _rule(cause: Cause, remarks: Sequence[Remark]) -> dict[str, Any]:
    names = list(dict.fromkeys(remark.name for remark in remarks))
    named = ", ".join(names[:_NAMES_IN_A_TITLE]) + (
        " and others" if names[_NAMES_IN_A_TITLE:] else ""
    )
    return {
        "id": cause.id,
        "shortDescription": _text(f"{named}: {cause.harm} ({classes.words(cause.class_)})"),
        "fullDescription": _text(cause.text),
        "help": _text(cause.remedy),
        "defaultConfiguration": {"level": remarks[0].level},
        "properties": {"class": cause.class_, "upstream": cause.upstream or []},
    }


def _text(text: str) -> dict[str, str]:
    """SARIF takes brackets for a link, and braces for an argument's place."""
    return {"text": re.sub(r"[{}]", r"\g<0>\g<0>", re.sub(r"[\\\[\]]", r"\\\g<0>", text))}


def _location(place: Place, root: Path) -> dict[str, Any]:
    path = Path(place.file)
    artifact = {"uri": path.as_uri()}
    if path.is_relative_to(root):
        artifact = {"uri": quote(os.fsencode(path.relative_to(root))), "uriBaseId": _ROOT}
    # clang counts bytes.
    line = source_line(place.file, place.line)
    before = line[: place.column - 1].decode("utf-8-sig", "replace")
    token = _TOKEN.match(line[place.column - 1 :].decode("utf-8", "replace"))
    start = len(before.encode("utf-16-le")) // 2 + 1
    region = {"startLine": place.line, "startColumn": start, "endLine": place.line}
    region["endColumn"] = start + max(token.end() if token else 0, 1)
    return {"artifactLocation": artifact, "region": region}
