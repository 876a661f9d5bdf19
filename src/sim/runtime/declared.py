"""Writes what the runtime takes from HIP's headers: its errors' names, a refusal for each function,
and the symbol versions that a program built for AMD's library asks for.

Meson runs it as `declared.py SOURCE VERSION_SCRIPT MAJOR COMPILER...`.
"""

import re
import subprocess
import sys
from pathlib import Path

_HEADERS = """#include <hip/hip_runtime_api.h>
#include <hip/hip_ext.h>
#if __has_include(<hip/hip_gl_interop.h>)
#include <hip/hip_gl_interop.h>
#endif
"""
_FUNCTION = re.compile(r"\bhipError_t\s+(hip\w+)\s*\([^{};]*\)\s*;")
_ERRORS = re.compile(r"enum\b[^{};]*\bhipError_t\s*\{([^}]*)\}")
_BANNER = "Generated from HIP's headers by declared.py. Do not edit."
_PER_THREAD = "_spt"


def _definition(name: str) -> str:
    """It is weak, so it stands only where the runtime has none of its own."""
    # Work never waits in a stream, so it does not matter which one is the default.
    if name.endswith(_PER_THREAD):
        jump = f"jmp {name.removesuffix(_PER_THREAD)}@PLT"
        return f'[[gnu::weak, gnu::naked]] void {name}() {{ asm("{jump}"); }}'
    return f'[[gnu::weak]] int {name}() {{ return hipsweep::runtime::unsupported("{name}"); }}'


def source(header: str) -> str:
    names: dict[str, str] = {}
    for name, number in re.findall(r"(\w+)\s*=\s*(\d+)", _ERRORS.findall(header)[0]):
        names.setdefault(number, name)
    lines = [
        f"// {_BANNER}",
        "namespace hipsweep::runtime {",
        "int unsupported(const char* what);",
        "const char* error_name(int error) {",
        *(f'  if (error == {number}) return "{name}";' for number, name in names.items()),
        "  return nullptr;\n}\n}",
        'extern "C" {',
        *map(_definition, sorted(set(_FUNCTION.findall(header)))),
        "}\n",
    ]
    return "\n".join(lines)


def version_script(major: int) -> str:
    """Every version is defined and empty, since the loader lets a symbol with none serve for any.

    So HIP's names cannot be listed as global, and all others are listed as local.
    """
    versions = [f"hip_{each}.{minor} {{}};" for each in range(4, major + 1) for minor in range(20)]
    others = "hipsweep { local: [!h_]*; _[!_]*; __[!h]*; };"
    return "\n".join([f"/* {_BANNER} */", others, *versions, ""])


def main(source_file: str, script_file: str, major: str, *compiler: str) -> None:
    preprocess = [*compiler, "-x", "c++", "-E", "-P", "-"]
    header = subprocess.check_output(preprocess, input=_HEADERS, text=True)
    Path(source_file).write_text(source(header), encoding="utf-8")
    Path(script_file).write_text(version_script(int(major)), encoding="utf-8")


if __name__ == "__main__":
    main(*sys.argv[1:])
