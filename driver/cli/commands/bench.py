"""`hipsweep bench`: times the sweeps that set the pace, each beside its baseline."""

import argparse
from dataclasses import dataclass

from driver.build import workflow
from driver.build.folder import open_build
from driver.cli import options
from driver.common.errors import UsageError
from driver.run.runner import Runner, open_runners
from driver.toolchain import targets

HELP = "measure the speed of the sweeps"


@dataclass(frozen=True)
class Benchmark:
    cell: str
    level: str
    cpu_parts: int  # one part of so many is timed; the whole is worked out from it
    gpu_parts: int = 1
    mpfr: str | None = None  # the baseline on a CPU
    judged_as: str | None = None  # another reference, which makes every result wrong


BENCHMARKS = (
    Benchmark("arith/__hadd/half.half/x1", "full", 1, mpfr="add"),
    Benchmark("arith/__hfma/half.half.half/x1", "extreme", 2**16, 2**8, mpfr="fma"),
    Benchmark("arith/__hfma/bf16.bf16.bf16/x1", "extreme", 2**24, 2**8),
    Benchmark("arith/__hadd_sat/half.half/x1", "full", 2**8),
    Benchmark("arith/__hdiv/half.half/x1", "full", 2**8),
    Benchmark("compare/__heq/half.half/x1", "full", 2**8),
    Benchmark("compare/__heq/half.half/x1", "full", 2**8, judged_as="neu"),
    Benchmark("convert/__float2half_rn/float/x1", "full", 2**8),
)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--workflow",
        action="store_true",
        help="instead, time builds and commands in a fresh copy of the project (minutes)",
    )
    options.add_device_option(parser)
    options.add_toolchain_options(parser)


def run(args: argparse.Namespace) -> int:
    build = open_build(args, needs_device=True)
    if args.workflow:
        for work, seconds in workflow.timings(build.toolchain.options):
            print(f"{work:40} {seconds:7.1f} s", flush=True)
        return 0
    units = build.unit_of
    chosen = [benchmark for benchmark in BENCHMARKS if benchmark.cell in units]
    if not chosen:
        raise UsageError("this bundle holds none of the benchmarks' cells; pack `arith` too")
    list(build.build_units(sorted({units[benchmark.cell] for benchmark in chosen})))
    on_cpu = not targets.named(build.toolchain.target).on_gpu
    with open_runners(build, args.device, 1) as (runner,):
        device = runner.ask({"op": "device"})["device"]
        print(f"{build.toolchain.target}: {device}{', one core' if on_cpu else ''}")
        print(f"{'cell':36} {'inputs':>6} {'timed':>6} {'inputs/s':>9} {'whole':>11}")
        for benchmark in chosen:
            print(_measure(runner, benchmark, units[benchmark.cell], on_cpu), flush=True)
    return 0


def _measure(runner: Runner, benchmark: Benchmark, unit: str, on_cpu: bool) -> str:
    parts = benchmark.cpu_parts if on_cpu else benchmark.gpu_parts
    # This part holds ordinary numbers, a little above 1, in its slowest-moving operand.
    part = [int(parts * 0x3F8C / 0x10000), parts]
    request = {"op": "time", "unit": unit, "cell": benchmark.cell, "level": benchmark.level}
    if benchmark.judged_as:
        request["reference"] = benchmark.judged_as
    timed = runner.ask({**request, "part": part, "repeats": 3})
    rate = timed["checked"] / timed["seconds"]
    line = (
        f"{benchmark.cell:36} {_power(timed['checked'] * parts):>6} {_power(timed['checked']):>6} "
        f"{rate:9.2e} {_duration(timed['seconds'] * parts):>11}"
    )
    if on_cpu and benchmark.mpfr:
        baselines = [runner.ask({"op": "time_mpfr", "reference": benchmark.mpfr}) for _ in range(3)]
        best = max(baseline["checked"] / baseline["seconds"] for baseline in baselines)
        line += f"  {rate / best:.0f} times MPFR's {best:.2e}"
    if timed["wrong"]:
        line += f"  with {timed['wrong'] / timed['checked']:.2%} wrong"
    return line


def _power(count: int) -> str:
    return f"2^{count.bit_length() - 1}"


def _duration(seconds: float) -> str:
    if seconds < 1:
        return f"{seconds * 1000:.1f} ms"
    return f"{seconds:.1f} s" if seconds < 3600 else f"{seconds / 3600:.1f} h"
