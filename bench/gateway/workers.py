"""Scores a run on three hosts, loses both workers in the middle, and compares it with one host's results.

The hosts are network namespaces, so run it as root: unshare --net python3 bench/gateway/workers.py
There is no network in there, so all-MiniLM-L6-v2 has to be in the cache of models.
"""

import os
import subprocess
from contextlib import ExitStack

from hosts import Host, shell, use_private_network, wait_until
from rig import PROGRAMS, scripted_provider

USERS = 200


def start_worker(cleanup: ExitStack, number: int, certificates: str) -> subprocess.Popen[bytes]:
    """It keeps trying to join until its cable is in."""
    joining = ["--join", f"10.77.{number}.1:7642", "--certificates", certificates, "--evaluators", "1"]
    worker = subprocess.Popen(["unshare", "--net", PROGRAMS / "understudyd", *joining])
    cleanup.callback(worker.kill)
    wait_until(lambda: os.readlink(f"/proc/{worker.pid}/ns/net") != os.readlink("/proc/self/ns/net"))
    shell(f"ip link add cable{number} type veth peer name wire netns {worker.pid}")
    for prefix, link, host in (("", f"cable{number}", 1), (f"nsenter -t {worker.pid} -n ", "wire", 2)):
        shell(f"{prefix}ip address add 10.77.{number}.{host}/24 dev {link}")
        shell(f"{prefix}ip link set {link} up")
    return worker


def main(cleanup: ExitStack) -> None:
    use_private_network()
    provider = cleanup.enter_context(scripted_provider())
    config = (
        f"[providers.lab]\nbase_url = '{provider.base_url}'\nca_file = '{provider.ca_file}'\n"
        "api_key_env = 'LAB_KEY'\nfree = true\n"
    )
    os.environ["LAB_KEY"] = provider.key
    alone = Host(cleanup, USERS, config)
    alone.ask("run", "--out", "out")

    head = Host(cleanup, USERS, config + "[cluster]\nlisten = '0.0.0.0:7642'\n")
    certificates = head.ask("cluster", "init")["worker"]
    head.ask("daemon", "start")
    killed, _ = (start_worker(cleanup, number, certificates) for number in (1, 2))

    wait_until(lambda: len(head.texts_by_worker()) == 2)
    run = head.ask("run", "--detach")["id"]
    wait_until(lambda: min(head.texts_by_worker().values()) >= 20)
    print("Texts that the workers had scored:", head.texts_by_worker())
    killed.kill()
    shell("ip link set cable2 down")
    assert head.ask("status", run)["state"] == "running"
    head.ask("watch", run)
    head.ask("export", run, "--out", "out")
    assert not head.texts_by_worker()
    assert head.results() == alone.results()
    print(f"All {len(alone.results().splitlines())} rows are equal.")

    shell("ip link set cable2 up")
    wait_until(lambda: len(head.texts_by_worker()) == 1)
    print("The worker that was cut off has joined again.")


if __name__ == "__main__":
    with ExitStack() as stack:
        main(stack)
