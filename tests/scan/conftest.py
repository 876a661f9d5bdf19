"""In the sources of these tests, a comment that ends a line names the causes that it has."""

import re

import pytest


@pytest.fixture(scope="session")
def remarks():
    """The file, line and cause of each remark that a scan printed."""

    def read(done, level="warning|note"):
        found = re.findall(rf"(?m)^(.+?):(\d+):\d+: (?:{level}): .* \[([\w-]+)\]$", done.stdout)
        return {(file, int(line), cause) for file, line, cause in found}

    return read


@pytest.fixture(scope="session")
def marks():
    """The same, as the comments of some files ask for them."""

    def read(files):
        lines = (
            (name, *it) for name, text in files.items() for it in enumerate(text.split("\n"), 1)
        )
        marked = ((name, number, line.partition("  // ")[2]) for name, number, line in lines)
        return {
            (name, number, cause) for name, number, causes in marked for cause in causes.split()
        }

    return read


@pytest.fixture(scope="session")
def project(tmp_path_factory):
    """Makes a folder with these files."""

    def make(files):
        folder = tmp_path_factory.mktemp("my kernels")
        for name, text in files.items():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            (folder / name).write_text(text, encoding="utf-8")
        return folder

    return make
