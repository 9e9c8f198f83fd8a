"""Stands in for TransformerEngine's setup.py, and for that of its JAX extension alone.

It refuses what the real ones are known to, and notes the variables that it was given.
"""

import importlib.metadata
import json
import os
import re
import subprocess
from pathlib import Path

import jax
import setuptools
from pybind11.setup_helpers import Pybind11Extension

env, is_whole = os.environ, Path("core.c").exists()
rocm = Path(env["ROCM_PATH"])

assert (env["NVTE_FRAMEWORK"], env["NVTE_USE_ROCM"]) == ("jax", "1")
assert "NVTE_RELEASE_BUILD" not in env
assert (rocm / "bin/hipcc").exists()
assert set(re.split("[,;]", env["NVTE_ROCM_ARCH"])) <= {"gfx942", "gfx950"}
names = (each.metadata["Name"] for each in importlib.metadata.distributions())
assert any(re.fullmatch(r"jax.rocm\d+.plugin", name) for name in names), "no plugin"

if is_whole:
    assert env["NVTE_SKIP_SUBMODULE_CHECKS_DURING_BUILD"] == "1", "it would run git"
    assert Path("3rdparty/hipify_torch/README").exists(), "no submodules"
    has_hipkittens = "-DUSE_HIPKITTENS_GEMM=OFF" not in env.get("NVTE_CMAKE_EXTRA_ARGS", "")
    assert "gfx950" in env["NVTE_ROCM_ARCH"] or not has_hipkittens, "HipKittens does not link"
    core = ["core.c", "-o", "transformer_engine/libtransformer_engine.so"]
    hip = next(rocm.glob("lib/libamdhip64.so*"))
    subprocess.run([env["CC"], "-shared", "-fPIC", *core, hip], check=True)
    seen = {name: value for name, value in env.items() if re.match("NVTE|AITER|AOTRITON", name)}
    built = {"rocm": (rocm / ".info/version").read_text(), "variables": seen}
    Path("transformer_engine/built.json").write_text(json.dumps(built))

extension = Pybind11Extension(
    f"transformer_engine.{'' if is_whole else 'wheel_lib.'}transformer_engine_jax",
    ["extension.cpp"],
    include_dirs=[jax.ffi.include_dir()],
    extra_compile_args=["-O0", "-g0", "-w"],
    cxx_std=17,
)
version = Path("build_tools/VERSION.txt").read_text().strip()
setuptools.setup(
    name="transformer_engine" if is_whole else "transformer_engine_rocm_jax",
    version=version if env.get("NVTE_NO_LOCAL_VERSION") == "1" else f"{version}+abc1234",
    packages=["transformer_engine"] if is_whole else [],
    package_data={"transformer_engine": ["*.so", "*.json"]},
    ext_modules=[extension],
)
