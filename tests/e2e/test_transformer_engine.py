"""Stand-ins for TransformerEngine through its recipe, with the real builtin, JAX and Flax."""

import json
import os
import sys
import zipfile

import pytest

from spack_jax import ROOT
from spack_jax.host import tools
from spack_jax.host.interpreter import Interpreter
from spack_jax.spack_driver import externals
from spack_jax.spack_driver.site_settings import general_libraries
from spack_repo.jax_rocm.toolkit.discovery import open_toolkit
from support import (
    PYTHON,
    environment,
    index,
    layouts,
    mock_transformer_engine,
    mpi,
    real,
    run,
    spack_jax,
    spacks,
)

pytestmark = pytest.mark.slow

PACKAGE = "py-transformer-engine-rocm"
_OTHERS = [*general_libraries(), "importlib-metadata", "pydantic"]
_OTHERS += ["pip", "pybind11", "setuptools", "wheel"]
_USE = """
import json, jax, transformer_engine as te, transformer_engine.jax
print(json.dumps([jax.jit(te.jax.twice)(jax.numpy.arange(3.0)).tolist(), te.BUILT["variables"]]))
"""


@pytest.fixture(scope="module")
def rocms(folder):
    for jax, rocm in (("0.11.0.post1", "7.14.0"), ("0.11.1", "10.1.0")):
        real.mock(folder / rocm, rocm, real.releases(jax, rocm))
        layouts.write(folder / rocm, {"bin/hipcc": ""})
    return folder


@pytest.fixture(scope="module")
def project(folder, rocms):
    if PYTHON != "3.12":
        pytest.skip("AMD's core is for Python 3.12")
    with index.files(folder / "amd") as url:
        yield mock_transformer_engine.project(folder, rocms / "7.14.0", url)


def venv():
    for_jax = ["numpy", "scipy", "ml-dtypes", "opt-einsum", *tools.WHEEL_TOOLS.values()]
    return real.venv(*for_jax, *_OTHERS, "cmake<4", "ninja")


def spack_on(rocm, project, folder):
    packages = {
        **externals.of_python(Interpreter.at(str(venv() / "bin/python")), others=_OTHERS),
        **externals.of_rocm([open_toolkit("rocm", [str(rocm)])]),
    }
    for name, prefix in (("cmake", venv()), ("ninja", venv()), ("git", "/usr")):
        version = run(f"{prefix}/bin/{name}", "--version").stdout.split("\n")[0].split()[-1]
        packages[name] = spacks.external(f"{name}@{'.'.join(version.split('.')[:3])}", prefix)
    ours = [path.parent.name.replace("_", "-") for path in ROOT.glob("packages/*/package.py")]
    spack = spacks.Spack(
        folder,
        packages,
        stub=False,
        project=project,
        fence=[*ours, "compiler-wrapper", "gcc-runtime", "glibc"],
        compiler=True,
        # For the stand-in's submodules; and a stray variable that must not reach the build.
        GIT_ALLOW_PROTOCOL="file",
        NVTE_RELEASE_BUILD=1,
    )
    mpi.use_local_wrapper(spack)
    return spack


def fetch_wheels(spack, env):
    spack("-e", env, "concretize")
    for node in json.loads((env / "spack.lock").read_text())["concrete_specs"].values():
        if "external" not in node:
            real.fetch_package(node["name"], node["version"], majors=(7, 10))


def install(spack, words):
    """Returns what the build was told, once the extension has computed in a jit."""
    spec = f"jax-venv libraries=transformer-engine-rocm ^{PACKAGE} {words}"
    env = spack.environment(f"env-{len(os.listdir(spack.folder))}", f"{PACKAGE} {words}", spec)
    fetch_wheels(spack, env)
    spack("-e", env, "install")
    python = spack.prefix("jax-venv", "-e", env) / "bin/python"
    script = f"""
        JAX_PLATFORMS=cpu {python} -Bc '{_USE}'
        PATH={python.parent} {sys.executable} {ROOT}/scripts/spack-jax doctor
        echo "attention ${{NVTE_FUSED_ATTN_CK-on}} ${{NVTE_FUSED_ATTN_AOTRITON-on}}"
    """
    computed, *said = spack.loaded("jax-venv", script, "-e", env).stdout.splitlines()
    doubled, variables = json.loads(computed)
    assert doubled == [0, 2, 4]
    assert any(line.startswith("passed   transformer") and "all 2 load" in line for line in said)
    return spack.prefix(PACKAGE, "-e", env), variables, said[-1]


