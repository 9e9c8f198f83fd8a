# SPDX-License-Identifier: (Apache-2.0 OR MIT)

from spack_repo.jax_rocm._recipe_data import Catalog, needs, options, refusals, source_needs
from spack_repo.jax_rocm.build_system import JaxRocmPackage

from spack.package import *


class PyJaxRocmPlugin(JaxRocmPackage):
    """JAX's solver, sparse and other kernels for AMD GPUs."""

    license("Apache-2.0")

    install_revision = 4

    catalog = Catalog("plugin", "rocm")

    for number, source in catalog.versions().items():
        version(number, **source)
    for label in catalog.labels():
        variant(label.name, when=label.when, **options.LABEL)

    # It has no `xla` of its own, and is built from the same XLA as its pjrt.
    with when("build_system=bazel"):
        resource(when="^py-jax-rocm-pjrt xla=main", **options.MAIN_XLA)
        resource(when=f"{options.WITH_ROCM_XLA} ^py-jax-rocm-pjrt xla=pinned", **options.ROCM_XLA)

    with default_args(type=("build", "run")):
        for need in needs.python_packages(catalog):
            depends_on(need.spec, when=need.when)

        # Without its pjrt, JAX falls back to the CPU and says nothing.
        for need in needs.pjrt(catalog) + needs.same_amd_gpus("py-jax-rocm-pjrt"):
            depends_on(need.spec, when=need.when)
        depends_on("py-jax-rocm-pjrt+older_rocm", when="+older_rocm")

    # hip's version stands for the ROCm release.
    depends_on("hip")

    # Each of ROCm's components, for the wheels that link or open one of its libraries.
    for need in needs.libraries(catalog):
        depends_on(need.spec, when=need.when)

    with when("build_system=bazel"):
        for need in source_needs.ROCM_LIBRARIES:
            depends_on(need.spec, when=need.when)
        for need in source_needs.ROCM_TOOLS + needs.bazel(catalog):
            depends_on(need.spec, when=need.when, type="build")

    for refusal in refusals.of_wheels(catalog) + refusals.of_source_builds(catalog):
        conflicts(refusal.spec, when=refusal.when, msg=refusal.message)
    # The pjrt holds the other components to hip's release.
    for refusal in refusals.mixed_rocm(catalog, [need.spec for need in needs.libraries(catalog)]):
        conflicts(refusal.spec, when=refusal.when, msg=refusal.message)

    @when("build_system=bazel")
    def build_py_args(self) -> List[str]:
        # They stand in the recipe of the pjrt, whose hash is part of this package's.
        return self.spec["py-jax-rocm-pjrt"].package._arguments_for(self)
