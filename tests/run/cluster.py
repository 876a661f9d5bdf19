"""A one-node Slurm cluster of Debian's real daemons, on loopback and with its own munge key."""

import os
import shutil
import socket
import subprocess
import tempfile
from contextlib import ExitStack, contextmanager
from pathlib import Path

import pytest

from tests.run.samples import wait_for

CONFIGURATION = """\
ClusterName=test
SlurmctldHost=localhost(127.0.0.1)
SlurmctldPort={controller_port}
SlurmdPort={node_port}
CommunicationParameters=NoCtldInAddrAny,NoInAddrAny
AuthInfo=socket={folder}/munge.socket,cred_expire=5
SlurmUser=root
StateSaveLocation={folder}/state
SlurmdSpoolDir={folder}/spool
SlurmctldPidFile={folder}/slurmctld.pid
SlurmdPidFile={folder}/slurmd.pid
MailProg=/bin/true
ProctrackType=proctrack/linuxproc
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU
SlurmdParameters=config_overrides
SchedulerParameters=batch_sched_delay=0,sched_interval=1
NodeName=localhost NodeAddr=127.0.0.1 CPUs=4
PartitionName=test Nodes=localhost Default=YES
"""


class Cluster:
    def __init__(self, folder):
        self.env = {"SLURM_CONF": str(folder / "slurm.conf")}
        self.daemons = []

    def ask(self, *command):
        done = subprocess.run(command, env=os.environ | self.env, capture_output=True, text=True)
        return done.stdout.strip()

    def wait_for(self, condition):
        wait_for(condition, *self.daemons)

    def idle(self):
        return not self.ask("squeue", "--noheader")


@contextmanager
def running_cluster():
    programs = {
        name: shutil.which(name, path=f"{os.environ['PATH']}:/usr/sbin")
        or pytest.skip(f"no {name}: needs slurmctld, slurmd, slurm-client and munge")
        for name in ("munged", "slurmctld", "slurmd", "sbatch")
    }
    if os.geteuid() != 0:
        pytest.skip("slurmd needs root")
    on_loopback = _loopback_prefix()
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="slurm-")))
        folder.chmod(0o755)
        (folder / "munge.key").touch(0o600)
        (folder / "munge.key").write_bytes(os.urandom(128))
        with (
            socket.create_server(("127.0.0.1", 0)) as a,
            socket.create_server(("127.0.0.1", 0)) as b,
        ):
            ports = {"controller_port": a.getsockname()[1], "node_port": b.getsockname()[1]}
        (folder / "slurm.conf").write_text(CONFIGURATION.format(folder=folder, **ports))
        cluster = Cluster(folder)

        def start(name, *options):
            command = [*on_loopback, programs[name], *options]
            daemon = stack.enter_context(subprocess.Popen(command, env=os.environ | cluster.env))
            stack.callback(daemon.terminate)
            cluster.daemons.append(daemon)

        own_files = [f"--{kind}-file={folder}/munge.{kind}" for kind in ("key", "pid", "seed")]
        start("munged", "--foreground", f"--socket={folder}/munge.socket", *own_files)
        cluster.wait_for((folder / "munge.socket").exists)
        start("slurmctld", "-D")
        start("slurmd", "-D", "-N", "localhost")
        cluster.wait_for(lambda: cluster.ask("sinfo", "--noheader", "--format=%T") == "idle")
        try:
            yield cluster
        finally:
            cluster.ask("scancel", "--partition=test")
            cluster.wait_for(cluster.idle)


def _loopback_prefix():
    """Slurm listens where the host's name points, so elsewhere the daemons get another name."""
    hosts = (line.split() for line in Path("/etc/hosts").read_text().splitlines())
    if {words[0] for words in hosts if socket.gethostname() in words[1:]} == {"127.0.0.1"}:
        return []
    prefix = ["unshare", "--uts", "sh", "-c", 'hostname localhost && exec "$@"', "sh"]
    if subprocess.run([*prefix, "true"], capture_output=True).returncode != 0:
        pytest.skip("to keep Slurm on loopback, the host's name must be 127.0.0.1 in /etc/hosts")
    return prefix
