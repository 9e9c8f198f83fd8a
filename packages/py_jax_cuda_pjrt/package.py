# SPDX-License-Identifier: (Apache-2.0 OR MIT)

from spack_repo.builtin.build_systems.cuda import CudaPackage
from spack_repo.jax_rocm.build_systems.cuda import JaxCudaPackage, lead_xla_to_cuda
from spack_repo.jax_rocm.common.wheel_names import name_number
from spack_repo.jax_rocm.directives import needs, options, refusals
from spack_repo.jax_rocm.directives.catalog import Catalog

from spack.package import *


class PyJaxCudaPjrt(JaxCudaPackage):
    """XLA's PJRT runtime for NVIDIA GPUs.

    Its wheel is named for the CUDA major: jax_cuda<major>_pjrt.
    """

    license("Apache-2.0")

    install_revision = 9

    catalog = Catalog("pjrt", "cuda")

    for number, source in catalog.versions().items():
        version(number, **source)
    for label in catalog.labels():
        variant(label.name, when=label.when, **options.LABEL)
    for other in options.only_in_builtin("py-jax-cuda-pjrt"):
        variant(other.name, **other.arguments)
        requires(other.unused, msg=options.BUILTINS_ONLY)

    variant("build_system", default="wheel", values=("wheel", "bazel"), **options.BUILD_SYSTEM)
    variant("cuda_arch", **options.CUDA_ARCH)
    variant("nccl", **options.NCCL)

    with when("build_system=bazel"):
        variant("xla", **options.XLA)
        variant("local_version", when=options.with_local_version(catalog), **options.LOCAL_VERSION)
        resource(when="xla=main", **options.MAIN_XLA)

    for need in needs.python_packages(catalog):
        depends_on(need.spec, when=need.when, type=("build", "run"))

    # XLA opens these at run time. The plugin's metadata bounds their versions.
    depends_on("cuda", type=("build", "link", "run"))
    depends_on("cudnn")
    depends_on("nccl", when="+nccl")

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
        return self.cuda_build_py_args(self, "jax-cuda-pjrt")

    @when("build_system=bazel")
    def cuda_build_py_args(self, pkg: JaxCudaPackage, wheel: str) -> List[str]:
        """List build.py's arguments for this pjrt, or for a plugin that is built to go with it."""
        spec, number = pkg.spec, name_number("cuda", pkg.toolkit_version)
        if spec.satisfies("@:0.4.35"):
            # --build_gpu_plugin would build both, and a jaxlib too.
            only = "pjrt_plugin" if pkg is self else "kernel_plugin=cuda"
            args = [f"--build_gpu_{only}", f"--gpu_plugin_cuda_version={number}"]
        else:
            args = ["build", f"--wheels={wheel}"]
            args.append(f"--cuda_major_version={number}")
        args.append(f"--clang_path={pkg.clang()}")
        if spec.satisfies("@:0.7.0"):
            args.append("--use_clang=true")
        else:
            args += pkg.bazel_options("--repo_env=ML_WHEEL_TYPE=release")
        if spec.satisfies("@0.11.2:"):
            # --clang_path names CUDA's toolchain by --crosstool_top, which Bazel 8 ignores.
            toolchain = f"@local_config_cuda//crosstool:toolchain-linux-{spec.target.family}"
            args += pkg.bazel_options(f"--extra_toolchains={toolchain}")
        return args + self._cuda_arguments_for(pkg) + pkg.common_build_py_args()

    @when("build_system=bazel")
    def _cuda_arguments_for(self, pkg: JaxCudaPackage) -> List[str]:
        """List those that name the GPUs and the site's CUDA, cuDNN and NCCL."""
        spec = pkg.spec
        capabilities = CudaPackage.compute_capabilities(spec.variants["cuda_arch"].value)
        args = [f"--cuda_compute_capabilities={','.join(capabilities)}"]
        if spec.satisfies("@:0.4.35"):
            args.append("--enable_cuda")
        if spec.satisfies("~nccl"):
            args.append("--noenable_nccl" if spec.satisfies("@:0.4.35") else "--disable_nccl")
        if spec.satisfies("@:0.4.31"):
            return [
                *args,
                f"--cuda_path={spec['cuda'].prefix}",
                f"--cudnn_path={spec['cudnn'].prefix}",
            ]
        # XLA's docs/hermetic_cuda.md
        trees = pkg.nvidia_folders()
        paths = (f"--repo_env=LOCAL_{name.upper()}_PATH={tree}" for name, tree in trees.items())
        return args + pkg.bazel_options(*paths)

    def setup_run_environment(self, env: EnvironmentModifications) -> None:
        lead_xla_to_cuda(self.spec, env)
