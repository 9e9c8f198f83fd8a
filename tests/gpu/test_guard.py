"""Each row of the guard's table, with a real ROCm behind it."""

import json
import shutil
import socket
import subprocess
from pathlib import Path

from support import real, run

DEVICES = "import jax; print(jax.devices()[0].platform)"


def job(install, gpus=1, **variables):
    command = install.command("python", "-c", DEVICES)
    return run(*command, env=install.environment(gpus, **variables), ok=None)


def test_on_the_gpu_it_says_nothing(install):
    done = job(install, SLURM_JOB_ID=7, SLURM_JOB_GPUS=0)
    assert done.stdout == "gpu\n"
    assert "JAX" not in done.stderr
    assert "warning: " not in done.stderr


def test_a_gpu_that_does_not_come_up(install):
    done = job(install, ROCR_VISIBLE_DEVICES=99)
    assert done.returncode == 1
    assert "cure: check ROCR_VISIBLE_DEVICES=99" in done.stderr
    assert "JAX_PLATFORMS" not in done.stderr


def test_mixed_releases(install):
    newer = ":".join(str(real.unpacked(name, "0.12.1")) for name in ("jax", "jaxlib"))
    done = job(install, PYTHONPATH=newer)
    assert done.returncode == 1
    assert "does not go with jaxlib 0.12.1" in done.stderr


def test_the_pjrts_library_deleted(install, tmp_path):
    """In a copy, since other tests use the store."""
    receipts = json.loads((install.folder / "spack-jax.json").read_text())["receipts"]
    (site,) = (Path(path).parents[1] for path in receipts if "_pjrt-" in path)
    for part in (*site.glob("*_pjrt-*.dist-info"), site / "jax_plugins"):
        shutil.copytree(part, tmp_path / part.name, ignore=shutil.ignore_patterns("*.so"))
    done = job(install, PYTHONPATH=tmp_path)
    assert done.returncode == 1
    assert f"has lost its library {tmp_path}" in done.stderr


def test_no_gpu(emulated, install):
    done = job(install, 0)
    assert done.stdout == "cpu\n"
    assert len(done.stderr.splitlines()) == 1
    done = job(install, 0, SLURM_JOB_GPUS="0,1")
    assert done.returncode == 1
    assert "shows no AMD GPU" in done.stderr


def test_a_job_that_was_given_none(install):
    done = job(install, FLUX_JOB_ID="f1", ROCR_VISIBLE_DEVICES=-1)
    assert done.stdout == "cpu\n"
    assert len(done.stderr.splitlines()) == 1


def test_the_user_asks_for_the_cpu(install):
    done = job(install, JAX_PLATFORMS="cpu", SLURM_JOB_GPUS=0)
    assert (done.stdout, done.stderr) == ("cpu\n", "")


def test_two_ranks_of_jax_distributed_get_a_gpu_each(install):
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    code = f"""if True:
        import jax, sys
        rank, address = int(sys.argv[1]), "127.0.0.1:{port}"
        jax.distributed.initialize(address, 2, rank, [rank], coordinator_bind_address=address)
        print(jax.default_backend(), jax.device_count(), jax.local_device_count())"""
    options = {"env": install.environment(2), "stdout": subprocess.PIPE, "text": True}
    ranks = [subprocess.Popen(install.command("python", "-c", code, n), **options) for n in "01"]
    outputs = [rank.communicate(timeout=600)[0] for rank in ranks]
    assert [output.splitlines()[-1] for output in outputs] == ["gpu 2 1"] * 2
