"""Fixtures that load a user's specification, on top of the project's types alone for speed."""

import shutil

import pytest

from generator import specification


@pytest.fixture(scope="session")
def project():
    return specification.load()


@pytest.fixture(scope="session")
def load(tmp_path_factory):
    """`load(text)` gives the specification of a file `own.toml` with this text or these bytes."""
    root = tmp_path_factory.mktemp("root with spaces")
    (root / "matrix").mkdir()
    shutil.copy(specification.ROOT / "matrix/types.toml", root / "matrix")

    def load_text(text):
        own = root / "own.toml"
        own.write_bytes(text if isinstance(text, bytes) else text.encode())
        return specification.load([own], root)

    return load_text
