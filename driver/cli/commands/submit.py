"""`hipsweep submit`: runs the shards as a Slurm job array from a bundle, and merges them."""

import argparse
import json
import shlex
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from common import places
from common.errors import UsageError
from common.patterns import select
from driver.build.builds import INDEX
from driver.cli import options
from driver.findings import known
from driver.records.merge import MOST_SHARDS
from driver.run import slurm
from driver.run.hunting import require_machine_code
from driver.toolchain.model import Toolchain
from generator.families import program

HELP = "run shards as a Slurm job array, and merge them"
EXAMPLES = """examples:
  ./hipsweep submit --target nvidia --level full --shards 8 --out /shared/h100 \\
      --sbatch='--partition=gpu --gpus=1 --time=30'
  ./hipsweep submit --target amd --arch gfx942 --shards 8 --out /shared/mi300 \\
      --job-setup 'module load rocm' --sbatch='--gpus=1 --array=%2'
  ./hipsweep submit 'math/*' --bundle h100.tar.xz --shards 4 --out /shared/math --wait
  ./hipsweep submit --hunt --minutes 60 --seed 7 --shards 16 --out /shared/hunt-7"""

_TOOLCHAIN = ("target", "arch", "hip", "compiler", "flags", "build_dir", "matrix")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    options.add_selection_options(parser)
    add = parser.add_argument
    add("--hunt", action="store_true", help="hunt in place of a run; the nodes need a compiler")
    options.add_hunt_options(parser)
    shards = options.whole_number(1, MOST_SHARDS)
    add("--shards", type=shards, required=True, metavar="N", help="tasks in the array")
    add("--out", type=Path, required=True, metavar="DIR", help="a folder that every node sees")
    add("--bundle", type=Path, metavar="FILE", help="made by `pack` (default: pack one now)")
    for name, whose in (("--sbatch", "both jobs"), ("--merge-sbatch", "the merge job alone")):
        text = f"sbatch options for {whose}, as {name}='--time=30 -A me'"
        add(name, action="append", default=[], metavar="OPTIONS", help=text)
    text = "shell commands that both jobs run first, as --job-setup 'module load rocm'"
    add("--job-setup", action="append", default=[], metavar="COMMANDS", help=text)
    add("--resume", action="store_true", help="submit DIR's run again; finished work is kept")
    add("--wait", action="store_true", help="wait for the merge, and exit with its status")
    options.add_toolchain_options(parser)


def run(args: argparse.Namespace) -> int:
    command, arguments = _task(args)
    options, asked = slurm.without_array(_words(args.sbatch))
    merge_options, _ = slurm.without_array(_words(args.merge_sbatch))
    tasks, omitted = slurm.array_tasks(asked, args.shards)
    if not shutil.which("sbatch"):
        raise UsageError("sbatch is not on PATH; submit from a login node of a Slurm cluster")
    folder = args.out.resolve()
    shards, merge = folder / "shard.sh", folder / "merge.sh"
    if not args.resume and folder.exists() and any(folder.iterdir()):
        raise UsageError(f"{args.out} is not empty; name another folder, or add --resume")
    if args.known:
        known.load(args.known)
    launcher = _bundled_launcher(args, folder)
    build = launcher.parent / places.BUNDLED_BUILD.name
    index, packed = json.loads((build / INDEX).read_bytes()), Toolchain.load(build)
    select((cell for unit in index["units"].values() for cell in unit["cells"]), args.patterns)
    if args.hunt:
        require_machine_code(packed.target)

    ending = slurm.shard_arguments(args.shards, arguments, command)
    has_begun = any(folder.glob("shard-*.jsonl")) or any(folder.glob("shard-*/*.jsonl"))
    if has_begun and not shards.read_text("utf-8").endswith(ending):
        raise UsageError(f"{args.out} holds another run; repeat the options in {shards}")
    if args.known and args.known.resolve() != folder / "known.toml":
        shutil.copyfile(args.known, folder / "known.toml")
    launcher, setup = launcher.relative_to(folder), args.job_setup
    script = slurm.shard_script(launcher, args.shards, arguments, setup, command)
    shards.write_text(script, encoding="utf-8")
    hunted = packed.arch if args.hunt else ""
    script = slurm.merge_script(launcher, args.shards, setup, strict=args.strict, hunted=hunted)
    merge.write_text(script, encoding="utf-8")

    array = slurm.submit_shards(shards, tasks, options)
    print(f"Job {array} runs {args.shards - len(omitted)} shards in {folder}", flush=True)
    if omitted:
        places.say(
            f"--array={asked} leaves out shards {','.join(map(str, omitted))}; "
            "the merge will fail unless an earlier job finished them"
        )
    job, status = slurm.submit_merge(merge, array, [*options, *merge_options], wait=args.wait)
    print(f"Job {job} merges them into {slurm.MERGED}, with its summary in {slurm.MERGE_LOG}")
    if not args.wait:
        return 0
    print((folder / slurm.MERGE_LOG).read_text(encoding="utf-8"), end="")
    return status


