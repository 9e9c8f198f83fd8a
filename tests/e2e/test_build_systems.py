"""JAX's recipes by each build system, under the real builtin's hip, bazel, python and cuda.

JAX's source and Bazel are stand-ins. Other files here install upstream's wheels.
"""

import ast
import importlib.metadata
import json
import re
from pathlib import Path

import pytest

from spack_jax import REPOSITORY, ROOT
from spack_jax.spack_driver import pinned
from spack_jax.spack_driver.settings import yaml_text
from spack_repo.jax_rocm.common.projects import parse_name
from support import HERE, PYTHON, layouts, libraries, mock_rocm, real, run, spacks, tiny, trees

pytestmark = pytest.mark.skipif(
    PYTHON not in ("3.12", "3.13"), reason="the trees need Python 3.12 or 3.13"
)

RECIPES = sorted(path.name.replace("_", "-") for path in ROOT.glob("packages/py_jax*"))
RECIPES.remove("py-jaxtyping")
FOR_AMD = "build_system=bazel amdgpu_target=gfx90a"
FOR_NVIDIA = "build_system=bazel cuda_arch=90"
#: Each builds two of the recipes.
SOURCE_BUILDS = {
    "py-jax@0.11.0 build_system=bazel ^py-jaxlib build_system=bazel": ["jax", "jaxlib"],
    f"py-jax-rocm-plugin@0.11.0 {FOR_AMD} ^hip@10.0.0": ["jax_rocm10_plugin", "jax_rocm10_pjrt"],
    f"py-jax-cuda-plugin@0.11.0 {FOR_NVIDIA}": ["jax_cuda12_plugin", "jax_cuda12_pjrt"],
}


def pip_and_setuptools():
    venv = real.venv("setuptools", "wheel")
    found = importlib.metadata.distributions(path=[str(real.site_of(venv))])
    below = [{"id": "spack-jax-python", "deptypes": ["build", "run"]}]
    return {
        f"py-{each.name}": spacks.external(
            f"py-{each.name}@{each.version}", venv, dependencies=below
        )
        for each in found
        if each.name in ("pip", "setuptools", "wheel")
    }


@pytest.fixture(scope="module")
def spack(folder):
    """ROCm 6 has one prefix for each component, and the others a vendor's single one."""
    spacks.require()
    packages = {**spacks.python(built_venv=True), **pip_and_setuptools(), **spacks.clang()}
    packages.update(trees.bazel(folder / "bazel"))
    packages["xxd-standalone"] = spacks.external("xxd-standalone@8.2.1201", folder / "bazel")
    for version in ("6.4.3", "7.2.0", "10.0.0"):
        prefixes = mock_rocm.build(folder / version, version, split=version == "6.4.3")
        spacks.add(packages, spacks.rocm(prefixes, version))
    for spec, prefix in layouts.nvidia(folder / "nvidia").items():
        packages[spec.partition("@")[0]] = spacks.external(spec, prefix)

    wheels = folder / "wheels"
    tiny.plugin(wheels, "0.11.0+site1", "cuda12", needs=())
    tiny.pjrt(wheels, "0.11.0+site1", "cuda12", needs=())
    project = trees.project(folder / "project")
    libraries.add(project, wheels)  # writes the table, with those two in it
    return spacks.Spack(
        folder,
        packages,
        stub=False,
        project=project,
        fence=[*RECIPES, "jax-venv", "python-venv"],
        compiler=True,
        SPACK_JAX_RELEASES=wheels / "releases.json",
    )


def installed(spack, spec):
    """Install a spec, and return the site-packages folder of its root."""
    output = spack("install", spec).stdout
    return real.site_of(re.findall(r"^\[\+\].* (/\S+/store/\S+)", output, re.MULTILINE)[-1])


def receipt(site):
    (path,) = site.glob("*.dist-info/spack-jax.json")
    return json.loads(path.read_text())


def test_every_recipe_is_among_the_source_builds():
    wheels = [wheel for some in SOURCE_BUILDS.values() for wheel in some]
    assert sorted(parse_name(wheel).package for wheel in wheels) == RECIPES


@pytest.fixture(scope="module")
def built(spack):
    """In one run, since a solve takes longer than all the builds."""
    spack("install", *SOURCE_BUILDS, "jax-venv")


@pytest.mark.slow
@pytest.mark.parametrize("wheels", SOURCE_BUILDS.values(), ids=["cpu", "rocm", "cuda"])
def test_from_source(spack, built, wheels):
    for wheel in wheels:
        (path,) = spack.folder.glob(f"store/*/*/lib/*/*/{wheel}-0.11.0.dist-info")
        assert receipt(path.parent)["name"] == wheel
        root, *_ = json.loads((path.parents[3] / ".spack/spec.json").read_text())["spec"]["nodes"]
        assert root["parameters"]["build_system"] == "bazel"
        is_guarded = any(path.parent.glob(f"jax_plugins/guard_of_{wheel}*"))
        assert is_guarded == bool(parse_name(wheel).gpu)


@pytest.mark.slow
def test_jax_venv_on_a_python_venv_that_spack_has_made(spack, built):
    python = spack.prefix("jax-venv") / "bin/python"
    assert run(python, "-c", "import jax; print(jax.__version__)").stdout == "0.11.0\n"
    assert spack.folder / "store" in spack.prefix("python-venv").parents


@pytest.mark.parametrize(
    "version, rocm", [("0.4.34", "6.4.3"), ("0.8.2", "7.2.0"), ("0.10.2", "7.2.0")]
)
@pytest.mark.slow
def test_the_other_ways_in_which_xla_reads_hips_variables(spack, version, rocm):
    found = receipt(installed(spack, f"py-jax-rocm-pjrt@={version} {FOR_AMD} ^hip@{rocm}"))
    assert found["rocm"]["version"] == rocm
    assert found["loaded"]


