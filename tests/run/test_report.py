"""The reports: XML and Markdown are parsed back, and the page is driven in headless Chromium."""

import itertools
import shutil
from xml.etree import ElementTree

import pytest

from tests.run.samples import idle, saved, swept

MARKUP = "</script><img src=x> & `|` \x1b é"
TYPES = ["half", "bf16", "float", "double", *(f"int{bits}" for bits in range(13))]
KNOWN = "convert/__half2int_rn/half/x1"


@pytest.fixture(scope="module")
def report(hipsweep, tmp_path_factory):
    folder = tmp_path_factory.mktemp("report")
    promotions = [
        {**swept(f"promote/fma/{'.'.join(types)}/x1", {}), "result_type": max(types)}
        for types in itertools.product(TYPES, repeat=3)
    ]
    records = [
        {**swept(KNOWN, {7: 1}, explained=[7]), "rule": "Round to nearest."},
        swept("arith/__hsub/half.half/x1", {}),
        {**swept("arith/__hadd/half.half/x1", {}), "exhaustive": False},
        idle("arith/__hmul/half.half/x1", "not-run"),
        idle("arith/__hdiv/half.half/x1", "crash", reason=MARKUP),
        {**swept("arith/__hmax/half.half/x2", {}), "stale": ["mended"], "new": True},
        {**swept("math/hsin/half/x1", {}), "ulp_by_input": [0.5] * 255 + ["inf"]},
        {**swept("atomic/atomicAdd/int/x1/shared", {}), "checks": [{"threads": 2048}]},
    ]
    emulated = saved(folder / "emu.jsonl", records + promotions)
    real = saved(folder / "gpu.jsonl", [swept(KNOWN, {})], target="nvidia", hip="CUDA 13.0")
    done = hipsweep("report", emulated, real, "--out", folder / "a report")
    assert done.returncode == 0, done.stderr
    return folder / "a report"


def test_junit_fails_only_what_is_new(report):
    root = ElementTree.parse(report / "junit.xml").getroot()
    assert [root.get(key) for key in ("tests", "failures", "skipped")] == ["4922", "2", "1"]
    crash, stale = root.iter("failure")
    assert "</script><img src=x>" in crash.text and stale.get("message").startswith("stale")
    assert "It truncates." in root.find(f".//testcase[@name='{KNOWN}']/system-out").text


def test_markdown_keeps_text_as_text(report):
    summary = (report / "summary.md").read_text(encoding="utf-8")
    assert "**2 cells with something new**" in summary and "emulated" in summary
    assert "| It truncates. | 1 | `__half2int_rn(0x0007) gives 0x0001, want 0x0002` |" in summary
    assert r"&lt;/script&gt;&lt;img src=x&gt; &amp; \`\|\`" in summary


class Page:
    def __init__(self, browser):
        self.browser = browser

    def all(self, selector):
        return self.browser.find_elements("css selector", selector)

    def text(self, selector):
        return self.all(selector)[0].text

    def click(self, words):
        self.browser.find_element(
            "xpath", f"//*[self::button or self::option][.='{words}']"
        ).click()

    def marks(self, cell):
        return self.all(f"button[aria-label='{cell}'] .mark")


@pytest.fixture(scope="module")
def browser():
    webdriver = pytest.importorskip("selenium.webdriver", reason="needs python3-selenium")
    driver = shutil.which("chromedriver") or pytest.skip("needs chromium and chromium-driver")
    options = webdriver.ChromeOptions()
    # Chromium's sandbox cannot start as root, which CI containers are.
    for flag in ("--headless", "--no-sandbox", "--disable-dev-shm-usage", "--window-size=1200,900"):
        options.add_argument(flag)
    options.add_argument(
        "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1, EXCLUDE localhost"
    )
    options.set_capability("goog:loggingPrefs", {"browser": "ALL"})
    with webdriver.Chrome(service=webdriver.chrome.service.Service(driver), options=options) as it:
        yield it


@pytest.fixture
def page(browser, report):
    browser.get((report / "index.html").as_uri())
    yield Page(browser)
    assert browser.get_log("browser") == []


def test_findings_come_first_and_open_to_their_details(page):
    assert [each.text for each in page.all("#view h2")] == ["New: 2 cells", "Known: 1 cause"]
    assert "</script><img src=x>" in page.text("#view") and not page.all("img")
    page.all("summary")[0].click()
    page.click(KNOWN)
    detail = page.text("#detail")
    for fact in ("Round to nearest.", "100 (every input)", "0x0007 gives 0x0001, want 0x0002"):
        assert fact in detail
    assert f"./hipsweep run {KNOWN} --level quick --seed 1 --target emu" in detail
    assert "A: emu" in detail and "B: nvidia" in detail
    page.click("Close")
    assert not page.all("#detail")[0].is_displayed()


def test_search_narrows_a_list_that_grows_on_demand(page):
    page.click("Cells")
    assert len(page.all("#view tr")) == 100
    page.all(".more")[0].click()
    assert len(page.all("#view tr")) == 200
    page.all("#search")[0].send_keys("TRUNCATES half")
    assert [each.text for each in page.all("#view button.id")] == [KNOWN]


def test_states_differ_by_more_than_colour(page):
    page.click("Heat maps")
    names = ("__hsub", "__hadd", "__hmul", "__hdiv")
    assert [page.marks(f"arith/{name}/half.half/x1")[0].text for name in names] == list("●○?!")
    page.click("convert")
    borders = [mark.value_of_css_property("border-top-style") for mark in page.marks(KNOWN)]
    assert borders == ["dashed", "solid"]


def test_promotion_atomic_and_math_views(page):
    page.click("Promotion")
    page.click("float")
    assert page.marks("promote/fma/bf16.double.float/x1")[0].text == "● float"
    page.click("Atomics")
    page.marks("atomic/atomicAdd/int/x1/shared")[0].click()
    assert page.text("#detail h2") == "atomic/atomicAdd/int/x1/shared"
    assert "threads: 2,048" in page.text("#detail")
    page.click("Close")
    page.click("Math")
    assert page.all(".plot .bars")[0].get_attribute("d").count("M") == 255
    assert page.all(".plot .unbounded")[0].get_attribute("d").count("M") == 1
