"""SARIF as a code host needs it."""

import json

from driver.findings.causes import Cause
from driver.scan import sarif
from driver.scan.findings import Remark
from driver.scan.operations import Place

LINE = "  /* é𝑥 */ n = __half2int_rn(h);\n"
TEXT = "See [text](link) and {0}."
CAUSE = Cause("ours", TEXT, [{"bound": {}}], {}, None)


def run_of(file, lines):
    column = LINE.encode().index(b"__half") + 1
    remarks = [
        Remark(Place(str(file), it, column), CAUSE, "warning", TEXT, "__half2int_rn")
        for it in lines
    ]
    document = json.loads(sarif.render(remarks, [], sarif.repository(file)))
    assert document["$schema"].endswith("sarif-schema-2.1.0.json")
    return document["runs"][0]


def test_a_place_is_relative_to_the_repository_and_has_an_end(project, monkeypatch):
    folder = project(
        {".git/HEAD": "", "lib/.git": "a submodule", "lib/a b.hip": LINE, "build/x": ""}
    )
    monkeypatch.chdir(folder / "build")
    run = run_of(folder / "lib/a b.hip", [1])
    at = run["results"][0]["locations"][0]["physicalLocation"]
    assert at["artifactLocation"]["uri"] == "lib/a%20b.hip"
    assert (
        run["originalUriBaseIds"][at["artifactLocation"]["uriBaseId"]]["uri"]
        == f"{folder.as_uri()}/"
    )
    units = LINE.encode("utf-16-le")
    start, end = (2 * (at["region"][key] - 1) for key in ("startColumn", "endColumn"))
    assert units[start:end].decode("utf-16-le") == "__half2int_rn"


def test_a_title_names_the_function_and_text_stays_text(project):
    run = run_of(project({"a.hip": LINE}) / "a.hip", [1])
    (rule,) = run["tool"]["driver"]["rules"]
    assert rule["shortDescription"]["text"].startswith("__half2int_rn: ")
    escaped = {"text": r"See \[text\](link) and {{0}}."}
    assert rule["fullDescription"] == escaped
    whole = f"{escaped['text']} Unclassed: {escaped['text']} No workaround is listed."
    assert run["results"][0]["message"] == {"text": whole}


def test_fingerprints_differ_and_outlast_an_edit_above_them(project):
    def fingerprints(above):
        folder = project({".git/HEAD": "", "a.hip": "\n" * above + LINE * 2})
        results = run_of(folder / "a.hip", [above + 1, above + 2])["results"]
        return [result["partialFingerprints"] for result in results]

    first, second = fingerprints(0)
    assert first != second and fingerprints(3) == [first, second]
