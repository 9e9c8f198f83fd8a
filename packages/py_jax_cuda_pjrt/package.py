# SPDX-License-Identifier: (Apache-2.0 OR MIT)

from spack_repo.builtin.build_systems.cuda import CudaPackage
from spack_repo.jax_rocm import naming
from spack_repo.jax_rocm.build_system import JaxCudaPackage, JaxPackage
from spack_repo.jax_rocm.directives import Releases
from spack_repo.jax_rocm.variants import source_variants

from spack.package import *


def cuda_source_needs(releases: Releases) -> None:
    """What a source build needs. The plugin comes from the same tree, and needs the same."""
    releases.depends_on_bazel()
    with when("build_system=bazel"):
        depends_on("llvm+clang", type="build")
        depends_on("git", when="@0.4.36:0.4.37", type="build")
        depends_on("xxd-standalone", when="@0.9:0.10", type="build")

        conflicts("cuda_arch=none", msg="a source build must name its GPUs, as in cuda_arch=80,90")
        for other in ("platform=darwin", "platform=windows", "target=ppc64le:"):
            conflicts(other, msg="the CUDA plugin is for Linux on x86_64 and aarch64 only")


def cuda_args(pkg: JaxPackage) -> List[str]:
    """The arguments that name the GPUs and the site's CUDA, cuDNN and NCCL."""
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
    trees = pkg._nvidia_trees()
    paths = (f"--repo_env=LOCAL_{name.upper()}_PATH={tree}" for name, tree in trees.items())
    return args + pkg.bazel_options(*paths)


def cuda_build_py_args(pkg: JaxCudaPackage) -> List[str]:
    """The arguments that build the plugin or the pjrt."""
    spec, number = pkg.spec, naming.name_number("cuda", pkg.toolkit_version)
    if spec.satisfies("@:0.4.35"):
        args = ["--build_gpu_plugin", f"--gpu_plugin_cuda_version={number}"]
    else:
        args = ["build", f"--wheels={pkg.releases.project.artifact}"]
        args.append(f"--cuda_major_version={number}")
    args.append(f"--clang_path={pkg.clang()}")
    if spec.satisfies("@:0.7.0"):
        args.append("--use_clang=true")
    else:
        args += pkg.bazel_options("--repo_env=ML_WHEEL_TYPE=release")
    return args + cuda_args(pkg) + pkg.common_build_py_args()


def lead_xla_to_cuda(spec: Spec, env: EnvironmentModifications) -> None:
    """XLA needs the toolkit's ptxas and libdevice."""
    if spec.satisfies("@0.4.35:"):
        env.set("CUDA_ROOT", spec["cuda"].prefix)  # jax/_src/lib/__init__.py
    else:
        env.append_path("XLA_FLAGS", f"--xla_gpu_cuda_data_dir={spec['cuda'].prefix}", " ")


class PyJaxCudaPjrt(JaxCudaPackage):
    """XLA's PJRT runtime for NVIDIA GPUs."""

    license("Apache-2.0")

    install_revision = 1

    releases = Releases("pjrt", "cuda")
    releases.declare_versions()

    source_variants()

    releases.depends_on("python", type=("build", "run"))

    # XLA opens these at run time. The plugin's metadata bounds their versions.
    depends_on("cuda", type=("build", "link", "run"))
    depends_on("cudnn")
    depends_on("nccl", when="+nccl")

    cuda_source_needs(releases)

    # Abseil fails to compile on aarch64: https://github.com/abseil/abseil-cpp/pull/1732
    patch(
        "https://raw.githubusercontent.com/spack/spack-packages/d4f7c711a6a42f1c4d551c8fd10fce9a11340a81/repos/spack_repo/builtin/packages/py_jaxlib/jaxxlatsl.patch",
        sha256="2c5386e409fd5b6b16f3dfb52feeca22ba816fa9efda69074e7fd7aebc2af521",
        when="@:0.4.32 build_system=bazel target=aarch64:",
    )

    releases.refuse_missing_wheels()
    releases.refuse_missing_trees()

    def build_py_args(self) -> List[str]:
        return cuda_build_py_args(self)

    def setup_run_environment(self, env: EnvironmentModifications) -> None:
        lead_xla_to_cuda(self.spec, env)
