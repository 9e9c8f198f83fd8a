"""Two ranks, which RCCL takes for two nodes. Each is shown one GPU, as by a centre's wrapper."""

import json
import re
import signal
from pathlib import Path

import pytest

from support import SCRIPTS, modules, net_plugin, ranks, run, spacks

OWN_GPU = {number: {"ROCR_VISIBLE_DEVICES": number} for number in (0, 1)}
DOCTOR = ("spack-jax", "doctor", "--require-gpu", "--json", "--size=1M")


def launch(install, *commands, variables=OWN_GPU, **changes):
    commands = commands if len(commands) == 2 else commands * 2
    return ranks.Launch(commands, install.environment(2, **changes), variables)


def report(launched, status):
    first, second = launched.wait()
    assert first.returncode == status, first.text + second.text
    assert second.returncode in (status, -signal.SIGKILL)
    assert not second.text
    return json.loads(first.stdout)


def failures(result):
    found = (each for each in result["findings"] if each["status"] == "failed")
    return {(*each["ranks"], each["check"]): each["message"] for each in found}


def test_a_data_parallel_step_gives_what_one_process_gets(stack):
    def result(done):
        assert done.returncode == 0, done.text[-4000:]
        return json.loads(re.search(r"(?m)^result (.*)", done.stdout)[1])

    command = stack.command("python", Path(__file__).with_name("data_parallel.py"))
    alone = result(run(*command, env=stack.environment(1, ROCR_VISIBLE_DEVICES=0)))
    assert alone["losses"][-1] < alone["losses"][0]
    for done in launch(stack, command, NCCL_DEBUG="INFO").wait():
        together = result(done)
        assert together["devices"] == ["gpu", "gpu"]
        assert "via NET/Socket" in done.stdout
        for name in ("losses", "weights"):
            assert together[name] == pytest.approx(alone[name], rel=1e-4, abs=1e-5)


@pytest.mark.parametrize("masks", ["ROCR", "HIP", "CUDA", "ROCR CUDA", "ROCR HIP"])
def test_ranks_of_one_node_that_are_each_shown_one_gpu(install, masks):
    """Slurm's --gpus-per-task sets ROCR's and CUDA's alike."""
    code = "import jax; jax.distributed.initialize(); print(jax.local_devices()[0].platform,"
    code += " jax.device_count(), jax.numpy.arange(4).sum())"
    variables = {
        n: {"SLURM_LOCALID": n, **{f"{mask}_VISIBLE_DEVICES": n for mask in masks.split()}}
        for n in (0, 1)
    }
    for done in launch(install, install.command("python", "-c", code), variables=variables).wait():
        assert done.stdout.endswith("gpu 2 6\n"), done.text


def test_the_doctor_passes_and_names_the_network(install):
    result = report(launch(install, install.command(*DOCTOR)), 0)
    passed = {each["check"] for each in result["findings"] if each["status"] == "passed"}
    assert {"same", "own gpu", "all-reduce", "all-gather", "convolution"} <= passed
    assert (result["ranks"], result["network"], result["nodes_at_fault"]) == (2, "Socket", [])
    assert result["bus_bandwidth"] > 0


def test_a_rank_whose_rocm_is_gone(emulated, install):
    hiding = ["unshare", "-rm", "sh", "-ec", 'mount -t tmpfs none "$ROCM_PATH/.."; exec "$@"', "-"]
    command = install.command(*DOCTOR)
    result = report(launch(install, command, [*hiding, *command]), 1)
    assert result["nodes_at_fault"] == ["node1"]
    assert "is gone" in failures(result)[1, "rocm"]


@pytest.mark.parametrize(
    "victim, name, said",
    [
        ("doctor", "SIGKILL", "died"),
        ("probe", "SIGKILL", "Killed"),
        ("probe", "SIGSTOP", "hangs"),
    ],
)
def test_a_rank_that_dies_or_hangs(install, victim, name, said):
    launched = launch(install, install.command(*DOCTOR, "--timeout=75"))
    probe = launched.child(1, "together.probe")
    launched.send(probe if victim == "probe" else launched.processes[1].pid, name)
    result = report(launched, 1)
    assert result["nodes_at_fault"] == ["node1"]
    (((rank, _), message),) = failures(result).items()
    assert rank == 1
    assert said in message


def test_two_ranks_on_one_gpu(install):
    same = dict.fromkeys((0, 1), {"SLURMD_NODENAME": "node0", "ROCR_VISIBLE_DEVICES": 0})
    result = report(launch(install, install.command(*DOCTOR), variables=same), 1)
    assert "share the GPU" in failures(result)[0, 1, "own gpu"]


@pytest.mark.parametrize("route", ["module", "folder"])
def test_rccl_loads_the_network_plugin(emulated, install, tmp_path, route):
    library, env = net_plugin.build(tmp_path / "ofi"), install.environment(2)
    if route == "folder":
        options = ["--net-plugin", tmp_path / "ofi", "--dir", tmp_path / "jax"]
        run(SCRIPTS / "spack-jax", "install", install.spec, *options, env=env)
        setup = f"source {tmp_path}/jax/activate"
    else:
        spacks.require()
        external = {
            "aws-ofi-nccl": spacks.external("aws-ofi-nccl@1.18.0+rocm~cuda", library.parents[1])
        }
        setup = modules.of_folder(
            install.folder,
            tmp_path / "module",
            lambda *arguments: run(SCRIPTS / "spack", *arguments, env=env),
            "jax-venv+libfabric",
            external,
        )
    code = "import jax, jax.numpy as jnp; jax.distributed.initialize(); print(jax.pmap("
    code += (
        "lambda x: jax.lax.psum(x, 'i'), axis_name='i')(jnp.ones(1)).addressable_data(0).sum())"
    )
    script = f'{setup}\necho "[${{LD_LIBRARY_PATH-}}]"; exec python -c "$0"'
    for done in launch(install, ["bash", "-ec", script, code], NCCL_DEBUG="INFO").wait():
        assert done.stdout.startswith("[]\n"), done.text
        assert f"NET/Plugin: Loaded net plugin {net_plugin.NAME}" in done.stdout
        assert "2.0" in done.stdout.splitlines()
