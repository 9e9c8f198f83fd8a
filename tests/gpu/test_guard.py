"""Each row of the guard's table, with a real ROCm behind it."""

import json
import shutil
from pathlib import Path

import pytest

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


@pytest.mark.parametrize(
    "settings",
    [
        "JAX_PLATFORMS=cuda,cpu XLA_PYTHON_CLIENT_ALLOCATOR=cuda_async CUDA_VISIBLE_DEVICES=0,1",
        "JAX_PLATFORMS=gpu XLA_FLAGS=--xla_gpu_cuda_data_dir=/usr/local/cuda",
        "JAX_PLATFORM_NAME=cuda",
        "PBS_JOBID=7 CUDA_VISIBLE_DEVICES=",
    ],
)
def test_the_settings_of_a_script_for_nvidia_and_of_pbs(install, settings):
    done = job(install, **dict(word.split("=", 1) for word in settings.split()))
    assert done.stdout == "gpu\n", done.text


def test_miopen_keeps_its_database_out_of_the_home(install, tmp_path):
    code = "import jax, numpy; x = numpy.ones((1, 4, 8, 8), 'float32')"
    code += "; print(numpy.array(jax.lax.conv(x, x[..., :3, :3], (1, 1), 'VALID')).max())"
    home, node = tmp_path / "home", tmp_path / "node"
    for each in (home, node):
        each.mkdir()
    env = install.environment(1, SLURM_JOB_ID=7, HOME=home, TMPDIR=node)
    env = {
        name: value for name, value in env.items() if not name.endswith(("DB_PATH", "CACHE_DIR"))
    }
    assert run(*install.command("python", "-c", code), env=env).stdout.endswith("36.0\n")
    assert list(node.glob("miopen-*/*"))
    assert not list(home.rglob("miopen"))
