"""Runs the Slurm recipes of docs/scaling.md, kills a worker and a model server, and compares the results.

It starts a Slurm of one node in namespaces of its own, so run it as root:
    unshare --net --uts --pid --fork --mount-proc python3 bench/gateway/slurm.py MODEL.gguf
There is no network in there, so all-MiniLM-L6-v2 has to be in the cache of models.
"""

import argparse
import json
import os
import re
import secrets
import shutil
import socket
import subprocess
import tempfile
from contextlib import ExitStack
from http.client import HTTPConnection
from pathlib import Path
from urllib.parse import urlsplit

from hosts import Host, shell, use_private_network, wait_until
from rig import PROGRAMS, ROOT

USERS = 16
# One sentence from each user, after one earlier review.
SETTINGS = [
    "reviews.methods=baseline",
    "reviews.history=1",
    "max_tokens=100",
    "stop=['.', '!']",
    "temperature=0",
]
RUN = ["run", *(word for setting in SETTINGS for word in ("--set", setting))]

# Four jobs of one CPU each fit on the node, however many it really has.
SLURM_CONF = """
ClusterName=check
SlurmctldHost=localhost
SlurmUser=root
AuthInfo=socket={folder}/munge.socket
StateSaveLocation={folder}/state
SlurmdSpoolDir={folder}/spool
SlurmctldPidFile={folder}/slurmctld.pid
SlurmdPidFile={folder}/slurmd.pid
SlurmdParameters=config_overrides
ProctrackType=proctrack/linuxproc
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU
NodeName=localhost CPUs=4
PartitionName=all Nodes=ALL Default=YES
"""


def output(*command: str) -> str:
    return subprocess.check_output(command, text=True).strip()


def start_slurm(cleanup: ExitStack, folder: Path) -> None:
    socket.sethostname("localhost")
    # Slurm resolves no name on a machine whose only address is 127.0.0.1.
    shell("ip address add 127.0.0.2/8 dev lo")
    (folder / "slurm.conf").write_text(SLURM_CONF.format(folder=folder))
    # The plugin for the second version needs systemd, even though no job is put in a control group.
    (folder / "cgroup.conf").write_text("CgroupPlugin=cgroup/v1\n")
    os.environ["SLURM_CONF"] = str(folder / "slurm.conf")
    shell("mungekey --keyfile munge.key")
    munge = [f"--{kind}-file={folder}/munge.{kind}" for kind in ("key", "pid", "seed")]

    def start(*command: str) -> None:
        with (folder / f"{command[0]}.log").open("w") as log:
            daemon = cleanup.enter_context(subprocess.Popen(command, stdout=log, stderr=log))
        cleanup.callback(daemon.terminate)

    start("munged", "--foreground", "--force", f"--socket={folder}/munge.socket", *munge)
    wait_until((folder / "munge.socket").exists)
    start("slurmctld", "-D")
    start("slurmd", "-D")
    wait_until(lambda: output("sinfo", "--noheader", "--format=%t") == "idle")
    cleanup.callback(wait_until, lambda: not output("squeue", "--noheader"))
    cleanup.callback(shell, "scancel --me")


def submit(recipe: str, argument: str) -> str:
    """Starts two jobs from the manual's script of that name, and gives their array's id."""
    script = re.search(f"```sh\n(#!/bin/sh\n# {recipe} .*?)```", (ROOT / "docs/scaling.md").read_text(), re.S)
    assert script, f"docs/scaling.md has no {recipe}"
    Path(recipe).write_text(script[1])
    return output("sbatch", "--parsable", "--array=1-2", "--cpus-per-task=1", recipe, argument)


def kill(job: str) -> None:
    shell(f"scancel --batch --signal=KILL {job}")
    wait_until(lambda: "ExitCode=0:9" in output("scontrol", "show", "job", job))


def is_healthy(base_url: str) -> bool:
    connection = HTTPConnection(urlsplit(base_url).netloc)
    try:
        connection.request("GET", "/health")
        return connection.getresponse().status == 200
    except ConnectionError:
        return False
    finally:
        connection.close()


def pool_addresses() -> list[str]:
    logs = [Path(f"server-{task}.log") for task in (1, 2)]
    wait_until(lambda: all(log.exists() and log.read_text() for log in logs))
    addresses = [log.read_text().splitlines()[0] for log in logs]
    wait_until(lambda: all(map(is_healthy, addresses)))
    return addresses


def failed_attempts(host: Host) -> int:
    counts = re.findall(r"^understudy_call_errors_total.* (\d+)$", host.output("daemon", "metrics"), re.M)
    return sum(map(int, counts))


def job_of_busiest_worker(host: Host) -> str:
    texts = host.texts_by_worker()
    name = max(texts, key=lambda worker: texts[worker])
    assert texts[name] > 0
    job = re.search(r"JobId=(\d+)", output("scontrol", "pidinfo", name.split("/")[1]))
    assert job
    return job[1]


def main(cleanup: ExitStack, weights: Path) -> None:
    assert os.getpid() == 1, "This renames the host, so run it under unshare --net --uts --pid --fork."
    use_private_network()
    folder = Path(cleanup.enter_context(tempfile.TemporaryDirectory()))
    os.chdir(folder)
    os.environ["PATH"] = f"{PROGRAMS}:{os.environ['PATH']}"
    start_slurm(cleanup, folder)

    Path("pool.key").write_text(secrets.token_hex())
    servers = submit("server.sbatch", str(weights))
    config = (
        f"[providers.lab]\nbase_url = {json.dumps(pool_addresses())}\n"
        f"api_key_file = '{folder}/pool.key'\nfree = true\n"
    )
    undisturbed = Host(cleanup, USERS, config)
    undisturbed.ask(*RUN, "--out", "out")
    assert failed_attempts(undisturbed) == 0

    head = Host(cleanup, USERS, config + "[cluster]\nlisten = 'localhost:7642'\n")
    shutil.copytree(head.ask("cluster", "init")["worker"], "worker")
    head.ask("daemon", "start")
    submit("worker.sbatch", "localhost:7642")
    wait_until(lambda: len(head.texts_by_worker()) == 2)
    run = head.ask(*RUN, "--detach")["id"]
    wait_until(lambda: head.ask("status", run)["units"]["done"] >= USERS // 4)
    kill(f"{servers}_1")
    kill(job_of_busiest_worker(head))
    at_kill, scored_at_kill = head.ask("status", run), head.texts_by_worker()
    assert at_kill["state"] == "running", at_kill
    print(f"A server and a worker were killed with {at_kill['units']['done']} of {USERS} units done.")

    head.ask("watch", run)
    head.ask("export", run, "--out", "out")
    ((survivor, scored),) = head.texts_by_worker().items()
    assert scored > scored_at_kill[survivor] and failed_attempts(head) > 0
    print(f"{failed_attempts(head)} attempts failed. The other worker scored {scored} texts.")
    assert head.results() == undisturbed.results()
    print(f"All {len(head.results().splitlines())} rows are equal.")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("weights", type=Path, help="a small chat model, as a GGUF file")
    with ExitStack() as stack:
        main(stack, parser.parse_args().weights.resolve())
