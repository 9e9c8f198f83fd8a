"""A package that installs one wheel of the release table, JAX's or any other."""

import os
import sys
import tempfile
from pathlib import Path
from typing import Any, Dict, List, Optional, Union

from spack_repo.builtin.build_systems.python import PythonExtension

from spack.package import InstallError, Spec, conflicts, depends_on, extends, symlink, variant

from .. import _tools, components, fit, layout, table
from .._recipe_data import Catalog, options
from ..directives import TOOLKITS, fetch_arguments
from ..versions import before, numbers

#: The folder above `spack_repo`.
_ROOT = Path(__file__).resolve().parents[3]


def run_shared_module(spec: Spec, module: str, *arguments: str) -> None:
    """Run a module of this repository under a spec's Python."""
    interpreter = spec["python-venv"].command
    path = os.pathsep.join(filter(None, [os.environ.get("PYTHONPATH"), str(_ROOT)]))
    output = interpreter(
        "-m",
        f"spack_repo.jax_rocm.{module}",
        *arguments,
        output=str,
        error=str,
        fail_on_error=False,
        extra_env={
            "PYTHONPATH": path,
            # A build cache gives each file this date. With another, its bytecode would go stale.
            "SOURCE_DATE_EPOCH": "0",
            table.SITE_VARIABLE: os.pathsep.join(table.site_paths()),
        },
    )
    sys.stdout.write(output)
    if interpreter.returncode:
        raise InstallError(output.strip())


def _below(spec: Spec, *names: str) -> List[Spec]:
    return [s for s in spec.traverse(deptype=("link", "run")) if s.name in names]


def install_wheels(pkg: PythonExtension, wheels: Dict[str, Path], arguments: List[str]) -> None:
    """Hand some wheels, by their file names, to install_wheels.py with these arguments."""
    # Some wheels need a newer libstdc++ than their tag says, or than RHEL 8 has.
    runtimes = _below(pkg.spec, "gcc-runtime")
    providers = [max(runtimes, key=lambda spec: spec.version)] if runtimes else []
    providers += _below(pkg.spec, *components.SYSTEM.values())
    folders = layout.library_folders(spec.prefix for spec in providers)
    places = [f"--prefix={pkg.prefix}", *(f"--library-path={folder}" for folder in folders)]
    with tempfile.TemporaryDirectory(dir=pkg.stage.path) as wheelhouse:
        for name, path in wheels.items():
            symlink(os.path.realpath(path), os.path.join(wheelhouse, name))
        run_shared_module(pkg.spec, "wheels", wheelhouse, *places, *arguments)


class WheelPackage(PythonExtension):
    """Fetches the wheel that suits the spec, and has it installed under the spec's Python."""

    build_system_class = "WheelPackage"
    default_buildsystem = "wheel"

    #: The recipe's share of the table.
    catalog: Catalog
    versions: Dict[Any, Dict[str, Any]]

    variant("build_system", default="wheel", values=("wheel",), **options.BUILD_SYSTEM)

    extends("python")
    conflicts(
        f"^python@:{before(fit.OLDEST_PYTHON)}",
        msg=f"needs Python {fit.OLDEST_PYTHON} or newer",
    )

    for _tool in _tools.WHEEL_LIBRARIES:
        depends_on(_tool.spec, when="build_system=wheel", type="build")

    def __init__(self, spec: Spec) -> None:
        super().__init__(spec)
        # Spack hashes the checksum that it finds here. It does so before the spec counts as
        # concrete, so that is not what to test.
        if spec.versions.concrete and spec.dependencies("python"):
            chosen = self._fetched()
            if chosen:
                self.versions = {**self.versions, spec.version: fetch_arguments(chosen)}

    def _fetched(self) -> Union[table.File, table.Source, None]:
        return self.file

    @property
    def toolkit_version(self) -> str:
        """Empty for the CPU, and for an external that names no toolkit."""
        toolkit = TOOLKITS.get(self.catalog.project.gpu)
        found = self.spec.dependencies(toolkit) if toolkit else []
        return str(found[0].version) if found else ""

    @property
    def python_tag(self) -> str:
        """As the table names Pythons: `3.12`, `3.14t`."""
        interpreter = self.spec["python"]
        series = str(interpreter.version.up_to(2))
        return f"{series}t" if interpreter.satisfies("+freethreading") else series

    @property
    def release(self) -> Optional[table.Release]:
        major = numbers(self.toolkit_version or "0")[0]
        return self.catalog.row_for(str(self.spec.version), major)

    @property
    def file(self) -> Optional[table.File]:
        """The wheel or source archive for this spec, whatever the host is."""
        if not self.release:
            return None
        if self.spec.satisfies("build_system=python_pip"):
            return self.release.sdist
        platform = f"{self.spec.platform}-{self.spec.target.family}"
        return self.release.wheel(self.python_tag, platform)

    def below(self, *names: str) -> List[Spec]:
        """The packages of these names that the installed wheel can use."""
        return _below(self.spec, *names)

    def run_module(self, module: str, *arguments: str) -> None:
        """Run some of the shared code under the spec's Python."""
        run_shared_module(self.spec, module, *arguments)

    def _wheel_arguments(self) -> List[str]:
        """What tells install_wheels.py which wheel this is, and what to bind it to."""
        return [f"--with={self.catalog.project.kind}"]

    def install_wheel(self, path: str, name: str) -> None:
        """Unpack one wheel into the prefix, bind it, and prove that it loads."""
        install_wheels(self, {name: Path(path)}, self._wheel_arguments())
