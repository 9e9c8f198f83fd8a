"""The doctor on several ranks, with upstream's JAX for the CPU. tests/gpu has the exchanges."""

import json
import os
import shutil
import socket
import sys

import pytest

from support import SCRIPTS, environment, ranks, real, run

DOCTOR = [sys.executable, SCRIPTS / "spack-jax", "doctor"]


def with_jax(version="0.10.2"):
    path = f"{real.numpy_venv()}/bin:{os.environ['PATH']}"
    return {"PATH": path, "PYTHONPATH": ":".join(map(str, real.without_gpu(version)))}


def launch(count, *options, **more):
    return ranks.Launch([[*DOCTOR, *options]] * count, environment(**with_jax()), **more)


@pytest.mark.skipif(not shutil.which("mpirun.openmpi"), reason="Open MPI is not installed")
def test_under_mpirun_there_is_one_report():
    start = "mpirun.openmpi -n 2 --oversubscribe --allow-run-as-root --mca oob_tcp_if_include lo"
    done = run(*start.split(), *DOCTOR, env=environment(**with_jax()))
    assert done.stdout.count("passed   versions") == 1
    assert "all ranks have the same JAX" in done.stdout
    assert done.stdout.endswith("The check of 2 ranks passed\n")


@pytest.mark.slow
def test_a_rank_with_another_jax():
    first, *others = launch(3, variables={1: with_jax("0.12.1")}).wait()
    assert [done.returncode for done in (first, *others)] == [1, 1, 1]
    assert not "".join(done.text for done in others) + first.stderr
    assert "failed   same         rank 1 on node1:\n" in first.stdout
    assert "but rank 0 has jax 0.10.2" in first.stdout
    assert first.stdout.endswith("at fault: node1\n")


@pytest.mark.parametrize("victim, speaker", [(1, 0), (0, 1)])
def test_a_rank_that_is_killed(victim, speaker):
    launched = launch(2, "--json")
    for number in (0, 1):
        launched.child(number, "--own-gpu")
    launched.processes[victim].kill()
    done = launched.wait()[speaker]
    assert (done.returncode, done.stderr) == (1, "")
    (failed,) = (
        each for each in json.loads(done.stdout)["findings"] if each["status"] == "failed"
    )
    assert failed["ranks"] == [victim]


def test_a_rank_that_never_comes_and_a_stranger_who_does():
    launched = launch(1, "--json", "--timeout=5", total=2)
    launched.child(0, "--own-gpu")
    variables = open(f"/proc/{launched.processes[0].pid}/environ").read().split("\0")  # noqa: SIM115
    (address,) = (each for each in variables if each.startswith("JAX_COORDINATOR_ADDRESS="))
    for junk in (b"GET / HTTP/1.0\r\n", b"[]\n", b'{"launch": "8 0", "rank": 1, "node": "x"}\n'):
        with socket.create_connection(("127.0.0.1", int(address.rpartition(":")[2]))) as stranger:
            stranger.sendall(junk)
    (done,) = launched.wait()
    result = json.loads(done.stdout)
    assert (done.returncode, done.stderr, result["nodes_at_fault"]) == (1, "", ["node1"])
    assert result["findings"][-1]["message"] == "had not joined after 5 seconds"
