"""A package that installs one wheel of the release table, JAX's or any other."""

import os
import sys
import tempfile
from pathlib import Path
from typing import Any, Dict, List, Optional, Tuple, Union

from spack_repo.builtin.build_systems.python import PythonExtension

from spack.package import (
    BuilderWithDefaults,
    EnvironmentModifications,
    InstallError,
    Prefix,
    Spec,
    conflicts,
    depends_on,
    execute_install_time_tests,
    extends,
    join_path,
    register_builder,
    run_after,
    symlink,
    variant,
)

from ..common import bytecode_dates, required_tools
from ..common.other_python import module_arguments
from ..common.projects import TOOLKIT_PACKAGES
from ..common.ranges import before
from ..common.versions import numbers
from ..directives import options
from ..directives.catalog import Catalog
from ..directives.fetching import fetch_arguments
from ..rules.pythons import OLDEST_PYTHON
from ..table.entries import File, Release, Source
from ..table.loading import SITE_VARIABLE, site_table_paths
from ..toolkit import components
from ..toolkit.folders import library_folders


def run_shared_module(spec: Spec, module: str, *arguments: str) -> None:
    """Run a module of this repository under a spec's Python."""
    interpreter = spec["python-venv"].command
    output = interpreter(
        *module_arguments(module),
        *arguments,
        output=str,
        error=str,
        fail_on_error=False,
        extra_env={SITE_VARIABLE: os.pathsep.join(site_table_paths())},
    )
    sys.stdout.write(output)
    if interpreter.returncode:
        raise InstallError(output.strip())


def usable_below(spec: Spec, *names: str) -> List[Spec]:
    """List the packages of these names that a spec can use once it is installed."""
    return [s for s in spec.traverse(deptype=("link", "run")) if s.name in names]


def install_wheels(pkg: PythonExtension, wheels: Dict[str, Path], arguments: List[str]) -> None:
    """Hand some wheels, by their file names, to install_wheels.py with these arguments."""
    # Some wheels need a newer libstdc++ than their tag says, or than RHEL 8 has.
    runtimes = usable_below(pkg.spec, "gcc-runtime")
    providers = [max(runtimes, key=lambda spec: spec.version)] if runtimes else []
    providers += usable_below(pkg.spec, *components.SYSTEM.values())
    folders = library_folders(spec.prefix for spec in providers)
    places = [f"--prefix={pkg.prefix}", *(f"--library-path={folder}" for folder in folders)]
    with tempfile.TemporaryDirectory(dir=pkg.stage.path) as wheelhouse:
        for name, path in wheels.items():
            symlink(os.path.realpath(path), os.path.join(wheelhouse, name))
        run_shared_module(pkg.spec, "install_wheels", wheelhouse, *places, *arguments)


class WheelPackage(PythonExtension):
    """Fetches the wheel that suits the spec, and has it installed under the spec's Python."""

    build_system_class = "WheelPackage"
    default_buildsystem = "wheel"

    #: The recipe's share of the table.
    catalog: Catalog
    versions: Dict[Any, Dict[str, Any]]

    variant("build_system", default="wheel", values=("wheel",), **options.BUILD_SYSTEM)

    extends("python")
    conflicts(f"^python@:{before(OLDEST_PYTHON)}", msg=f"needs Python {OLDEST_PYTHON} or newer")

    for _tool in required_tools.WHEEL_LIBRARIES:
        depends_on(_tool.spec, when="build_system=wheel", type="build")

    def __init__(self, spec: Spec) -> None:
        super().__init__(spec)
        # Spack hashes the checksum that it finds here. It does so before the spec counts as
        # concrete, so that is not what to test.
        if spec.versions.concrete and spec.dependencies("python"):
            chosen = self.to_fetch()
            if chosen:
                self.versions = {**self.versions, spec.version: fetch_arguments(chosen)}

    def to_fetch(self) -> Union[File, Source, None]:
        return self.file

    @property
    def toolkit_version(self) -> str:
        """Return the version of ROCm or CUDA: empty for the CPU, and for a bare external."""
        toolkit = TOOLKIT_PACKAGES.get(self.catalog.project.gpu)
        found = self.spec.dependencies(toolkit) if toolkit else []
        return str(found[0].version) if found else ""

    @property
    def python_tag(self) -> str:
        """Name the spec's Python as the table does: `3.12`, `3.14t`."""
        interpreter = self.spec["python"]
        series = str(interpreter.version.up_to(2))
        return f"{series}t" if interpreter.satisfies("+freethreading") else series

    @property
    def release(self) -> Optional[Release]:
        major = numbers(self.toolkit_version or "0")[0]
        return self.catalog.row_for(str(self.spec.version), major)

    @property
    def file(self) -> Optional[File]:
        """The wheel or source archive for this spec, whatever the host is."""
        if not self.release:
            return None
        if self.spec.satisfies("build_system=python_pip"):
            return self.release.sdist
        platform = f"{self.spec.platform}-{self.spec.target.family}"
        return self.release.wheel(self.python_tag, platform)

    def install_wheels_arguments(self) -> List[str]:
        """What tells install_wheels.py which wheel this is, and what to bind it to."""
        return [f"--with={self.catalog.project.kind}"]

    def install_wheel(self, path: str, name: str) -> None:
        """Unpack one wheel into the prefix, bind it, and prove that it loads."""
        install_wheels(self, {name: Path(path)}, self.install_wheels_arguments())

    def _post_buildcache_install_hook(self) -> None:
        bytecode_dates.date_today(Path(self.prefix))


class TestingBuilder(BuilderWithDefaults):
    """Runs the import test where Spack is asked for tests."""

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
class WheelBuilder(TestingBuilder):
    phases = ("install",)

    def install(self, pkg: WheelPackage, spec: Spec, prefix: Prefix) -> None:
        if not pkg.file:
            raise InstallError(
                f"the release table has no wheel for {spec.name}@{spec.version}"
                f"\n  add it with `spack-jax release add`, or set {SITE_VARIABLE}"
            )
        pkg.install_wheel(pkg.stage.archive_file, pkg.file.name)
