"""A survey as SARIF 2.1.0, which code hosts show beside the source."""

import json
from pathlib import Path
from typing import Any
from urllib.parse import quote

from driver.scan.operations import Place
from driver.scan.sources import shown
from driver.scan.survey import Survey
from driver.toolchain import places


def render(survey: Survey) -> str:
    warnings = list(survey.sorted_warnings())
    rules = [
        {
            "id": cause.id,
            "shortDescription": {"text": cause.harm},
            "fullDescription": {"text": cause.text},
            "help": {"text": cause.remedy},
        }
        for cause in dict.fromkeys(cause for _, cause, _ in warnings)
    ]
    results = [
        {
            "ruleId": cause.id,
            "level": "warning",
            "message": {"text": cause.warning(archs)},
            "locations": [{"physicalLocation": _location(place)}],
        }
        for place, cause, archs in warnings
    ]
    notes = [{"level": "error", "message": {"text": text}} for text in survey.errors.values()]
    run = {
        "tool": {"driver": {"name": "hipsweep", "version": places.version(), "rules": rules}},
        "invocations": [{"executionSuccessful": not notes, "toolExecutionNotifications": notes}],
        "results": results,
    }
    return json.dumps({"version": "2.1.0", "runs": [run]}, indent=1) + "\n"


def _location(place: Place) -> dict[str, Any]:
    path = Path(shown(place.file))
    uri = path.as_uri() if path.is_absolute() else quote(str(path))
    region = {"startLine": place.line, "startColumn": place.column}
    return {"artifactLocation": {"uri": uri}, "region": region}
