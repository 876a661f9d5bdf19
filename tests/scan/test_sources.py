"""Compilation databases, as build systems write them."""

import json
import shlex
from pathlib import Path

import pytest

from driver.scan import sources

CLANG = "/opt/rocm/llvm/bin/clang++"
HIP = f"{CLANG} -D__HIP_ROCclr__=1 -O3 -std=gnu++17 --offload-arch=gfx11-generic"
# CMake's, for a target with a precompiled header, before anything is built.
CMAKE = [
    (
        "../main.cpp",
        "/usr/bin/c++ -std=gnu++20 -MD -MT main.o -MF main.o.d @main.o.modmap -c ../main.cpp",
    ),
    ("../util.c", "ccache /opt/rocm/bin/hipcc --offload-arch=gfx942 -o util.o -c ../util.c"),
    ("k.hip.o", f"{HIP} --hip-link k.hip.o main.o -o app"),
    ("pch.hxx.cxx", f"{HIP} -Xclang -emit-pch -x c++-header -o pch.hxx.pch -c pch.hxx.cxx"),
    (
        "../k.hip",
        f"{HIP} @more.rsp -Xarch_host -ffast-math -Winvalid-pch -Xclang -include-pch -Xclang "
        "pch.hxx.pch -Xclang -include -Xclang ../pch.h @k.hip.o.modmap "
        "-o k.hip.o -x hip -c ../k.hip",
    ),
    ("../late.hip", f"{HIP} @absent.rsp -x hip -c ../late.hip"),
]
FILES = {
    "pch.h": "#include <hip/hip_fp16.h>\n",
    "build/more.rsp": "-DROUND=__half2int_rn\r\n",
    "k.hip": """\
__global__ void k(__half* h, int* n, float* f) {
  n[0] = ROUND(h[0]);  // half-to-integer-truncates
  f[0] = __fdiv_rn(f[1], f[2]);
}
""",
}


def parsed(words):
    return sources.source(Path("/build"), Path("k.hip"), shlex.split(words))


def test_cmakes_database_is_scanned_before_a_build(hipsweep, project, remarks, marks):
    folder = project(FILES)
    entries = [
        {"directory": str(folder / "build"), "file": it[0], "command": it[1]} for it in CMAKE
    ]
    (folder / "build/compile_commands.json").write_text(json.dumps(entries))
    done = hipsweep("scan", "-p", "build", "--hip", "7.2.4", cwd=folder)
    assert remarks(done) == marks(FILES), done.stderr
    assert "for gfx11-generic\n1 call affected" in done.stdout
    assert "leaving out 4 commands" in done.stderr
    assert (
        done.returncode == 2 and "late.hip was not scanned: its command's response" in done.stderr
    )


@pytest.mark.parametrize(
    ("words", "flags"),
    [
        ("-Ofast", "-Ofast -ffast-math"),
        ("-ffast-math -fno-fast-math", ""),
        ("-fno-fast-math -ffast-math", "-ffast-math"),
        ("-ffast-math -fno-finite-math-only", "-ffast-math"),
        ("-Xarch_host -ffast-math", ""),
        ("-Xarch_device -ffast-math", "-ffast-math"),
        ("-Xarch_gfx942 -ffast-math", "-ffast-math"),
        ("-Xarch_gfx90a -ffast-math", ""),
        ("-ffinite-math-only", "-ffinite-math-only"),
        ("-munsafe-fp-atomics", "-munsafe-fp-atomics"),
        ("-munsafe-fp-atomics -mno-unsafe-fp-atomics", ""),
    ],
)
def test_flags_count_as_the_devices_compiler_reads_them(words, flags):
    assert parsed(words).flags("gfx942:xnack-") == flags


@pytest.mark.parametrize(
    ("words", "options"),
    [
        ("-Xclang -include -Xclang pch.h", "-include pch.h"),
        ("-isystem lib -Iinc --include-directory=/x", "-isystem /build/lib -I /build/inc -I /x"),
        ("-Wp,-DA,-UB -Xarch_host -DHOST -D C=1", "-D A -U B -D C=1"),
        ("--std=c++17 -mwavefrontsize64 -fplugin=x.so -MF -Dfile", "-std=c++17 -mwavefrontsize64"),
    ],
)
def test_only_what_changes_a_sources_meaning_is_passed_on(words, options):
    assert parsed(words).options("gfx942") == options.split()


@pytest.mark.parametrize(
    ("words", "fuses"),
    [
        ("", True),
        ("-ffp-contract=on", False),
        ("-ffp-contract=off -ffp-contract=fast-honor-pragmas", True),
        ("-ffp-contract=off -ffast-math", True),
        ("-Xarch_host -ffp-contract=off", True),
    ],
)
def test_only_a_flag_that_stands_ends_contraction(words, fuses):
    assert parsed(words).fuses("gfx942") == fuses


def test_an_architecture_can_be_taken_back():
    words = "--offload-arch=gfx90a,gfx942 --offload-arch=native --no-offload-arch=gfx90a"
    assert parsed(words).archs == ("gfx942",)


@pytest.mark.parametrize(
    ("command", "level"), [("hipcc", "-O3"), ("clang++", ""), ("hipcc -O2 -O0", "-O0")]
)
def test_a_commands_level_is_its_last_or_its_compilers(project, command, level):
    entry = {"directory": ".", "file": "k.hip", "command": command}
    (source,), _ = sources.from_database(project({"compile_commands.json": json.dumps([entry])}))
    assert source.level("gfx942") == level


def test_a_response_file_that_names_itself_is_a_fault_of_its_source(project):
    entry = {"directory": ".", "file": "k.hip", "arguments": ["hipcc", "@a.rsp"]}
    folder = project({"a.rsp": "@a.rsp @a.rsp", "compile_commands.json": json.dumps([entry])})
    (source,), _ = sources.from_database(folder)
    assert "a.rsp names itself" in source.fault
