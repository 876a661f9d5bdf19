"""`submit` against a real slurmctld and slurmd: shards from a bundle, a requeue and the merge."""

import re
import subprocess
from pathlib import Path

import pytest

from cli import slurm
from tests.run.cluster import running_cluster
from tests.run.samples import refusal, timeless

CELLS = ["arith/__hadd/half.half/x1", "convert/__half2int_r?/half/x1"]


@pytest.fixture(scope="module")
def cluster():
    with running_cluster() as running:
        yield running


@pytest.fixture(scope="module")
def bundle(cluster, hipsweep, tmp_path_factory):
    path = tmp_path_factory.mktemp("bundle") / "emu.tar.xz"
    done = hipsweep("pack", *CELLS, "--target", "emu", "--out", path)
    assert done.returncode == 0, done.stderr
    return path


def test_four_shards_with_one_killed_midway_merge_to_the_unsharded_run(
    cluster, bundle, hipsweep, tmp_path
):
    chosen, folder = [*CELLS, "--level", "full"], tmp_path / "the user's $folder"
    hipsweep("run", *chosen, "--target", "emu", "--out", tmp_path / "whole.jsonl")
    options = ["--bundle", bundle, "--shards", "4", "--sbatch=--comment='two words' --time 30"]
    done = hipsweep("submit", *chosen, *options, "--out", folder, env=cluster.env)
    assert done.returncode == 0, done.stderr
    array, merge = re.findall(r"Job (\d+)", done.stdout)
    assert "Comment=two words" in cluster.ask("scontrol", "show", "job", merge)

    cluster.wait_for(lambda: any(folder.glob("shard-2.jsonl.parts/*")))
    cluster.ask("scontrol", "requeue", f"{array}_2")
    cluster.wait_for(cluster.idle)
    assert "interrupted" in (folder / "shard-2.log").read_text()
    assert timeless(folder / slurm.MERGED) == timeless(tmp_path / "whole.jsonl")
    assert (folder / "report" / "index.html").exists()


def test_a_lost_shard_is_refused_by_name_and_submitted_again(cluster, bundle, hipsweep, tmp_path):
    def submit(*more):
        options = ["--bundle", bundle, "--shards", "2", "--out", tmp_path, "--wait", *more]
        return hipsweep("submit", CELLS[0], "convert/__half2int_rz", *options, env=cluster.env)

    assert "partition" in refusal(submit("--sbatch=--partition=none"))
    done = submit("--resume", "--sbatch=--array=1", "--merge-sbatch=--array=0")
    assert done.returncode == 2 and "shard-2.jsonl" in done.stdout
    assert "is not empty" in refusal(submit())
    assert "holds another run" in refusal(submit("--resume", "--seed", "2"))
    other = ["--target", "host", "--shards", "2", "--out", tmp_path, "--resume"]
    assert "keeps the toolchain" in refusal(hipsweep("submit", CELLS[0], *other, env=cluster.env))
    done = submit("--resume")
    assert done.returncode == 0 and "2 cells: 2 pass" in done.stdout


def test_users_text_stays_text_in_a_script(tmp_path):
    (tmp_path / "echo it.py").write_text("import sys; print(sys.argv[3])")
    pattern = "*'; touch made $(touch made)\n#SBATCH \"`x`"
    script = slurm.shard_script(Path("echo it.py"), 1, [pattern])
    assert subprocess.check_output(["sh", "-c", script], cwd=tmp_path, text=True) == f"{pattern}\n"
    assert not (tmp_path / "made").exists()
