"""What builtin may gain: in the recipes that ours hide, and in ROCm."""

import pytest

from spack_repo.jax_rocm.table.loading import load_table
from support import layouts, spacks

_RECIPE = """\
from spack_repo.builtin.build_systems.python import PythonPackage

from spack.package import *


class {name}(PythonPackage):
    \"\"\"A stand-in.\"\"\"

    pypi = "a/a-1.tar.gz"
    version("{version}", sha256="0" * 64, preferred=True)
    {body}
"""

_VARIANTS = """variant("notebook", default=True, description="Notebooks")
    variant("style", default="plain", values=("plain", "fancy"), when="@0.1:", description="Look")
    depends_on("py-tqdm", when="+notebook", type=("build", "run"))
    depends_on("py-cython", type="build")
    conflicts("style=fancy", when="~notebook")
    patch("fix.patch", when="+notebook")"""

_PATCH = "--- a/setup.py\n+++ b/setup.py\n@@ -1 +1 @@\n-broken\n+fixed\n"

_USER = """variant("extras", default=False, description="More")
    depends_on("py-treescope+notebook style=plain")
    depends_on("py-jax~notebook")
    depends_on("py-jaxlib+notebook", when="+extras")
    depends_on("py-mpi4jax style=fancy", when="+extras")"""


def add(repository, package, version, body):
    name = "".join(map(str.capitalize, package.split("-")))
    text = _RECIPE.format(name=name, version=version, body=body)
    folder = repository / "packages" / package.replace("-", "_")
    layouts.write(folder, {"package.py": text, "fix.patch": _PATCH})


@pytest.fixture(scope="module")
def spack(folder):
    with spacks.Spack(folder, own_stub=True) as spack:
        repository = folder / "stub/spack_repo/builtin"
        for package in ("py-treescope", "py-flax", "py-jax", "py-jaxlib", "py-mpi4jax"):
            add(repository, package, "99.0", _VARIANTS)
        add(repository, "py-optax", load_table().libraries()["optax"][-1].version, _VARIANTS)
        add(repository, "py-user", "1.0", _USER)
        with (repository / "packages/hip/package.py").open("a") as hip:
            hip.write('    depends_on("hsa-rocr-dev")\n')
        spack.settings["packages"]["hip"] = {
            "externals": [{"spec": "hip@10.1.0", "prefix": str(folder)}]
        }
        spack.write_settings()
        yield spack


def test_a_new_variant_dependency_patch_and_version_leave_the_wheels_as_they_are(spack):
    graph = spack.solve("jax-venv libraries=flax ^py-jax+rocm ^hip@7.2.0 ^python@3.12")
    assert (graph["py-flax"]["version"], graph["py-jax"]["version"]) == ("0.12.8", "0.10.2")
    assert not {"py-tqdm", "py-cython", "py-pip"} & set(graph)


def test_builtins_new_version_can_be_asked_for(spack):
    graph = spack.solve("py-treescope@99.0+notebook style=fancy")
    assert {"py-tqdm", "py-cython"} <= set(graph["py-treescope"]["dependencies"])


@pytest.mark.parametrize("flag, text", [("+notebook", "fixed\n"), ("~notebook", "broken\n")])
def test_it_gets_builtins_patches(spack, tmp_path, flag, text):
    layouts.write(tmp_path, {"setup.py": "broken\n"})
    spack.ask("patch", f"py-treescope@99.0{flag}", str(tmp_path))
    assert (tmp_path / "setup.py").read_text() == text


def test_a_dependent_gets_a_wheel_with_what_the_new_variant_brings(spack):
    treescope = spack.solve("py-user")["py-treescope"]
    assert treescope["variants"]["build_system"] == "wheel"
    assert "py-tqdm" in treescope["dependencies"]
    assert "py-cython" not in treescope["dependencies"]


def test_jaxlib_does_not_claim_a_variant_that_it_cannot_build(spack):
    assert "only builtin's recipe can build this variant" in spack.refusal("py-jaxlib+notebook")


def test_the_list_of_our_own_variants_is_true(spack):
    listed = spack.ask("own_variants")
    for package, variants in spack.ask("variants").items():
        own = set(variants) - {"build_system", "notebook", "style"}
        if package not in ("jax-venv", "py-transformer-engine-rocm"):
            assert own == set(listed.get(package, "").split()), package


@pytest.mark.parametrize("rocm, has_sysdeps", [("7.14.0", False), ("10.1.0", True)])
def test_only_amds_own_rocm_has_therocks_system_libraries(spack, rocm, has_sysdeps):
    graph = spack.solve(f"py-jax@:0.12.0+rocm ^hip@{rocm} ^python@3.12")
    assert graph["hip"]["external"] == has_sysdeps
    assert graph["py-jax"]["version"] == ("0.12.0" if has_sysdeps else "0.11.2")


def test_such_a_wheel_is_refused_before_spack_builds_rocm(spack):
    assert "librocm_sysdeps" in spack.refusal("py-jax@0.12.0+rocm ^hip@7.14.0 ^python@3.12")
