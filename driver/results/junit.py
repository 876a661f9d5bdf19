"""JUnit XML for CI: a suite for each run and family, and a test case for each cell.

Anything new fails, a known finding passes and is shown, and a cell that did not run is skipped.
"""

import itertools
import re
from collections.abc import Sequence
from xml.etree import ElementTree
from xml.etree.ElementTree import Element, SubElement

from driver.results import describe
from driver.results.files import Run
from driver.results.records import Record, is_finding, is_new

# XML cannot hold these even as references, and a compiler's message may.
_NOT_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")


def render(runs: Sequence[Run]) -> str:
    root = Element("testsuites", name="hipsweep")
    for run in runs:
        by_family = itertools.groupby(sorted(run.records), key=lambda cell: cell.partition("/")[0])
        for family, cells in by_family:
            name = f"{describe.toolchain(run.header)}: {family}"
            suite = SubElement(root, "testsuite", name=name)
            suite.extend([_case(run, run.records[cell], name) for cell in cells])
            _add_counts(suite)
    _add_counts(root)
    ElementTree.indent(root)
    text = _NOT_XML.sub("\ufffd", ElementTree.tostring(root, encoding="unicode"))
    return f'<?xml version="1.0" encoding="utf-8"?>\n{text}\n'


def _case(run: Run, record: Record, suite: str) -> Element:
    seconds = f"{record.get('seconds', 0):.3f}"
    case = Element("testcase", classname=suite, name=record["cell"], time=seconds)
    verdict = record["verdict"]
    if is_new(record) or is_finding(record):
        details = "\n".join(describe.details(record, run.header))
        if is_new(record):
            message = f"{describe.status(record)}: {describe.outcome(record)}"
            SubElement(case, "failure", type=verdict, message=message).text = details
        else:
            SubElement(case, "system-out").text = f"known {verdict}\n{details}"
    elif verdict != "pass":
        SubElement(case, "skipped", message=f"{verdict}: {describe.outcome(record)}")
    return case


def _add_counts(element: Element) -> None:
    for attribute, tag in (("tests", "testcase"), ("failures", "failure"), ("skipped", "skipped")):
        element.set(attribute, str(sum(1 for _ in element.iter(tag))))