def _task(args: argparse.Namespace) -> tuple[str, list[str]]:
    """The command that each shard runs, and its arguments."""
    shared = ["--seed", str(args.seed), *(["--known", "known.toml"] if args.known else [])]
    extent = [f"--{key}={it}" for key in ("programs", "minutes") if (it := getattr(args, key))]
    if not args.hunt:
        if extent:
            raise UsageError(f"{extent[0]} is the extent of a hunt; add --hunt")
        return "run", [*args.patterns, "--level", args.level, *shared]
    if args.patterns or args.level != "quick":
        raise UsageError("--hunt takes no cells and no --level; give --programs or --minutes")
    if "," in (args.arch or ""):
        raise UsageError("--hunt takes one architecture; submit a hunt for each")
    if args.target:
        require_machine_code(args.target)
    return "hunt", [*extent, *shared]


def _words(options: list[str]) -> list[str]:
    try:
        return [word for text in options for word in shlex.split(text)]
    except ValueError as error:
        raise UsageError(f"cannot split the sbatch options: {error}; match each quote") from error


def _launcher(folder: Path) -> Path | None:
    found = [*folder.glob("hipsweep"), *folder.glob("*/hipsweep")]
    return next((path for path in found if path.is_file()), None)


def _bundled_launcher(args: argparse.Namespace, folder: Path) -> Path:
    """The folder's own bundle, which a second submission must not be thought to replace."""
    chosen = [f"--{key.replace('_', '-')}={v}" for key in _TOOLCHAIN if (v := getattr(args, key))]
    if args.bundle and chosen:
        raise UsageError(f"the bundle fixes the toolchain; leave out {chosen[0]}")
    origin = shlex.join([f"--bundle={args.bundle.resolve()}"] if args.bundle else chosen)
    note = folder / "bundle.txt"
    if not (launcher := _launcher(folder / "bundle")):
        launcher = _unpack(args, chosen, folder)
        note.write_text(origin, encoding="utf-8")
    elif origin and origin != (first := note.read_text(encoding="utf-8")):
        raise UsageError(
            f"{args.out} keeps the toolchain that it began with ({first or 'the default'}); "
            "repeat those options, or name another folder"
        )
    return launcher


def _unpack(args: argparse.Namespace, chosen: list[str], folder: Path) -> Path:
    """Puts the bundle, packed now if none was given, where the tasks will run it."""
    folder.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=folder) as scratch:
        bundle, unpacked = args.bundle or Path(scratch, "bundle.tar"), Path(scratch, "bundle")
        if not args.bundle:
            cells = [f"{program.NAME}/*"] if args.hunt else args.patterns
            pack = [sys.executable, places.ROOT / "hipsweep", "pack", *cells, *chosen]
            pack += ["--level", args.level, "--out", bundle]
            if subprocess.run(pack, stdout=subprocess.DEVNULL).returncode:
                raise UsageError("nothing was submitted, since the bundle could not be packed")
        unpacked.mkdir()
        tar = ["tar", "--extract", "--no-same-owner", "--file", str(bundle.resolve())]
        done = subprocess.run(tar, cwd=unpacked, capture_output=True, text=True)
        launcher = _launcher(unpacked)
        if done.returncode or not launcher:
            said = done.stderr.partition("\n")[0] or "it holds no launcher"
            raise UsageError(f"{bundle} is not a bundle ({said}); make one with `hipsweep pack`")
        return unpacked.rename(folder / "bundle") / launcher.relative_to(unpacked)
