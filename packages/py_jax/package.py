# SPDX-License-Identifier: (Apache-2.0 OR MIT)

from spack_repo.jax_rocm.build_systems.jax import JaxPackage
from spack_repo.jax_rocm.build_systems.wheel import run_shared_module
from spack_repo.jax_rocm.directives import needs, options, refusals
from spack_repo.jax_rocm.directives.catalog import Catalog

from spack.package import *


class PyJax(JaxPackage):
    """Array computing with automatic differentiation and compilation for CPUs and GPUs.

    With +rocm it brings the jaxlib, the plugin and the pjrt of its own release, and binds them to
    the site's ROCm. `spack-jax versions` lists the releases that fit a ROCm.
    """

    license("Apache-2.0")

    tags = ["e4s"]

    install_revision = 3

    catalog = Catalog("jax")

    for number, source in catalog.versions().items():
        version(number, **source)
    for label in catalog.labels():
        variant(label.name, when=label.when, **options.LABEL)
    for other in options.only_in_builtin("py-jax"):
        variant(other.name, **other.arguments)
        requires(other.unused, msg=options.BUILTINS_ONLY)

    with default_args(**options.BUILD_SYSTEM):
        variant("build_system", default="wheel", values=("wheel", "python_pip", "bazel"))
        # These were published as source alone. It is pure Python, so pip takes seconds.
        variant(
            "build_system", default="python_pip", values=("python_pip",), when="@:0.4.15,0.4.32"
        )

    # Sticky, or the solver would drop a site's preference for it to reach a newer version. The
    # requirement unsticks it the other way, so that ^hip or amdgpu_target= still turns it on.
    variant("rocm", default=False, sticky=True, description="Run on AMD GPUs")
    requires("+rocm", when="+rocm")
    variant("amdgpu_target", when="+rocm", **options.AMDGPU_TARGET)
    variant("older_rocm", when="+rocm", **options.OLDER_ROCM)
    variant("cuda", default=False, description="Run on NVIDIA GPUs")
    variant("cuda_arch", when="+cuda", **options.CUDA_ARCH)

    with when("build_system=bazel"):
        variant("xla", **options.XLA)
        variant("local_version", when=options.with_local_version(catalog), **options.LOCAL_VERSION)
        resource(when="xla=main", **options.MAIN_XLA)

    with default_args(type=("build", "run")):
        # Python, NumPy, SciPy, ml-dtypes and opt-einsum, within each release's bounds.
        for need in needs.python_packages(catalog):
            depends_on(need.spec, when=need.when)

        # In both directions, so that `py-jax ^py-jaxlib+rocm` means `py-jax+rocm`.
        for flag in ("+rocm", "~rocm", "+cuda", "~cuda"):
            depends_on(f"py-jaxlib{flag}", when=flag)
        depends_on("py-jaxlib+older_rocm", when="+rocm+older_rocm")

        depends_on("py-jax-rocm-plugin build_system=bazel", when="+rocm build_system=bazel")
        depends_on("py-jax-cuda-plugin build_system=bazel", when="+cuda build_system=bazel")

    for tie in needs.accepted_jaxlib(catalog):
        requires(tie.spec, when=tie.when, msg=tie.message)

    with when("+rocm"):
        # AMD tests each plugin with the jax of the same release only.
        for tie in needs.same_jax_release(catalog, Catalog("jaxlib")):
            requires(tie.spec, when=tie.when, msg=tie.message)
        for tie in needs.same_amd_gpus("py-jaxlib"):
            requires(tie.spec, when=tie.when, msg=tie.message)

    with when("+cuda"):
        for tie in needs.same_nvidia_gpus("py-jaxlib"):
            requires(tie.spec, when=tie.when, msg=tie.message)

    with when("build_system=python_pip"), default_args(type="build"):
        depends_on("py-pip")
        depends_on("py-setuptools")
        depends_on("py-wheel")

    with when("build_system=bazel"), default_args(type="build"):
        for need in needs.bazel(catalog):
            depends_on(need.spec, when=need.when)
        depends_on("llvm+clang", when="~rocm platform=linux")
        depends_on("llvm-amdgpu", when="+rocm")
        depends_on("c", when="platform=darwin")

    for refusal in refusals.of_wheels(catalog) + refusals.of_source_builds(catalog):
        conflicts(refusal.spec, when=refusal.when, msg=refusal.message)
    for refusal in refusals.without_plugin(catalog, Catalog("plugin", "rocm")):
        conflicts(refusal.spec, when="+rocm", msg=refusal.message)
    for refusal in refusals.other_platforms("rocm"):
        conflicts(refusal.spec, when="+rocm", msg=refusal.message)
    conflicts(
        "+rocm+cuda", msg="choose +rocm or +cuda; where +rocm is preferred, write +cuda~rocm"
    )

    @when("build_system=bazel")
    def build_py_args(self) -> List[str]:
        return [
            "build",
            "--wheels=jax",
            f"--clang_path={self.clang()}",
            *self.bazel_options("--repo_env=ML_WHEEL_TYPE=release"),
            *self.common_build_py_args(),
        ]

    def test_doctor(self) -> None:
        """run the checks of spack-jax doctor"""
        is_for_cpu = self.spec.satisfies("~rocm~cuda")
        run_shared_module(
            self.spec, "doctor", "--expect-cpu" if is_for_cpu else "--require-plugin"
        )
