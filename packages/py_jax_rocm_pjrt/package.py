# SPDX-License-Identifier: (Apache-2.0 OR MIT)

from spack_repo.jax_rocm.build_systems.rocm import JaxRocmPackage
from spack_repo.jax_rocm.common.wheel_names import name_number
from spack_repo.jax_rocm.directives import builtin, needs, options, refusals
from spack_repo.jax_rocm.directives.catalog import Catalog
from spack_repo.jax_rocm.rules.needs import linker_variables

from spack.package import *

# Begin of the releases. `spack-jax release add` writes them.
# JAX 0.12.0: jax_rocm10_pjrt, for ROCm 10.1 to 10.x
#     needs amdsmi hip hipblaslt hipfft hsa-rocr-dev miopen-hip rccl rocblas rocprofiler-sdk
# JAX 0.12.0: jax_rocm7_pjrt, for ROCm 7.14 to 7.x
#     needs amdsmi hip hipblaslt hipfft hsa-rocr-dev miopen-hip rccl rocblas rocprofiler-sdk
# JAX 0.11.2: jax_rocm10_pjrt, for ROCm 10.0 to 10.x
#     needs amdsmi hip hipblaslt hipfft miopen-hip rccl rocblas rocprofiler-sdk
# JAX 0.11.2: jax_rocm7_pjrt, for ROCm 7.14 to 7.x
#     needs amdsmi hip hipblaslt hipfft miopen-hip rccl rocblas rocprofiler-sdk
# JAX 0.11.1: jax_rocm10_pjrt, for ROCm 10.0 to 10.x
#     needs hip hipblaslt hipfft miopen-hip rccl rocblas rocm-smi-lib rocprofiler-sdk
# JAX 0.11.1, 0.11.0.post1: jax_rocm7_pjrt, for ROCm 7.14 to 7.x
#     needs hip hipblaslt hipfft miopen-hip rccl rocblas rocm-smi-lib rocprofiler-sdk
# JAX 0.10.2, 0.10.1.post1, 0.10.1: jax_rocm7_pjrt, for ROCm 7.2 to 7.x
#     needs hip hipblaslt hipfft miopen-hip rccl rocblas rocm-smi-lib rocprofiler-sdk
# JAX 0.10.0.post1: jax_rocm7_pjrt, for ROCm 7.2 to 7.x
#     needs hip hipblaslt hipfft miopen-hip rccl rocblas rocprofiler-sdk
# JAX 0.9.2: jax_rocm7_pjrt, for ROCm 7.2 to 7.x
#     needs comgr hip hipblaslt hipfft hipsolver hipsparse hsa-rocr-dev miopen-hip numactl rccl
#     rocblas rocm-core rocm-smi-lib rocprofiler-register rocprofiler-sdk rocrand rocsolver
#     rocsparse roctracer-dev
# JAX 0.9.1.post6: jax_rocm7_pjrt, for ROCm 7.2 to 7.x
#     needs hip hipblaslt hipfft miopen-hip rccl rocblas roctracer-dev
# JAX 0.7.1: jax_rocm7_pjrt, for ROCm 7.1 to 7.2
#     needs hip hipblaslt hipfft hipsolver hipsparse llvm-amdgpu miopen-hip numactl rccl rocblas
#     rocprofiler-register rocprofiler-sdk rocrand rocsolver roctracer-dev
# JAX 0.6.0: jax_rocm7_pjrt, for ROCm 7.0 to 7.2
#     needs hip hipblaslt hipfft hipsolver hipsparse llvm-amdgpu miopen-hip numactl rccl rocblas
#     rocprofiler-register rocprofiler-sdk rocrand rocsolver roctracer-dev
# JAX 0.5.0: jax_rocm60_pjrt, for ROCm 6.3
#     needs comgr hip hipblaslt hipfft hipsolver hipsparse hsa-rocr-dev llvm-amdgpu miopen-hip
#     numactl rccl rocblas rocprofiler-register rocrand rocsolver roctracer-dev
# JAX 0.4.35: jax_rocm60_pjrt, for ROCm 6.0 to 6.x
#     needs hip hipblaslt hipfft hipsolver hipsparse llvm-amdgpu miopen-hip rccl rocblas rocrand
#     rocsolver roctracer-dev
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


