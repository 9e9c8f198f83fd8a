"""The phases of an install, for a published wheel and for a source build."""

import contextlib
from pathlib import Path
from typing import Any, Iterator, Tuple

from spack.package import (
    BuilderWithDefaults,
    EnvironmentModifications,
    InstallError,
    Prefix,
    Spec,
    execute_install_time_tests,
    join_path,
    register_builder,
    run_after,
)

from .. import table
from ..bazel import Build, environment
from ..errors import JaxSetupError
from ._jax import JaxPackage
from ._wheel import WheelPackage


@contextlib.contextmanager
def _as_install_error() -> Iterator[None]:
    try:
        yield
    except JaxSetupError as error:
        raise InstallError(str(error)) from None


class _Builder(BuilderWithDefaults):
    package_methods: Tuple[str, ...] = ("test_imports",)
    package_attributes: Tuple[str, ...] = ("install_time_test_callbacks",)
    install_time_test_callbacks = ["test_imports"]

    def setup_build_environment(self, env: EnvironmentModifications) -> None:
        if self.pkg.run_tests:
            venv: Any = self.spec["python-venv"].package
            for folder in {venv.purelib, venv.platlib}:
                env.prepend_path("PYTHONPATH", join_path(self.prefix, folder))

    run_after("install")(execute_install_time_tests)


@register_builder("wheel")
class WheelBuilder(_Builder):
    phases = ("install",)

    def install(self, pkg: WheelPackage, spec: Spec, prefix: Prefix) -> None:
        if not pkg.file:
            raise InstallError(
                f"the release table has no wheel for {spec.name}@{spec.version}"
                f"\n  add it with `spack-jax release add`, or set {table.SITE_VARIABLE}"
            )
        pkg.install_wheel(pkg.stage.archive_file, pkg.file.name)


@register_builder("bazel")
class BazelBuilder(_Builder):
    phases = ("build", "install")

    def _build(self, pkg: JaxPackage) -> Build:
        folder = pkg.stage.source_path
        if pkg.is_amd_tree:
            folder = join_path(folder, "jax_rocm_plugin")
        program = pkg.spec["bazel"].prefix.bin.bazel
        return Build(folder, pkg.stage.path, program, environment(pkg.build_py_env()))

    def _wheel(self, pkg: JaxPackage) -> Path:
        return self._build(pkg).wheel(pkg.wheel_name, f"{pkg.spec.version}{pkg.local_version}")

    def build(self, pkg: JaxPackage, spec: Spec, prefix: Prefix) -> None:
        build = self._build(pkg)
        try:
            with _as_install_error():
                pkg.prepare_build()
                if spec.satisfies("@0.4.36:0.4.37"):
                    build.make_git_checkout()
                build.run(spec["python-venv"].command.path, pkg.build_py_args())
                self._wheel(pkg)
        finally:
            build.keep(build.log, spec.format("logs/{name}-{version}-{hash:7}.log"))

    def install(self, pkg: JaxPackage, spec: Spec, prefix: Prefix) -> None:
        with _as_install_error():
            wheel = self._wheel(pkg)
        pkg.install_wheel(str(wheel), wheel.name)
        self._build(pkg).keep(wheel, wheel.name)
