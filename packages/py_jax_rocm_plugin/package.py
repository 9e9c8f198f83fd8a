# SPDX-License-Identifier: (Apache-2.0 OR MIT)

from spack_repo.jax_rocm.build_systems.rocm import JaxRocmPackage
from spack_repo.jax_rocm.directives import builtin, needs, options, refusals
from spack_repo.jax_rocm.directives.catalog import Catalog

from spack.package import *

# Begin of the releases. `spack-jax release add` writes them.
# JAX 0.12.0: jax_rocm10_plugin, for ROCm 10.1 to 10.x
#     needs hip hipblas hipsolver hipsparse miopen-hip rocsolver
# JAX 0.12.0, 0.11.2, 0.11.1, 0.11.0.post1: jax_rocm7_plugin, for ROCm 7.14 to 7.x
#     needs hip hipblas hipsolver hipsparse miopen-hip rocsolver
# JAX 0.11.2, 0.11.1: jax_rocm10_plugin, for ROCm 10.0 to 10.x
#     needs hip hipblas hipsolver hipsparse miopen-hip rocsolver
# JAX 0.10.2, 0.10.1.post1, 0.10.1, 0.10.0.post1: jax_rocm7_plugin, for ROCm 7.2 to 7.x
#     needs hip hipblas hipsolver hipsparse miopen-hip rocsolver
# JAX 0.9.2.post1: jax_rocm7_plugin, for ROCm 7.2 to 7.x
#     needs comgr hip hipblas hipsolver hipsparse hipsparselt miopen-hip rocm-core
#     rocprofiler-register rocsparse
# JAX 0.9.1.post6: jax_rocm7_plugin, for ROCm 7.2 to 7.x
#     needs hip hipblas hipsolver hipsparse miopen-hip
# JAX 0.7.1: jax_rocm7_plugin, for ROCm 7.1 to 7.2
#     needs hip hipblas hipsolver hipsparse hipsparselt miopen-hip rocprofiler-register
# JAX 0.6.0: jax_rocm7_plugin, for ROCm 7.0 to 7.2
#     needs hip hipblas hipsolver hipsparse hipsparselt miopen-hip rocprofiler-register
# JAX 0.5.0: jax_rocm60_plugin, for ROCm 6.3
#     needs comgr hip hipblas hipsolver hipsparse hipsparselt hsa-rocr-dev rocm-smi-lib
#     rocprofiler-register
# JAX 0.4.35: jax_rocm60_plugin, for ROCm 6.0 to 6.x
#     needs hip hipblas hipsolver hipsparse
#
# A source build takes ROCm 7.1 or newer:
#     JAX 0.12.2, 0.12.1, 0.12.0.1, 0.12.0, 0.11.2, 0.11.0, 0.10.2
# A source build takes ROCm 7.1 or newer, with `xla=` only:
#     JAX 0.11.1
# A source build takes ROCm 7 or newer:
#     JAX 0.10.1, 0.10.0, 0.9.2
# A source build takes ROCm 6.3 or newer:
#     JAX 0.9.1, 0.9.0
# A source build takes ROCm 6.3 to 6.x:
#     JAX 0.9.0.1, 0.8.3, 0.8.1, 0.7.2, 0.7.0, 0.6.1
# A source build takes ROCm 6.3 to 7.2:
#     JAX 0.8.2, 0.8.0, 0.7.1, 0.6.2, 0.6.0
# A source build takes ROCm 6.0 to 6.x:
#     JAX 0.5.3, 0.5.2, 0.5.1, 0.5.0, 0.4.38, 0.4.37, 0.4.36, 0.4.35, 0.4.34, 0.4.33, 0.4.32,
#     0.4.31
# End of the releases.


