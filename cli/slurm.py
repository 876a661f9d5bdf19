"""The two Slurm jobs of a sharded run: an array of shards, and a merge that waits for it.

Slurm does the scheduling. Each shard always resumes, so a requeued task loses seconds.
"""

import shlex
import subprocess
from collections.abc import Sequence
from pathlib import Path

from common.errors import UsageError

MERGED = "merged.jsonl"
MERGE_LOG = "merge.log"


def shard_script(launcher: Path, shards: int, run_arguments: Sequence[str]) -> str:
    """Like the merge's script, it runs in the job's folder and holds users' text only quoted."""
    task = "${SLURM_ARRAY_TASK_ID}"
    command = shlex.join(["python3", str(launcher), "run", "--resume", *run_arguments])
    return f'#!/bin/sh\nexec {command} --shard "{task}/{shards}" --out "shard-{task}.jsonl"\n'


def merge_script(launcher: Path, shards: int, *, strict: bool) -> str:
    hipsweep = shlex.join(["python3", str(launcher)])
    options = f"--out {MERGED} --force" + (" --strict" if strict else "")
    return (
        "#!/bin/sh\n"
        f"{hipsweep} merge $(seq -f shard-%g.jsonl {shards}) {options}\n"
        "status=$?\n"
        f'[ "$status" -gt 1 ] || {hipsweep} report {MERGED} --out report || exit\n'
        'exit "$status"\n'
    )


def submit_shards(script: Path, shards: int, options: Sequence[str]) -> str:
    """Gives the array's job id. The user's options come later, so they win."""
    ours = ["--job-name=hipsweep", f"--array=1-{shards}", "--requeue", "--output=shard-%a.log"]
    return _sbatch(script, [*ours, "--open-mode=append", *options])[0]


def submit_merge(
    script: Path, array: str, options: Sequence[str], *, wait: bool
) -> tuple[str, int]:
    """Gives the job's id, and with `wait` its exit status.

    It runs however the shards end: one with a new finding exits 1, and one that was lost is
    then refused by name, where `afterok` would leave the merge waiting for ever.
    """
    ours = ["--job-name=hipsweep-merge", f"--output={MERGE_LOG}", f"--dependency=afterany:{array}"]
    return _sbatch(script, [*options, *ours, *(["--wait"] if wait else [])])


def _sbatch(script: Path, options: Sequence[str]) -> tuple[str, int]:
    command = ["sbatch", "--parsable", *options, f"--chdir={script.parent}", str(script)]
    done = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, text=True)
    # A site's plugins may print before the line with the id, which is `ID` or `ID;CLUSTER`.
    job = done.stdout.strip().rpartition("\n")[2].partition(";")[0]
    if not job.isdigit():
        said = "; ".join(done.stderr.strip().splitlines()) or "it printed no job id"
        raise UsageError(f"{script.name} was not submitted: {said}")
    return job, done.returncode