@pytest.mark.slow
def test_the_plugin_alone_on_upstreams_pjrt(spack, tmp_path):
    """The stand-in build.py hands over upstream's plugin, so that JAX can import it."""
    wanted = real.releases("0.10.2", "7.2.0")
    (plugin,) = real.wheelhouse(tmp_path / "wheels", wanted).glob("*plugin*")
    prefixes = real.mock(tmp_path / "rocm", "7.2.1", wanted)
    layouts.write(
        tmp_path, {"packages.yaml": yaml_text({"packages": spacks.rocm(prefixes, "7.2.1")})}
    )
    spec = f"py-jax@0.10.2+rocm amdgpu_target=gfx90a ^hip@7.2.1 ^py-jax-rocm-plugin {FOR_AMD}"
    spec += " ^py-jax-rocm-pjrt build_system=wheel"
    kept = {"STAND_IN_WHEEL": plugin, "SPACK_JAX_WHEELHOUSE": tmp_path / "kept"}
    spack("-C", tmp_path, "install", spec, **kept)
    (log,) = tmp_path.glob("kept/logs/*")
    assert "--wheels=jax-rocm-plugin" in log.read_text()

    def loaded(command):
        return spack.loaded(spec, command, "-C", tmp_path).stdout

    result = json.loads(loaded(f"python {HERE}/probe.py").splitlines()[-1])
    real.assert_on_mock_gpu(result, "0.10.2", "7.2.1", tmp_path / "rocm")
    assert loaded(real.IS_GUARDED)
    report = json.loads(loaded(f"python {ROOT}/scripts/spack-jax doctor --json"))
    passed = {each["check"] for each in report["findings"] if each["status"] == "passed"}
    assert passed >= {"versions", "libraries", "kernels"}

    # That the wheel is installed is no reason to take it.
    both = f"py-jax-rocm-plugin@=0.10.2 {FOR_AMD} ^hip@7.2.1"
    shown = spack("-C", tmp_path, "spec", "--reuse-deps", both).stdout
    assert re.search(r"\^py-jax-rocm-pjrt.* build_system=bazel", shown)


@pytest.mark.slow
def test_cuda_wheels(spack):
    found = receipt(installed(spack, "py-jax-cuda-plugin@=0.11.0-site1"))
    assert found["version"] == "0.11.0+site1"
    assert found["loaded"]
    assert str(spack.folder / "nvidia/cuda/extras/CUPTI/lib64") in found["rpath"]


@pytest.mark.slow
def test_a_library_that_is_only_data(spack):
    spack("install", "--test=root", "py-space-saver")
    code = "import jax, quick, space.saver, space.store; print(jax.__version__)"
    assert spack.loaded("py-space-saver", f"python -c '{code}'").stdout == "0.99.0\n"
    assert receipt(real.site_of(spack.prefix("py-quick")))["loaded"] == ["quick/_core.abi3.so"]


@pytest.mark.slow
def test_jax_from_its_source_archive(spack):
    real.fetch_source_archive("jax", "0.11.0")
    site = installed(spack, "py-jax@0.11.0 build_system=python_pip ^py-jaxlib build_system=bazel")
    assert (site / "jax-0.11.0.dist-info").is_dir()
    assert (site / "jax/numpy").is_dir()


@pytest.mark.slow
def test_bazel_8_must_be_an_external(spack):
    spec = f"py-jax-rocm-pjrt@=0.12.1 {FOR_AMD} xla=/src/xla"
    refusal = " ".join(spack("spec", spec, ok=False).stderr.split())
    assert "builds with Bazel 8.7.0 or a later 8.x" in refusal

    trees.bazel(spack.folder / "bazel", ["8.7.0"])
    spack("external", "find", "bazel", PATH=f"{spack.folder}/bazel/8.7.0/bin:/usr/bin:/bin")
    plan = json.loads((installed(spack, spec) / "built_pjrt.json").read_text())
    assert (plan["version"], plan["xla"]) == ("0.12.1", "/src/xla")


def global_names(path):
    """What a module binds at its top, but for `from spack.package import *`."""
    for node in ast.parse(path.read_text()).body:
        if isinstance(node, (ast.Import, ast.ImportFrom)):
            if getattr(node, "module", "") != "spack.package":
                yield from ((name.asname or name.name).split(".")[0] for name in node.names)
        elif isinstance(node, ast.Assign):
            yield from (target.id for target in node.targets)
        elif isinstance(node, (ast.FunctionDef, ast.ClassDef)):
            yield node.name


def test_no_name_of_ours_is_one_that_spack_or_builtin_assigns():
    """They assign it in the module of a dependent's class, and of each of its base classes."""
    spacks.require()
    sources = [
        *pinned.builtin_repository().rglob("*.py"),
        pinned.checkout(pinned.SPACK) / "lib/spack/spack/build_environment.py",
    ]
    pattern = r"""\bmodule\.(\w+) = |setattr\(\s*module, ["'](\w+)"""
    texts = (text for text in map(Path.read_text, sources) if "module" in text)
    assigned = {"".join(groups) for text in texts for groups in re.findall(pattern, text)}
    assert {"bazel", "python", "python_purelib", "make_jobs"} <= assigned
    bases = list(REPOSITORY.glob("build_systems/[a-z]*.py"))
    assert bases
    for path in [*bases, *ROOT.glob("packages/*/package.py")]:
        assert not assigned.intersection(global_names(path)), path
