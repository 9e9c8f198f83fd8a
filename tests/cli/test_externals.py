"""`spack-jax externals` on a real Python, and on a real part of ROCm."""

import platform
import sys

import packaging
import yaml

from support import layouts
from support.in_process import spack_jax


def externals(*arguments, **options):
    done = spack_jax("externals", *arguments, **options)
    packages = yaml.safe_load(done.stdout)["packages"]
    found = {e["spec"]: e["prefix"] for package in packages.values() for e in package["externals"]}
    return found, done.stderr


def test_python_and_its_packages(rocm7):
    found, notes = externals(rocm7, "--python", sys.executable)
    assert found[f"python@{platform.python_version()}"] == sys.base_prefix
    assert found[f"py-packaging@{packaging.__version__}"] == sys.prefix
    assert (
        "not a working Python"
        in spack_jax("externals", rocm7, "--python", "/bin/false", ok=False).stderr
    )


def test_wheels_only_needs_a_python_that_has_everything(rocm7):
    assert "with --python" in spack_jax("externals", rocm7, "--wheels-only", ok=False).stderr
    done = spack_jax("externals", rocm7, "--wheels-only", "--python", sys.executable, ok=False)
    assert "-m pip install" in done.stderr
    assert "scipy" in done.stderr
    assert not done.stdout


def test_conda_forges_rocm_core():
    prefix = layouts.conda_rocm_core()
    (record,) = prefix.glob("conda-meta/rocm-core-*.json")
    found, notes = externals(prefix)
    assert found[f"rocm-core@{record.name.split('-')[2]}"] == str(prefix)
    assert not any(spec.startswith("hip@") for spec in found)
    assert "no libamdhip64" in notes
