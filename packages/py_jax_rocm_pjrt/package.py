# SPDX-License-Identifier: (Apache-2.0 OR MIT)

from spack_repo.jax_rocm import fit, naming
from spack_repo.jax_rocm._recipe_data import Catalog, needs, options, refusals, source_needs
from spack_repo.jax_rocm.build_system import JaxRocmPackage

from spack.package import *


class PyJaxRocmPjrt(JaxRocmPackage):
    """XLA's PJRT runtime for AMD GPUs."""

    license("Apache-2.0")

    install_revision = 4

    catalog = Catalog("pjrt", "rocm")

    for number, source in catalog.versions().items():
        version(number, **source)
    for label in catalog.labels():
        variant(label.name, when=label.when, **options.LABEL)

    with when("build_system=bazel"):
        variant("xla", **options.XLA)
        variant("local_version", when=options.with_local_version(catalog), **options.LOCAL_VERSION)
        resource(when="xla=main", **options.MAIN_XLA)
        resource(when=f"{options.WITH_ROCM_XLA} xla=pinned", **options.ROCM_XLA)

    for need in needs.python_packages(catalog):
        depends_on(need.spec, when=need.when, type=("build", "run"))

    # hip's version stands for the ROCm release.
    depends_on("hip")

    # Each of ROCm's components, for the wheels that link or open one of its libraries.
    for need in needs.libraries(catalog):
        depends_on(need.spec, when=need.when)

    # Older releases run its ld.lld and read its bitcode.
    depends_on("llvm-amdgpu", when=needs.WITH_LINKER, type="run")

    with when("build_system=bazel"):
        for need in source_needs.ROCM_LIBRARIES:
            depends_on(need.spec, when=need.when)
        for need in source_needs.ROCM_TOOLS + needs.bazel(catalog):
            depends_on(need.spec, when=need.when, type="build")

    for refusal in refusals.of_wheels(catalog) + refusals.of_source_builds(catalog):
        conflicts(refusal.spec, when=refusal.when, msg=refusal.message)
    for refusal in refusals.mixed_rocm(catalog) + refusals.old_drivers():
        conflicts(refusal.spec, when=refusal.when, msg=refusal.message)
    for refusal in refusals.pinned_xla(catalog):
        conflicts(refusal.spec, when=refusal.when, msg=refusal.message)

    @when("build_system=bazel")
    def build_py_args(self) -> List[str]:
        return self._arguments_for(self)

    @when("build_system=bazel")
    def _arguments_for(self, pkg: JaxRocmPackage) -> List[str]:
        """The arguments that build this pjrt, or its plugin, which comes from the same tree."""
        spec, clang, gcc = pkg.spec, pkg.clang(), pkg._host_gcc()
        number = naming.name_number("rocm", pkg.toolkit_version)
        targets = ",".join(spec.variants["amdgpu_target"].value)

        if spec.satisfies("@:0.4.35"):
            args = ["--enable_rocm", "--build_gpu_plugin", f"--gpu_plugin_rocm_version={number}"]
        else:
            args = ["build", f"--wheels={pkg.catalog.project.artifact}"]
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
            variables = fit.linker_variables(self.spec["hip"].prefix, self.rocm_llvm())
            for name, value in variables.items():
                env.set(name, value)
