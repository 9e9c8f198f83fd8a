# SPDX-License-Identifier: (Apache-2.0 OR MIT)

from spack_repo.jax_rocm.build_systems.cuda import JaxCudaPackage
from spack_repo.jax_rocm.directives import needs, options, refusals
from spack_repo.jax_rocm.directives.catalog import Catalog

from spack.package import *


class PyJaxCudaPlugin(JaxCudaPackage):
    """JAX's solver, sparse and other kernels for NVIDIA GPUs.

    Its wheel is named for the CUDA major: jax_cuda<major>_plugin.
    """

    license("Apache-2.0")

    install_revision = 9

    catalog = Catalog("plugin", "cuda")

    for number, source in catalog.versions().items():
        version(number, **source)
    for label in catalog.labels():
        variant(label.name, when=label.when, **options.LABEL)
    for other in options.only_in_builtin("py-jax-cuda-plugin"):
        variant(other.name, **other.arguments)
        requires(other.unused, msg=options.BUILTINS_ONLY)

    variant("build_system", default="wheel", values=("wheel", "bazel"), **options.BUILD_SYSTEM)
    variant("cuda_arch", **options.CUDA_ARCH)
    variant("nccl", **options.NCCL)

    # It has no `xla` of its own, and is built from the same XLA as its pjrt.
    resource(when="build_system=bazel ^py-jax-cuda-pjrt xla=main", **options.MAIN_XLA)

    with default_args(type=("build", "run")):
        for need in needs.python_packages(catalog):
            depends_on(need.spec, when=need.when)

        # Without its pjrt, JAX falls back to the CPU and says nothing.
        for need in needs.pjrt(catalog):
            depends_on(need.spec, when=need.when)
        depends_on("py-jax-cuda-pjrt build_system=wheel", when="build_system=wheel")
        depends_on("py-jax-cuda-pjrt build_system=bazel", when="build_system=bazel")
        depends_on("py-jax-cuda-pjrt+nccl", when="+nccl")
        depends_on("py-jax-cuda-pjrt~nccl", when="~nccl")
    for tie in needs.same_nvidia_gpus("py-jax-cuda-pjrt"):
        requires(tie.spec, when=tie.when, msg=tie.message)

    # CUDA's major picks the wheel. Each release's own metadata bounds the other two.
    depends_on("cuda")
    for need in needs.bounded(catalog, "cudnn"):
        depends_on(need.spec, when=need.when)
    with when("+nccl"):
        for need in needs.stated(catalog, "nccl"):
            depends_on(need.spec, when=need.when)

    with when("build_system=bazel"), default_args(type="build"):
        for need in needs.bazel(catalog):
            depends_on(need.spec, when=need.when)
        depends_on("llvm+clang")
        depends_on("git", when="@0.4.36:0.4.37")
        depends_on("xxd-standalone", when="@0.9:0.10")

    # Abseil fails to compile on aarch64: https://github.com/abseil/abseil-cpp/pull/1732
    patch(
        "https://raw.githubusercontent.com/spack/spack-packages/d4f7c711a6a42f1c4d551c8fd10fce9a11340a81/repos/spack_repo/builtin/packages/py_jaxlib/jaxxlatsl.patch",
        sha256="2c5386e409fd5b6b16f3dfb52feeca22ba816fa9efda69074e7fd7aebc2af521",
        when="@:0.4.32 build_system=bazel target=aarch64:",
    )

    for refusal in refusals.of_wheels(catalog) + refusals.of_source_builds(catalog):
        conflicts(refusal.spec, when=refusal.when, msg=refusal.message)
    with when("build_system=bazel"):
        conflicts("cuda_arch=none", msg="a source build must name its GPUs, as in cuda_arch=80,90")

    @when("build_system=bazel")
    def build_py_args(self) -> List[str]:
        # Both come from one tree, and must be built alike. py_jax_cuda_pjrt has the arguments.
        return self.spec["py-jax-cuda-pjrt"].package.cuda_build_py_args(self, "jax-cuda-plugin")
