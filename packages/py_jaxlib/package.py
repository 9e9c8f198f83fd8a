# SPDX-License-Identifier: (Apache-2.0 OR MIT)

from spack_repo.builtin.build_systems.cuda import CudaPackage
from spack_repo.jax_rocm.build_systems.cuda import lead_xla_to_cuda
from spack_repo.jax_rocm.build_systems.jax import JaxPackage
from spack_repo.jax_rocm.directives import needs, options, refusals
from spack_repo.jax_rocm.directives.catalog import Catalog

from spack.package import *


class PyJaxlib(JaxPackage):
    """JAX's compiled half: the XLA compiler and its CPU runtime.

    GPU support comes in plugins, so upstream's wheel serves every ROCm and CUDA.
    """

    license("Apache-2.0")

    install_revision = 4

    catalog = Catalog("jaxlib")

    for number, source in catalog.versions().items():
        version(number, **source)
    for label in catalog.labels():
        variant(label.name, when=label.when, **options.LABEL)
    for other in options.only_in_builtin("py-jaxlib"):
        variant(other.name, **other.arguments)
        requires(other.unused, msg=options.BUILTINS_ONLY)

    with default_args(**options.BUILD_SYSTEM):
        variant("build_system", default="wheel", values=("wheel", "bazel"))
        # Old releases that other packages ask for, and whose wheels the index has dropped.
        for host in ("linux target=x86_64:", "linux target=aarch64:", "darwin"):
            with when(f"@:0.4.12,0.4.14:0.4.17 platform={host}"):
                variant("build_system", default="bazel", values=("bazel",))

    # Sticky, or the solver would drop a site's preference for it to reach a newer version. The
    # requirement unsticks it the other way, so that ^hip or amdgpu_target= still turns it on.
    variant("rocm", default=False, sticky=True, description="Run on AMD GPUs")
    requires("+rocm", when="+rocm")
    variant("amdgpu_target", when="+rocm", **options.AMDGPU_TARGET)
    variant("older_rocm", when="+rocm", **options.OLDER_ROCM)
    variant("cuda", default=False, description="Run on NVIDIA GPUs")
    variant("cuda_arch", when="+cuda", **options.CUDA_ARCH)
    variant("nccl", when="+cuda", **options.NCCL)

    with when("build_system=bazel"):
        variant("xla", **options.XLA)
        variant("local_version", when=options.with_local_version(catalog), **options.LOCAL_VERSION)
        resource(when="xla=main", **options.MAIN_XLA)

    with default_args(type=("build", "run")):
        # Python, NumPy, SciPy and ml-dtypes, within each release's bounds.
        for need in needs.python_packages(catalog):
            depends_on(need.spec, when=need.when)

        # jaxlib/setup.py, for the releases before the first wheel
        depends_on("py-numpy@1.21:", when="@:0.4.12")
        depends_on("py-scipy@1.7:", when="@:0.4.12")
        depends_on("py-ml-dtypes@0.1:", when="@0.4.7:0.4.12")

    # To put Spack's libstdc++ on the RPATH.
    depends_on(needs.PATCHELF, when="platform=linux", type="build")

    with when("+rocm"):
        with default_args(type=("build", "run")):
            depends_on("py-jax-rocm-plugin")
            depends_on("py-jax-rocm-plugin+older_rocm", when="+older_rocm")
            depends_on("py-jax-rocm-plugin build_system=bazel", when="build_system=bazel")
        depends_on("llvm-amdgpu", when="@0.4.31: build_system=bazel", type="build")

        # jaxlib would load a ROCm plugin of any version without a word.
        for tie in needs.same_jax_release(catalog, Catalog("plugin", "rocm")):
            requires(tie.spec, when=tie.when, msg=tie.message)
        for tie in needs.same_amd_gpus("py-jax-rocm-plugin"):
            requires(tie.spec, when=tie.when, msg=tie.message)
        for refusal in refusals.without_plugin(catalog, Catalog("plugin", "rocm")):
            conflicts(refusal.spec, msg=refusal.message)

    # Before 0.4.31 a source build has CUDA in jaxlib itself, and takes no plugin.
    for case in ("+cuda build_system=wheel", "@0.4.31: +cuda build_system=bazel"):
        with when(case), default_args(type=("build", "run")):
            depends_on("py-jax-cuda-plugin+nccl", when="+nccl")
            depends_on("py-jax-cuda-plugin~nccl", when="~nccl")
    with when("+cuda ^py-jax-cuda-plugin"):
        for tie in needs.same_nvidia_gpus("py-jax-cuda-plugin"):
            requires(tie.spec, when=tie.when, msg=tie.message)
    with when("@0.4.31: +cuda"):
        depends_on(
            "py-jax-cuda-plugin build_system=bazel",
            when="build_system=bazel",
            type=("build", "run"),
        )
        for tie in needs.same_jax_release(catalog, Catalog("plugin", "cuda"), "0.4.31:"):
            requires(tie.spec, when=tie.when, msg=tie.message)
        for refusal in refusals.without_plugin(catalog, Catalog("plugin", "cuda"), "0.4.31:"):
            conflicts(refusal.spec, msg=refusal.message)
    with when("+cuda build_system=wheel"):
        for tie in needs.same_jax_release(catalog, Catalog("plugin", "cuda"), ":0.4.30"):
            requires(tie.spec, when=tie.when, msg=tie.message)
        for refusal in refusals.without_plugin(catalog, Catalog("plugin", "cuda"), ":0.4.30"):
            conflicts(refusal.spec, msg=refusal.message)

    # These trees build CUDA into jaxlib itself. The bounds are from docs/installation.md.
    with when("@:0.4.30 +cuda build_system=bazel"):
        depends_on("cuda@11.4:12.7")
        depends_on("cuda@11.8:", when="@0.4.11:")
        depends_on("cuda@12.1:", when="@0.4.26:")
        depends_on("cudnn@8.2:8", when="@:0.4.28")
        depends_on("cudnn@8.9:", when="@0.4.11:")
        depends_on("cudnn@9", when="@0.4.29:")
        depends_on("nccl@2.18:", when="+nccl")

    with when("build_system=bazel"), default_args(type="build"):
        for need in needs.bazel(catalog):
            depends_on(need.spec, when=need.when)
        depends_on("git", when="@0.4.36:0.4.37")
        depends_on("xxd-standalone", when="@0.9:0.10")

        depends_on("c", when="@:0.4.30")
        depends_on("cxx", when="@:0.4.30")
        depends_on("py-setuptools", when="@:0.4.30")
        depends_on("py-wheel", when="@:0.4.30")
        depends_on("py-build", when="@0.4.14:0.4.30")

        # A package and not the spec's compiler, or a site with only GCC would get an old JAX.
        depends_on("llvm+clang", when="@0.4.31: ~rocm platform=linux")
        depends_on("c", when="@0.4.31: platform=darwin")

    # Later upstream commits that these trees need in order to build.
    with when("build_system=bazel"):
        patch(
            "https://github.com/google/jax/commit/612d4d500132f8ae2fca313ec1f21acb18eae78e.patch?full_index=1",
            sha256="4dfb9f32d4eeb0a0fb3a6f4124c4170e3fe49511f1b768cd634c78d489962275",
            when="@:0.4.25",
        )
        patch(
            "https://github.com/jax-ml/jax/commit/7bbba40cd42aa47a6880308469b56294c1f3512c.patch?full_index=1",
            sha256="9d6977bc32046600bf8b15863251283fe7546896340367a7f14e3dccf418b4fe",
            when="@0.4.36:0.4.37",
        )
        patch(
            "https://github.com/jax-ml/jax/commit/f62af6457a6cc575a7b1ada08d541f0dd0eb5765.patch?full_index=1",
            sha256="d3b7ea2cfeba927e40a11f07e4cbf80939f7fe69448c9eb55231a93bd64e5c02",
            when="@0.4.36:0.4.38",
        )
        patch(
            "https://github.com/jax-ml/jax/commit/a24ae9e9d5380d074058fb862043182327f4547f.patch?full_index=1",
            sha256="2455043e7a412f5c661dfa6a55f145addbe6b0ad53f385a72caee59a4bd1ef72",
            when="@0.7.0",
        )
        patch(
            "https://github.com/jax-ml/jax/commit/0899e024c68254ec520006f51511f9a5e696dc17.patch?full_index=1",
            sha256="c2509251a8708baf55e56c54fffc1725925720ff2365a0a186764f5dc50e611b",
            when="@0.8.1:0.8",
        )

    # Abseil fails to compile on aarch64: https://github.com/abseil/abseil-cpp/pull/1732
    patch(
        "https://raw.githubusercontent.com/spack/spack-packages/d4f7c711a6a42f1c4d551c8fd10fce9a11340a81/repos/spack_repo/builtin/packages/py_jaxlib/jaxxlatsl.patch",
        sha256="2c5386e409fd5b6b16f3dfb52feeca22ba816fa9efda69074e7fd7aebc2af521",
        when="@0.4.28:0.4.32 build_system=bazel target=aarch64:",
    )

    for refusal in refusals.of_wheels(catalog) + refusals.of_source_builds(catalog):
        conflicts(refusal.spec, when=refusal.when, msg=refusal.message)
    conflicts(
        "+rocm+cuda", msg="choose +rocm or +cuda; where +rocm is preferred, write +cuda~rocm"
    )
    with when("build_system=bazel"):
        conflicts("cuda_arch=none", when="+cuda", msg="name your GPUs, as in cuda_arch=80,90")
        conflicts("%gcc", when="@0.4.31: platform=darwin", msg="this release builds with Clang")
        # https://github.com/jax-ml/jax/issues/19992
        conflicts("target=ppc64le:", when="@0.4.4:", msg="XLA does not build on ppc64le")

    @when("build_system=bazel")
    def build_py_args(self) -> List[str]:
        spec = self.spec
        args = ["build", "--wheels=jaxlib"] if spec.satisfies("@0.4.36:") else []
        if spec.satisfies("@0.4.31:"):
            args.append(f"--clang_path={self.clang()}")
        if spec.satisfies("@0.4.31:0.7.0"):
            args.append("--use_clang=true")
        if spec.satisfies("@0.7.1:"):
            args += self.bazel_options("--repo_env=ML_WHEEL_TYPE=release")
        if spec.satisfies("@:0.4.30 +cuda"):
            capabilities = CudaPackage.compute_capabilities(spec.variants["cuda_arch"].value)
            args += [
                f"--cuda_compute_capabilities={','.join(capabilities)}",
                "--enable_cuda",
                f"--cuda_path={spec['cuda'].prefix}",
                f"--cudnn_path={spec['cudnn'].prefix}",
            ]
            if spec.satisfies("~nccl"):
                args.append("--noenable_nccl")
        return args + self.common_build_py_args()

    def setup_run_environment(self, env: EnvironmentModifications) -> None:
        if self.spec.dependencies("cuda"):
            lead_xla_to_cuda(self.spec, env)