class PyJaxRocmPjrt(JaxRocmPackage):
    """XLA's PJRT runtime for AMD GPUs.

    Its wheel is named for the ROCm major: jax_rocm<major>_pjrt, where ROCm 6 is written as 60.
    """

    license("Apache-2.0")

    install_revision = 9

    catalog = Catalog("pjrt", "rocm")

    for number, source in catalog.versions().items():
        version(number, **source)
    for label in catalog.labels():
        variant(label.name, when=label.when, **options.LABEL)
    for other in options.only_in_builtin("py-jax-rocm-pjrt"):
        variant(other.name, **other.arguments)
        requires(other.unused, msg=options.BUILTINS_ONLY)

    variant("build_system", default="wheel", values=("wheel", "bazel"), **options.BUILD_SYSTEM)
    variant("amdgpu_target", **options.AMDGPU_TARGET)
    variant("older_rocm", **options.OLDER_ROCM)

    with when("build_system=bazel"):
        variant("xla", **options.XLA)
        variant("local_version", when=options.with_local_version(catalog), **options.LOCAL_VERSION)
        resource(when="xla=main", **options.MAIN_XLA)
        resource(when=f"{options.WITH_ROCM_XLA} xla=pinned", **options.ROCM_XLA)

    for need in needs.python_packages(catalog):
        depends_on(need.spec, when=need.when, type=("build", "run"))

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

    # Older releases run its ld.lld and read its bitcode.
    depends_on("llvm-amdgpu", when="@:0.9.0", type="run")

    # Any ROCm but those listed above, and each platform, Python and GPU that a release lacks.
    for refusal in refusals.of_wheels(catalog) + refusals.of_source_builds(catalog):
        conflicts(refusal.spec, when=refusal.when, msg=refusal.message)
    conflicts(
        "amdgpu_target=none",
        when="build_system=bazel",
        msg="a source build must name its GPUs, as in amdgpu_target=gfx90a,gfx942",
    )
    # Components of two ROCm releases, and a GPU that is newer than its ROCm.
    for refusal in refusals.mixed_rocm(catalog) + refusals.old_drivers():
        conflicts(refusal.spec, when=refusal.when, msg=refusal.message)
    for refusal in refusals.pinned_xla(catalog):
        conflicts(refusal.spec, when=refusal.when, msg=refusal.message)

    @when("build_system=bazel")
    def build_py_args(self) -> List[str]:
        return self.rocm_build_py_args(self, "jax-rocm-pjrt")

    @when("build_system=bazel")
    def rocm_build_py_args(self, pkg: JaxRocmPackage, wheel: str) -> List[str]:
        """List build.py's arguments for this pjrt, or for a plugin that is built to go with it."""
        spec, clang, gcc = pkg.spec, pkg.clang(), pkg.host_gcc()
        number = name_number("rocm", pkg.toolkit_version)
        targets = ",".join(spec.variants["amdgpu_target"].value)

        if spec.satisfies("@:0.4.35"):
            # --build_gpu_plugin would build both, and a jaxlib too.
            only = "pjrt_plugin" if pkg is self else "kernel_plugin=rocm"
            args = ["--enable_rocm", f"--build_gpu_{only}", f"--gpu_plugin_rocm_version={number}"]
        else:
            args = ["build", f"--wheels={wheel}"]
        args += [f"--rocm_path={pkg.rocm_path}", f"--rocm_amdgpu_targets={targets}"]

        if gcc:
            # With true it would add Clang's flags and still compile with GCC, which rejects them.
            args.append("--use_clang=false")
            args += pkg.bazel_options(f"--repo_env=GCC_HOST_COMPILER_PATH={gcc}")
        elif pkg.is_amd_tree or spec.satisfies("@:0.7.0"):
            args += [f"--clang_path={clang}", "--use_clang=true"]
            if spec.satisfies("@0.4.36:"):
                args.append(f"--rocm_version={number}")
        else:
            args.append(f"--clang_path={clang}")
            args += pkg.bazel_options("--repo_env=ML_WHEEL_TYPE=release")

        if spec.satisfies("@:0.10.1"):
            # The toolchain asks for gold, which newer distributions lack. ROCm's LLVM has lld,
            # which unlike gold rejects a version script that names a symbol the build leaves out.
            flags = ["-fuse-ld=lld", "-Wl,--undefined-version"]
            if gcc:
                flags.append(f"-B{pkg.rocm_llvm().root}/bin")
            for option in ("--linkopt", "--host_linkopt"):
                args += pkg.bazel_options(*(f"{option}={flag}" for flag in flags))

        if pkg.is_amd_tree and spec.satisfies("@0.9.1:"):
            args += pkg.bazel_options(
                "--define=xla_rocm_profiler=v1",
                "--action_env=HIPCC_COMPILE_FLAGS_APPEND=--offload-compress",
            )
        if not pkg.is_amd_tree and spec.satisfies("@0.9.2:"):
            # build.py asks for --config=rocm, and never loads the file that defines it.
            args += pkg.bazel_options("--bazelrc=build/rocm/rocm.bazelrc", startup=True)
        if spec.satisfies("@0.10.2:"):
            # Bazel would download a Clang. This config resets the path, so ours comes after it.
            args += pkg.bazel_options(
                "--config=rocm_clang_local",
                f"--action_env=CLANG_COMPILER_PATH={clang}",
                f"--repo_env=CLANG_COMPILER_PATH={clang}",
            )
        if spec.satisfies("@0.11.2:"):
            # That config names ROCm's toolchain by --crosstool_top, which Bazel 8 ignores.
            toolchain = "@local_config_rocm//crosstool:toolchain-linux-x86_64"
            args += pkg.bazel_options(f"--extra_toolchains={toolchain}")
        if spec.satisfies("@0.10.0:"):
            # Any other value puts one of Bazel's folders, or this ROCm, on the wheel's RUNPATH.
            args += pkg.bazel_options("--@local_config_rocm//rocm:rocm_path_type=link_only")
        if pkg.is_amd_tree or spec.satisfies("@0.9.2:"):
            # --rocm_amdgpu_targets loses to rocm.bazelrc's own list, and AMD's tree may drop
            # gfx950 from it. The last --repo_env wins, so these come after every --config.
            args += pkg.bazel_options(
                f"--repo_env=ROCM_PATH={pkg.rocm_path}",
                f"--repo_env=TF_ROCM_AMDGPU_TARGETS={targets}",
            )
        return args + pkg.common_build_py_args()

    def setup_run_environment(self, env: EnvironmentModifications) -> None:
        super().setup_run_environment(env)
        if self.spec.dependencies("llvm-amdgpu", deptype="run"):
            variables = linker_variables(self.spec["hip"].prefix, self.rocm_llvm())
            for name, value in variables.items():
                env.set(name, value)
