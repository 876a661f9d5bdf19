"""A CMake toolchain that builds a HIP project for the simulator, with or without a ROCm.

It is laid out as a ROCm is, since CMake looks there for the packages `hip` and `hip-lang`.
"""

import shlex
from pathlib import Path

from common import places
from driver.toolchain.model import Toolchain
from driver.toolchain.targets import amd, isa

_TOOLCHAIN = """set(CMAKE_HIP_COMPILER "${CMAKE_CURRENT_LIST_DIR}/bin/clang++")
if(NOT CMAKE_CXX_COMPILER)
  set(CMAKE_CXX_COMPILER "${CMAKE_HIP_COMPILER}")
endif()
set(CMAKE_HIP_COMPILER_ROCM_ROOT "${CMAKE_CURRENT_LIST_DIR}")
set(CMAKE_HIP_ARCHITECTURES OFF CACHE STRING "Any besides the one that the compiler adds")
set(hip_DIR "${CMAKE_CURRENT_LIST_DIR}/lib/cmake/hip")
"""
_PACKAGE = """if(NOT TARGET {package}::host)
  add_library({package}::host INTERFACE IMPORTED)
  target_compile_definitions({package}::host INTERFACE __HIP_PLATFORM_AMD__)
  target_include_directories({package}::host INTERFACE [==[{include}]==])
  target_link_libraries({package}::host INTERFACE [==[{library}]==])
  add_library({package}::device INTERFACE IMPORTED)
  target_compile_options({package}::device INTERFACE $<$<COMPILE_LANGUAGE:CXX>:-xhip>)
  target_link_libraries({package}::device INTERFACE {package}::host)
endif()
"""
_VERSION = """set(PACKAGE_VERSION {version})
if(NOT PACKAGE_VERSION VERSION_LESS PACKAGE_FIND_VERSION)
  set(PACKAGE_VERSION_COMPATIBLE TRUE)
endif()
"""
# The project chooses these itself.
_LEFT_OUT = ("-x", "hip", "-std=c++20", "-O3", "-fuse-cuid=none")


def toolchain_file(toolchain: Toolchain, build_dir: Path) -> Path:
    """Writes it and all that it names into the simulator's build folder."""
    compiler, *flags = (word for word in amd.compiler(toolchain) if word not in _LEFT_OUT)
    flags += [isa.LINE_TABLES, *amd.LINKING]
    command = [compiler, "--start-no-unused-arguments", *flags, "--end-no-unused-arguments"]
    paths = {"include": Path(toolchain.hip_root, "include"), "library": build_dir / isa.RUNTIME}
    files = {
        "toolchain.cmake": _TOOLCHAIN,
        "bin/clang++": f'#!/bin/sh\nexec {shlex.join(command)} "$@"\n',
        "lib/cmake/hip/hip-config.cmake": _PACKAGE.format(package="hip", **paths),
        "lib/cmake/hip/hip-config-version.cmake": _VERSION.format(version=toolchain.hip),
        "lib/cmake/hip-lang/hip-lang-config.cmake": _PACKAGE.format(package="hip-lang", **paths)
        + "set(_CMAKE_HIP_DEVICE_RUNTIME_TARGET hip-lang::device)\n",
    }
    root = build_dir / "cmake"
    for name, text in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        places.write_if_changed(root / name, text)
    (root / "bin/clang++").chmod(0o755)
    return root / "toolchain.cmake"
