# SPDX-License-Identifier: (Apache-2.0 OR MIT)

from spack_repo.jax_rocm import components, fit, naming, versions
from spack_repo.jax_rocm.build_system import JaxRocmPackage
from spack_repo.jax_rocm.directives import Releases
from spack_repo.jax_rocm.variants import AMDGPU_TARGETS, _xla_rocm, source_variants

from spack.package import *


def rocm_source_needs(releases: Releases) -> None:
    """What a source build needs. The plugin comes from the same tree, and needs the same."""
    releases.depends_on_bazel()
    with when("build_system=bazel"):
        # The configure step reads a version from a header of each of these.
        depends_on("rocm-core")
        depends_on("miopen-hip")
        depends_on("rocblas")
        depends_on("rocrand")
        depends_on("rocfft")
        depends_on("hipfft")
        depends_on("roctracer-dev")
        depends_on("hipsparse")
        depends_on("hipsolver")
        depends_on("rocsolver")

        # It looks for a library of each of these.
        depends_on("hipblas")
        depends_on("hipblaslt")
        depends_on("hiprand")
        depends_on("rccl")
        depends_on("rocprofiler-sdk", when="@0.6:")

        # The build rules and the sources refer to these.
        depends_on("comgr")
        depends_on("hsa-rocr-dev")
        depends_on("rocsparse")
        depends_on("rocm-smi-lib")
        depends_on("rocprofiler-register", when="^hip@6.2:")
        depends_on("amdsmi", when="@0.10.1:")
        depends_on("numactl")
        with default_args(type="build"):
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

        conflicts(
            "amdgpu_target=none",
            msg="a source build must name its GPUs, as in amdgpu_target=gfx90a,gfx942",
        )
        for other in ("platform=darwin", "platform=windows", "target=aarch64:", "target=ppc64le:"):
            conflicts(other, msg="ROCm is for Linux on x86_64 only")


def rocm_build_py_args(pkg: JaxRocmPackage) -> List[str]:
    """The arguments that build the plugin or the pjrt."""
    spec, clang, gcc = pkg.spec, pkg.clang(), pkg._host_gcc()
    number = naming.name_number("rocm", pkg.toolkit_version)
    targets = ",".join(spec.variants["amdgpu_target"].value)

    if spec.satisfies("@:0.4.35"):
        args = ["--enable_rocm", "--build_gpu_plugin", f"--gpu_plugin_rocm_version={number}"]
    else:
        args = ["build", f"--wheels={pkg.releases.project.artifact}"]
    args += [f"--rocm_path={pkg.rocm_path}", f"--rocm_amdgpu_targets={targets}"]

    if gcc:
        # --use_clang=true would add Clang's flags and still compile with GCC, which rejects them.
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
        # The toolchain asks for gold, which newer distributions lack. ROCm's LLVM has lld. Unlike
        # gold, it rejects a version script that names a symbol that the build leaves out.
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
    if pkg.is_amd_tree or spec.satisfies("@0.9.2:"):
        # --rocm_amdgpu_targets loses to rocm.bazelrc's own list, and AMD's tree may drop gfx950
        # from it. The last --repo_env wins, so these come after every --config.
        args += pkg.bazel_options(
            f"--repo_env=ROCM_PATH={pkg.rocm_path}",
            f"--repo_env=TF_ROCM_AMDGPU_TARGETS={targets}",
        )
    return args + pkg.common_build_py_args()


class PyJaxRocmPjrt(JaxRocmPackage):
    """XLA's PJRT runtime for AMD GPUs."""

    license("Apache-2.0")

    install_revision = 1

    releases = Releases("pjrt", "rocm")
    releases.declare_versions()

    # AMD's tree takes no local version.
    source_variants(
        labelled=releases.span(
            tree.version
            for tree in releases.trees
            if tree.repo != fit.AMD_TREE and versions.within(tree.version, "0.7.1:")
        )
    )

    # Its version is the ROCm release.
    releases.depends_on("hip")

    # Each of these, for the wheels that link or open one of its libraries.
    releases.depends_on("amdsmi")
    releases.depends_on("comgr")
    releases.depends_on("hipblaslt")
    releases.depends_on("hipfft")
    releases.depends_on("hipsolver")
    releases.depends_on("hipsparse")
    releases.depends_on("hsa-rocr-dev")
    releases.depends_on("miopen-hip")
    releases.depends_on("numactl")
    releases.depends_on("rccl")
    releases.depends_on("rocblas")
    releases.depends_on("rocm-core")
    releases.depends_on("rocm-smi-lib")
    releases.depends_on("rocprofiler-register")
    releases.depends_on("rocprofiler-sdk")
    releases.depends_on("rocrand")
    releases.depends_on("rocsolver")
    releases.depends_on("rocsparse")
    releases.depends_on("roctracer-dev")
    releases.depends_on("python", type=("build", "run"))

    # XLA runs its ld.lld and reads its bitcode. Later releases have both built in.
    depends_on("llvm-amdgpu", when="@:0.9.0", type="run")

    rocm_source_needs(releases)
    _xla_rocm(when="xla=pinned")

    releases.refuse_missing_wheels()
    releases.refuse_missing_trees()
    releases.refuse_unfit_rocm()
    releases.refuse_missing_gpus(AMDGPU_TARGETS)
    releases.refuse_mixed_rocm(components.ROCM)

    for source in releases.trees:
        if fit._rocm_xla_fault(source):
            conflicts(
                "xla=pinned",
                when=f"@={source.version} build_system=bazel",
                msg=f"this release {fit._rocm_xla_fault(source)}; "
                "name a tree that has it with xla=/path, or build another release",
            )

    for gpu, floor in fit.GPU_FLOORS.items():
        conflicts(
            f"amdgpu_target={gpu}",
            when=f"^hip@:{versions.before(floor)}",
            msg=f"{gpu} needs ROCm {floor} or newer",
        )

    def build_py_args(self) -> List[str]:
        return rocm_build_py_args(self)

    def setup_run_environment(self, env: EnvironmentModifications) -> None:
        if self.spec.dependencies("llvm-amdgpu", deptype="run"):
            variables = fit.linker_variables(self.spec["hip"].prefix, self.rocm_llvm())
            for name, value in variables.items():
                env.set(name, value)
