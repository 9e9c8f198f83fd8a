"""A site's own recipe, written against e7fc385's functions, solves as ours does."""

from support import copy_of_project, layouts, spacks

PLUGIN = '''
from spack_repo.jax_rocm import fit
from spack_repo.jax_rocm.build_system import JaxRocmPackage
from spack_repo.jax_rocm.directives import Releases, pass_down
from spack_repo.jax_rocm.packages.py_jax_rocm_pjrt.package import (
    rocm_build_py_args,
    rocm_source_needs,
)
from spack_repo.jax_rocm.variants import AMDGPU_TARGETS, follow_pjrt_xla

from spack.package import *


class PySitePlugin(JaxRocmPackage):
    """A site's."""

    releases = Releases("plugin", "rocm")
    releases.declare_versions()
    releases.depends_on("python", type=("build", "run"))
    releases.depends_on_pjrt()
    pass_down("py-jax-rocm-pjrt", "amdgpu_target", AMDGPU_TARGETS)
    linked = sorted({name for row in releases.rows for name in fit.needed_packages(row)})
    for component in linked:
        releases.depends_on(component)
    rocm_source_needs(releases)
    follow_pjrt_xla("py-jax-rocm-pjrt")
    releases.refuse_missing_wheels()
    releases.refuse_missing_trees()
    releases.refuse_unfit_rocm()
    releases.refuse_missing_gpus(AMDGPU_TARGETS)
    releases.refuse_mixed_rocm(linked)

    def build_py_args(self):
        return rocm_build_py_args(self)
'''

JAXLIB = '''
from spack_repo.jax_rocm.build_system import JaxPackage
from spack_repo.jax_rocm.directives import Releases
from spack_repo.jax_rocm.packages.py_jax_cuda_pjrt.package import cuda_args
from spack_repo.jax_rocm.packages.py_jaxlib.package import PyJaxlib
from spack_repo.jax_rocm.variants import build_systems, cuda_variants
from spack_repo.jax_rocm.variants import rocm_variants, source_variants

from spack.package import *


class PySiteJaxlib(JaxPackage):
    """A site's."""

    releases = PyJaxlib.releases
    releases.declare_versions()
    build_systems("wheel", "bazel")
    source_variants()
    variant("rocm", default=False, description="AMD")
    variant("nccl", default=False, description="NCCL")
    rocm_variants(when="+rocm")
    cuda_variants()
    releases.tie(Releases("plugin", "rocm"), when="+rocm")
    releases.depends_on_bazel()
    depends_on("cuda", when="build_system=bazel")
    depends_on("cudnn", when="build_system=bazel")

    def build_py_args(self):
        return cuda_args(self)
'''


def test_recipes_in_the_earlier_style(tmp_path):
    project = copy_of_project(tmp_path / "project")
    recipes = {"py_site_plugin": PLUGIN, "py_site_jaxlib": JAXLIB}
    layouts.write(project, {f"packages/{name}/package.py": text for name, text in recipes.items()})
    with spacks.Spack(tmp_path, project=project) as spack:

        def both(spec):
            names = "py-site-plugin", "py-jax-rocm-plugin"
            return [spack.solve(f"{name}{spec}")[name] for name in names]

        theirs, ours = both(" ^hip@7.2.0 ^python@3.12")
        assert (theirs["source"], theirs["dependencies"]) == (ours["source"], ours["dependencies"])
        theirs, ours = both("@=0.10.0 build_system=bazel amdgpu_target=gfx942 ^hip@7.2.0")
        assert theirs["dependencies"] == ours["dependencies"]
        assert [arg for arg in theirs["args"] if "/stage/" not in arg] == [
            arg for arg in ours["args"] if "/stage/" not in arg
        ]
        assert "has no code for gfx906" in spack.refusal(
            "py-site-plugin@=0.9.2.post1 amdgpu_target=gfx906"
        )
        assert "has wheels for ROCm 7 only" in spack.refusal("py-site-plugin@0.10.2 ^hip@10")

        graph = spack.solve("py-site-jaxlib@0.10.2+rocm")
        assert graph["py-jax-rocm-plugin"]["version"] == "0.10.2"
        assert "has no ROCm plugin" in spack.refusal("py-site-jaxlib@0.4.30+rocm")
        graph = spack.solve("py-site-jaxlib@0.4.25 build_system=bazel cuda_arch=80")
        assert {"--enable_cuda", "--noenable_nccl"} <= set(graph["py-site-jaxlib"]["args"])
