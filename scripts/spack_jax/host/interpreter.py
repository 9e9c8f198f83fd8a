"""What a Python interpreter is, and what is installed for it."""

import json
import platform
import sys
from dataclasses import dataclass

from spack_repo.jax_rocm.common import JaxSetupError
from spack_repo.jax_rocm.common.files import fingerprint
from spack_repo.jax_rocm.common.installed import Distribution, importable
from spack_repo.jax_rocm.common.ranges import within
from spack_repo.jax_rocm.common.versions import series
from spack_repo.jax_rocm.rules.pythons import OLDEST_PYTHON

from . import process

_DESCRIBE = """
import json, os, platform, sys, sysconfig
print(json.dumps({
    "executable": sys.executable,
    "version": "%d.%d.%d" % sys.version_info[:3],
    "free_threaded": bool(sysconfig.get_config_var("Py_GIL_DISABLED")),
    "base_prefix": os.path.realpath(getattr(sys, "base_prefix", sys.prefix)),
    "prefix": os.path.realpath(sys.prefix),
    "glibc": dict([platform.libc_ver()]).get("glibc", ""),
    "platform": sys.platform.replace("win32", "windows") + "-" + platform.machine().lower(),
}))
"""


def _canonical(name: str) -> str:
    return name.replace("arm64", "aarch64").replace("amd64", "x86_64")


def host_platform() -> str:
    """This machine, as the table names platforms."""
    return _canonical(f"{sys.platform.replace('win32', 'windows')}-{platform.machine().lower()}")


@dataclass(frozen=True)
class Interpreter:
    executable: str
    version: str
    free_threaded: bool
    base_prefix: str
    prefix: str
    platform: str
    #: Empty where the C library is another.
    glibc: str = ""

    @classmethod
    def at(cls, executable: str = sys.executable) -> "Interpreter":
        fault, cure = f"{executable} is not a working Python", "use another, or load its module"
        output = process.run([executable, "-I", "-c", _DESCRIBE], fault, cure, timeout=60)
        try:
            facts = json.loads(output)
            python = cls(**{**facts, "platform": _canonical(facts["platform"])})
        except (ValueError, TypeError, KeyError):
            raise JaxSetupError(fault, cure) from None
        if not within(python.version, f"{OLDEST_PYTHON}:"):
            raise JaxSetupError(
                f"{executable} is Python {python.version}, older than {OLDEST_PYTHON}", cure
            )
        return python

    @property
    def tag(self) -> str:
        """Name it as the table does: `3.12`, `3.14t`."""
        return f"{series(self.version)}t" if self.free_threaded else series(self.version)

    @property
    def key(self) -> str:
        """Tells installations of Python apart, but not the venvs of one."""
        return f"{self.tag}-{fingerprint([self.base_prefix, self.version, self.platform], 8)}"


def packages_of(executable: str) -> dict[str, Distribution]:
    """List what a Python can import, by name."""
    command = [executable, "-I", "-c", "import json, sys; print(json.dumps(sys.path))"]
    path = process.run(command, f"cannot list the packages of {executable}", "mend it")
    return importable(json.loads(path))
