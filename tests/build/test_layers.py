"""CI's check that includes and imports point one way can fail."""

import runpy

import pytest

from toolchain import places


@pytest.mark.parametrize(
    ("name", "text", "wrong"),
    [
        ("src/numeric/a.hpp", '#include "oracle/rule.hpp"', True),
        ("src/emu/runtime/a.cpp", '#include "numeric/bits.hpp"', True),
        ("src/oracle/a.hpp", "#include <hip/hip_fp16.h>", True),
        ("src/sweep/a.hpp", '#include "oracle/rule.hpp"\n#include <hip/hip_runtime.h>', False),
        ("results/a.py", "def f():\n    from cli.build import Build", True),
        ("toolchain/a.py", "import generator.cells", True),
        ("cli/a.py", "import json\nfrom results import files", False),
    ],
)
def test_direction(tmp_path, name, text, wrong):
    (tmp_path / name).parent.mkdir(parents=True)
    (tmp_path / name).write_text(text)
    faults = runpy.run_path(str(places.ROOT / ".ci/layers.py"))["faults"](tmp_path, [name])
    assert len(faults) == wrong