class PyJaxRocmPlugin(JaxRocmPackage):
    """JAX's solver, sparse and other kernels for AMD GPUs.

    Its wheel is named for the ROCm major: jax_rocm<major>_plugin, where ROCm 6 is written as 60.
    """

    license("Apache-2.0")

    install_revision = 9

    catalog = Catalog("plugin", "rocm")

    for number, source in catalog.versions().items():
        version(number, **source)
    for label in catalog.labels():
        variant(label.name, when=label.when, **options.LABEL)
    for other in options.only_in_builtin("py-jax-rocm-plugin"):
        variant(other.name, **other.arguments)
        requires(other.unused, msg=options.BUILTINS_ONLY)

    variant("build_system", default="wheel", values=("wheel", "bazel"), **options.BUILD_SYSTEM)
    variant("amdgpu_target", **options.AMDGPU_TARGET)
    variant("older_rocm", **options.OLDER_ROCM)

    # It has no `xla` of its own, and is built from the same XLA as its pjrt.
    with when("build_system=bazel"):
        resource(when="^py-jax-rocm-pjrt xla=main", **options.MAIN_XLA)
        for pjrt in ("xla=pinned", "build_system=wheel"):
            resource(when=f"{options.WITH_ROCM_XLA} ^py-jax-rocm-pjrt {pjrt}", **options.ROCM_XLA)

    with default_args(type=("build", "run")):
        for need in needs.python_packages(catalog):
            depends_on(need.spec, when=need.when)

        # Without its pjrt, JAX falls back to the CPU and says nothing.
        for need in needs.pjrt(catalog):
            depends_on(need.spec, when=need.when)
        depends_on("py-jax-rocm-pjrt build_system=wheel", when="build_system=wheel")
        depends_on("py-jax-rocm-pjrt+older_rocm", when="+older_rocm")

    # The pjrt is built too, unless the spec asks for its wheel.
    requires(
        "^py-jax-rocm-pjrt build_system=bazel",
        "^py-jax-rocm-pjrt build_system=wheel",
        when="build_system=bazel",
    )
    for tie in needs.same_amd_gpus("py-jax-rocm-pjrt"):
        requires(tie.spec, when=tie.when, msg=tie.message)

    # hip's version stands for the ROCm release.
    depends_on("hip")

    # A wheel needs those that it links or opens, as listed above. A source build needs them all.
    # fmt: off
    for component in (
        "comgr", "hipblas", "hipblaslt", "hipfft", "hiprand", "hipsolver", "hipsparse",
        "hsa-rocr-dev", "miopen-hip", "numactl", "rccl", "rocblas", "rocfft", "rocm-core",
        "rocm-smi-lib", "rocrand", "rocsolver", "rocsparse", "roctracer-dev",
    ):
        depends_on(component, when="build_system=bazel")
        for wheels in needs.wheels_using(catalog, component):
            depends_on(component, when=wheels)
    # fmt: on
    for component in ("amdsmi", "hipsparselt", "rocprofiler-register", "rocprofiler-sdk"):
        for wheels in needs.wheels_using(catalog, component):
            depends_on(component, when=wheels)

    with when("build_system=bazel"):
        depends_on("amdsmi", when="@0.10.1:")
        depends_on("rocprofiler-register", when="^hip@6.2:")
        depends_on("rocprofiler-sdk", when=f"@0.6: {builtin.WITH_ROCPROFILER_SDK}")

    with when("build_system=bazel"), default_args(type="build"):
        for need in needs.bazel(catalog):
            depends_on(need.spec, when=need.when)
        depends_on("hipblas-common", when="^hip@6.3:")
        depends_on("hipcub")
        depends_on("rocprim")
        depends_on("rocminfo")
        # Its Clang compiles the host code too, so the site needs no other.
        depends_on("llvm-amdgpu")
        # TF_ROCM_CLANG first appears in 0.4.35's .bazelrc. GCC knows lld from 9.
        depends_on("gcc@9: languages=c,c++", when="@:0.4.34")
        depends_on("git", when="@0.4.36:0.4.37,0.9.0:0.9.1")
        depends_on("xxd-standalone", when="@0.9:0.10")

    # Any ROCm but those listed above, and each platform, Python and GPU that a release lacks.
    for refusal in refusals.of_wheels(catalog) + refusals.of_source_builds(catalog):
        conflicts(refusal.spec, when=refusal.when, msg=refusal.message)
    conflicts(
        "amdgpu_target=none",
        when="build_system=bazel",
        msg="a source build must name its GPUs, as in amdgpu_target=gfx90a,gfx942",
    )
    # Components of two ROCm releases.
    for refusal in refusals.mixed_rocm(catalog):
        conflicts(refusal.spec, when=refusal.when, msg=refusal.message)
    for refusal in refusals.pinned_xla(catalog):
        conflicts("^py-jax-rocm-pjrt build_system=wheel", when=refusal.when, msg=refusal.message)

    @when("build_system=bazel")
    def build_py_args(self) -> List[str]:
        # Both come from one tree, and must be built alike. py_jax_rocm_pjrt has the arguments.
        recipe = type(self.spec["py-jax-rocm-pjrt"].package)
        from_source = recipe(Spec("py-jax-rocm-pjrt build_system=bazel"))
        return from_source.rocm_build_py_args(self, "jax-rocm-plugin")
