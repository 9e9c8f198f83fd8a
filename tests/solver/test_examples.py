"""What the example environments do on a site's own settings."""

import re
import shutil

import pytest
import yaml

from spack_jax import ROOT
from spack_jax.spack_driver import pinned
from spack_repo.jax_rocm.common.ranges import within
from spack_repo.jax_rocm.rules.needs import needed_packages
from spack_repo.jax_rocm.table.loading import load_table
from spack_repo.jax_rocm.toolkit import components
from support import PYTHON, layouts, mock_rocm, net_plugin, spacks, tiny
from support.in_process import spack_jax

EXAMPLES = {
    path.parent.name: yaml.safe_load(path.read_text())["spack"]
    for path in sorted(ROOT.glob("environments/*/spack.yaml"))
}


def copy(spack, name):
    return shutil.copytree(ROOT / "environments" / name, spack.folder / name)


@pytest.mark.parametrize("name", ["gitlab", "modules"])
def test_no_example_lets_spack_build_a_part_that_its_wheels_need(name):
    """`spack-jax env` sees to that for the others."""
    allowed = EXAMPLES[name]["specs"][0].partition("jax@")[2].partition("+")[0] or ":"
    needed = {
        package
        for release in load_table().releases
        if release.project.gpu == "rocm" and within(release.version, allowed)
        for package in needed_packages(release)
    }
    rules = EXAMPLES[name]["packages"]
    fenced = {package for package in rules if rules[package].get("buildable") is False}
    assert "hip" in fenced
    assert needed & set(components.ROCM) <= fenced


@pytest.fixture(scope="module")
def modules(folder):
    """Each Tcl module's text, on a ROCm that has a prefix for each component.

    Three builds differ in their GPU, one runs ROCm's linker, and one is a network plugin.
    """
    for version in ("0.99.0", "0.8.99"):
        wheels = tiny.release(folder / "wheels", version, local="+rocm7.2.0")
    spack_jax("release", "add", "--wheelhouse", wheels)
    rocm = spacks.rocm(mock_rocm.build(folder / "rocm", "7.2.0", split=True), "7.2.0")
    packages = {**spacks.python(), **rocm}
    spack = spacks.Spack(
        folder, packages, own_stub=True, SPACK_JAX_RELEASES=wheels / "releases.json"
    )
    # Builtin's own recipe, as an external, and so without its dependencies.
    recipe = "packages/aws_ofi_nccl/package.py"
    code = re.sub(r"    depends_on\(.*\n", "", (pinned.builtin_repository() / recipe).read_text())
    layouts.write(folder / "stub/spack_repo/builtin", {recipe: code})
    net_plugin.build(folder / "ofi")
    spack.settings["packages"]["aws-ofi-nccl"] = spacks.external(
        "aws-ofi-nccl@1.18.0+rocm~cuda", folder / "ofi"
    )
    spack.write_settings()
    env = copy(spack, "modules")
    (first,) = EXAMPLES["modules"]["specs"]
    others = [f"{first} amdgpu_target=gfx90a", "jax-venv ^py-jax@0.8.99+rocm"]
    spack("-e", env, "add", *others, "aws-ofi-nccl+rocm~cuda")
    spack("-e", env, "add", "jax-venv+libfabric ^py-jax@0.99.0 amdgpu_target=gfx942")
    spack("-e", env, "install")
    spack("-e", env, "module", "tcl", "refresh", "-y")
    top = env / "modules/tcl"
    return {str(path.relative_to(top)): path.read_text() for path in top.glob("*/[!.]*")}


@pytest.mark.slow
def test_each_build_gets_a_module(modules):
    names = [name.rpartition("-")[0] for name in modules if name.startswith("jax/0.99")]
    assert names == [f"jax/0.99.0-rocm7.2.0-py{PYTHON}"] * 3


@pytest.mark.slow
def test_only_a_jax_that_runs_rocms_linker_is_told_where_its_bitcode_is(modules, folder):
    (name,) = (name for name, text in modules.items() if "HIP_DEVICE_LIB_PATH" in text)
    assert name.startswith("jax/0.8.99-")
    bitcode = folder / "rocm/llvm-amdgpu/amdgcn/bitcode"
    assert re.search(rf"setenv HIP_DEVICE_LIB_PATH \W*{bitcode}", modules[name])


@pytest.mark.slow
def test_a_module_names_rccls_plugin_and_has_only_the_guard_on_pythonpath(modules, folder):
    (text,) = (text for text in modules.values() if "NCCL_NET_PLUGIN" in text)
    assert re.search(rf"setenv NCCL_NET_PLUGIN \W*{folder}/ofi/lib/librccl-net.so", text)
    assert "LD_LIBRARY_PATH" not in text
    assert "NCCL_NET " not in text
    (entry,) = re.findall("PYTHONPATH (.*)", text)
    assert "/share/spack-jax/guard.zip" in entry


@pytest.mark.slow
def test_the_plugins_own_module_leads_to_it_too(modules, folder):
    (text,) = (text for name, text in modules.items() if name.startswith("aws-ofi-nccl/"))
    assert re.search(rf"append-path.* LD_LIBRARY_PATH \W*{folder}/ofi/lib", text)