def receipts(prefix):
    found = (
        json.loads(path.read_text()) for path in real.site_of(prefix).glob("*/spack-jax.json")
    )
    return {receipt["name"]: receipt for receipt in found}


def test_amds_core_with_the_extension_compiled_here(rocms, project, tmp_path):
    spack = spack_on(rocms / "7.14.0", project, tmp_path)
    prefix, _, attention = install(spack, "amdgpu_target=gfx942,gfx950")
    core, extension = (receipts(prefix)[f"transformer_engine_{n}"] for n in ("rocm7", "rocm_jax"))
    assert core["version"] == extension["version"] == "2.17.0+rocm7.14.0.50a84ad"
    assert str(rocms / "7.14.0/lib") in core["rpath"]
    assert attention == "attention on on"
    spack("test", "run", PACKAGE)

    refusal = spack("install", PACKAGE, "amdgpu_target=gfx90a", ok=False).stderr
    assert "has kernels for gfx942 and gfx950 only (MI300 and MI350), not for gfx90a" in refusal


def test_from_source(rocms, project, tmp_path):
    spack = spack_on(rocms / "10.1.0", project, tmp_path)
    prefix, variables, attention = install(spack, "amdgpu_target=gfx942,gfx950")
    assert receipts(prefix)["transformer_engine"]["version"] == "2.18.0.dev0"
    assert variables["NVTE_ROCM_ARCH"] == "gfx942;gfx950"
    assert attention == "attention on 0"
    assert not {"NVTE_CK_JIT", "NVTE_CMAKE_EXTRA_ARGS", "NVTE_FUSED_ATTN_CK"} & set(variables)

    ready = f"attention=ck,aotriton aotriton={tmp_path} aiter={tmp_path}"
    _, variables, attention = install(spack, f"amdgpu_target=gfx942 {ready}")
    assert variables["AITER_MHA_PATH"] == variables["NVTE_AOTRITON_PATH"] == str(tmp_path)
    assert variables["NVTE_CK_JIT"] == "0"
    assert attention == "attention on on"


def test_the_pipelines_script_builds_a_wheel_to_promote(rocms, project, tmp_path):
    spack, aiter = spack_on(rocms / "10.1.0", project, tmp_path), "https://example.org/aiter"
    (tmp_path / "cp312-cp312").symlink_to(venv())
    env = environment(
        **spack.variables,
        SPACK_ROOT=spack.as_root(),
        SPACK_JAX_HOME=tmp_path / "home",
        ROCM_PATH=rocms / "10.1.0",
        MANYLINUX_PYTHONS=tmp_path,
        ARTIFACT="transformer-engine-rocm",
        JAX_VERSION="0.11.1",
        PYTHON="3.12",
        GPU_TARGETS="gfx942,gfx950",
        LOCAL_VERSION="rocm10.1.0",
        AITER_URL=aiter,
    )
    fetch_wheels(spack, spack.environment("solved", f"{PACKAGE}@2.18"))
    run(ROOT / ".github/scripts/build.sh", env=env, cwd=project)
    spack_jax("promote", project / "wheelhouse", "--to", tmp_path / "index")
    (wheel,) = tmp_path.glob("index/*/transformer_engine-2.18.0.dev0+rocm10.1.0-cp312-*.whl")
    built = json.loads(zipfile.Path(wheel, "transformer_engine/built.json").read_text())
    assert built["variables"]["NVTE_AITER_PREBUILT_BASE_URL"] == aiter
