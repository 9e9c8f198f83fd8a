"""Upstream's wheels with `--engine venv`, and what `install` and `doctor --all` say of them."""

import json
from dataclasses import dataclass
from pathlib import Path

import pytest

from support import environment, nodes, real, run, spack_jax, tiny
from support.small_site import new_home


@dataclass
class Site:
    top: Path

    def run(self, *arguments, **options):
        return spack_jax(*arguments, env=environment(SPACK_JAX_HOME=self.top / "home"), **options)

    def install(self, **options):
        places = ["--rocm", self.top / "rocm", "--dir", self.top / "env"]
        return self.run("install", "py-jax@0.10.2", "--engine=venv", *places, **options)


@pytest.fixture(scope="module")
def site(folder):
    """JAX 0.10.2 on ROCm 7.12, which has a known fault."""
    real.mock(folder / "rocm", "7.12.0", real.releases("0.10.2", "7.12.0"))
    new_home(folder / "home")
    site = Site(folder)
    site.first = site.install()
    return site


def test_it_runs(site):
    assert site.first.stdout.endswith("(arange(4.0)) = 14.0 on cpu\n")


def test_a_job_gets_the_cure_for_a_known_fault(site):
    code = "import jax, os; jax.devices(); print(os.getenv('AMD_COMGR_NAMESPACE'), flush=True)"
    python, env = site.top / "env/venv/bin/python", environment(**nodes.variables("amd"))
    assert run(python, "-c", f"{code}; os._exit(0)", env=env).stdout == "1\n"


def test_a_library_that_has_become_junk(site):
    with nodes.replaced(site.top / "rocm/lib/libamdhip64.so.7", b"junk" * 99):
        said = site.install(ok=False).stderr
    assert "libamdhip64.so.7: invalid ELF header" in said
    assert "library loads" not in said


def test_doctor_all(site):
    (report,) = json.loads(site.run("doctor", "--all", "--json").stdout)["installs"]
    assert report["name"] == str(site.top / "env")
    assert report["ok"]
    with nodes.removed(site.top / "rocm"):
        said = site.run("doctor", "--all", ok=False).stdout
    assert f"{site.top}/rocm is gone" in said
    assert said.endswith(f"1 failed\n  {site.top}/env\n")
    with nodes.removed(site.top / "env/venv"):
        assert "its Python" in site.run("doctor", "--all", ok=False).stdout
    with nodes.removed(site.top / "env"):
        assert "it is gone" in site.run("doctor", "--all").stdout


def test_doctor_all_with_nothing_to_check(tmp_path):
    assert "found no JAX" in Site(tmp_path).run("doctor", "--all", ok=False).stderr


@pytest.mark.slow
def test_a_hipfft_that_cannot_find_rocfft(site, tmp_path):
    rocm, venv = tmp_path / "rocm", tmp_path / "env/venv"
    real.mock(rocm, "7.2.0", real.releases("0.9.2.post1", "7.2.0"))
    (rocm / "lib/libhipfft.so.0").write_bytes(tiny.library(("librocfft.so.0",), rpath=""))
    places = ["--rocm", rocm, "--dir", venv.parent]
    said = site.run("install", "py-jax@0.9.2", "--engine=venv", *places).stderr
    fault = "opens libhipfft.so.0, which cannot find librocfft.so.0"
    assert said.count(fault) == 1
    found = nodes.doctor(python=venv / "bin/python")
    assert found["status"] == 1
    assert fault in found["failed opened"]
    # Its cure works.
    assert f"put {rocm}/lib on each job's LD_LIBRARY_PATH" in found["failed opened"]
    assert nodes.doctor(python=venv / "bin/python", LD_LIBRARY_PATH=rocm / "lib")["status"] == 0
    # An admin whose own shell has that cure is still told.
    env = environment(SPACK_JAX_HOME=site.top / "home", LD_LIBRARY_PATH=rocm / "lib")
    assert fault in spack_jax("install", "py-jax@0.9.2", *places, env=env).stderr
