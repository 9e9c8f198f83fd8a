"""Whole source installs, against a stand-in tree and a stand-in Bazel."""

import json
import re
from pathlib import Path

import pytest

from spack_repo.jax_rocm.toolkit.llvm import find_llvm
from support import PYTHON, layouts, mock_rocm, real, spacks, tiny, trees
from support.in_process import spack_jax

pytestmark = pytest.mark.skipif(
    PYTHON not in ("3.11", "3.12", "3.13"), reason="the trees need Python 3.11 to 3.13"
)

GPUS = "build_system=bazel amdgpu_target=gfx90a,gfx942"
STRAY = {
    "OS": "ubuntu",
    "ROCM_VERSION": "6",
    "ROCM_DISTRO_URL": "elsewhere",
    "JAXCI_XLA_GIT_DIR": "/xla",
}


@pytest.fixture(scope="module")
def spack(folder):
    """ROCm 6 and 10 have one prefix each, and ROCm 7 one for each component."""
    packages = {**spacks.python(), **trees.bazel(folder / "bazel")}
    for version in ("6.4.3", "7.2.0", "10.0.0"):
        prefixes = mock_rocm.build(folder / version, version, split=version == "7.2.0")
        spacks.add(packages, spacks.rocm(prefixes, version))
    packages["llvm"] = spacks.clang()["llvm"]
    return spacks.Spack(folder, packages, project=trees.project(folder / "project"))


def record(prefix, kind):
    return json.loads((real.site_of(prefix) / f"built_{kind}.json").read_text())


@pytest.mark.parametrize(
    "version, rocm, number",
    [
        ("0.4.35", "6.4.3", 60),
        ("0.4.36", "6.4.3", 60),  # needs a git checkout
        ("0.7.2", "6.4.3", 60),  # leaves its wheels in Bazel's folder
        ("0.8.2", "7.2.0", 7),
        ("0.10.1", "7.2.0", 7),
        ("0.10.0", "10.0.0", 10),
    ],
)
@pytest.mark.slow
def test_each_era(spack, version, rocm, number):
    spec = f"py-jax-rocm-plugin@={version} {GPUS} ^hip@{rocm}"
    spack("install", "-j3", spec, **STRAY)
    lines = spack("find", "--deps", "--format", "{name} {prefix}", spec).stdout.splitlines()
    prefixes = dict(line.strip().split(" ", 1) for line in lines if line.strip())
    for kind in ("plugin", "pjrt"):
        site = real.site_of(prefixes[f"py-jax-rocm-{kind}"])
        receipt = json.loads(
            (site / f"jax_rocm{number}_{kind}-{version}.dist-info/spack-jax.json").read_text()
        )
        assert receipt["loaded"]
        assert receipt["targets"] == ["gfx90a", "gfx942"]
        assert all(path.startswith(str(spack.folder / rocm)) for path in receipt["resolved"])
        plan = record(prefixes[f"py-jax-rocm-{kind}"], kind)
        assert (plan["targets"], plan["xla"]) == ("gfx90a,gfx942", None)
        assert (plan["rocm_path"] == str(spack.folder / rocm)) == (rocm != "7.2.0")
        assert "--jobs=3" in plan["options"]
        (root,) = (
            option for option in plan["startup"] if option.startswith("--output_user_root=")
        )
        assert f"={spack.folder}/stage/" in root
        assert re.search(f"{root}.* shutdown", (spack.folder / "bazel/calls").read_text())
    plugin = real.site_of(prefixes["py-jax-rocm-plugin"])
    assert (plugin / "jax_rocm7_plugin/_solver.py").exists() == (number == 10)


@pytest.mark.slow
def test_jax_and_jaxlib_too_with_a_wheelhouse(spack, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    # An earlier wheel is not joined by one that differs only in the glibc of its tag.
    newer = tiny.LINUX.replace("2_27", "2_34")
    tiny.wheel(tmp_path, "jaxlib", "0.10.1", f"{tiny.CP}-{tiny.CP}-{newer}")
    spec = f"py-jax@0.10.1+rocm {GPUS} ^py-jaxlib build_system=bazel ^hip@10.0.0"
    spack("install", "--test=root", spec, SPACK_JAX_WHEELHOUSE=".")
    kept = sorted("-".join(path.name.split("-")[:2]) for path in tmp_path.glob("*.whl"))
    assert kept == [
        f"{name}-0.10.1" for name in ("jax", "jax_rocm10_pjrt", "jax_rocm10_plugin", "jaxlib")
    ]
    spack_jax("promote", tmp_path, "--to", tmp_path / "index")  # the stand-in's own are unfit
    assert len([log for log in tmp_path.glob("logs/*.log") if "build.py" in log.read_text()]) == 4
    assert "No broken requirements" in spack.loaded("py-jax@0.10.1", "python -m pip check").stdout


@pytest.mark.parametrize(
    "fault, cause",
    [
        ("misname", "cut --rocm_version to the first character"),
        ("nothing", "made no jax_rocm10_pjrt wheel"),
        ("exit", "the linker ran out of memory"),
        ("bazel", r"\| ERROR: Compiling a.cc failed\n.*\| a.cc:1:1: error: no type 'half'"),
    ],
)
def test_a_failed_build_names_the_cause_and_the_log(spack, tmp_path, fault, cause):
    (spack.folder / "bazel/calls").write_text("")
    spec = f"py-jax-rocm-pjrt@=0.9.2 {GPUS} ^hip@10.0.0"
    done = spack("install", spec, ok=None, STAND_IN_FAULT=fault, SPACK_JAX_WHEELHOUSE=tmp_path)
    assert done.returncode
    assert re.search(cause, done.text)
    assert "build/build.py" in Path(re.search(r"the log is (\S+)", done.text)[1]).read_text()
    assert "shutdown" in (spack.folder / "bazel/calls").read_text()
    assert [path.suffix for path in tmp_path.rglob("*.*")] == [".log"]
    assert not list(spack.folder.glob("store/*/py-jax-rocm-pjrt-0.9.2-*"))


def test_a_caches_password_is_in_no_log(spack, tmp_path):
    cache = {"SPACK_JAX_BAZEL_REMOTE_CACHE": "https://ada:hunter2@cache.example.org"}
    spec = f"py-jax-rocm-pjrt@=0.9.2 {GPUS} ^hip@10.0.0"
    done = spack(
        "install", spec, ok=None, STAND_IN_FAULT="bazel", SPACK_JAX_WHEELHOUSE=tmp_path, **cache
    )
    (log,) = tmp_path.glob("logs/*.log")
    assert "--remote_cache=https://****@cache.example.org" in log.read_text()
    assert "hunter2" not in log.read_text() + done.text


def test_pips_rocm_builds_against_its_devel_folder(spack, tmp_path):
    devel = layouts.pip_with_devel(tmp_path / "site-packages", "7.14.0")
    scope = tmp_path / "scope"
    layouts.write(scope, {"packages.yaml": spack_jax("externals", devel.parent).stdout})
    spec = f"py-jax-rocm-pjrt@=0.10.0 {GPUS} ^hip@7.14.0"
    spack("-C", scope, "install", spec)
    plan = record(spack.prefix(spec), "pjrt")
    assert (plan["rocm_path"], plan["clang"]) == (str(devel), f"{devel}/lib/llvm/bin/clang")


def test_llvm_at_any_of_its_three_prefixes(spack):
    top = spack.folder / "10.0.0"
    found = {find_llvm(str(top / inside)) for inside in ("", "llvm", "lib/llvm")}
    assert found == {(f"{top}/lib/llvm", f"{top}/amdgcn/bitcode")}
