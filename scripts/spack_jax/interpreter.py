"""What a Python interpreter is, and what is installed for it."""

from __future__ import annotations

import hashlib
import json
import sys
from dataclasses import dataclass

from spack_repo.jax_rocm.errors import JaxSetupError
from spack_repo.jax_rocm.fit import OLDEST_PYTHON
from spack_repo.jax_rocm.versions import series, within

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

_DISTRIBUTIONS = """
import importlib.metadata, json
found = reversed(list(importlib.metadata.distributions()))
print(json.dumps({d.metadata["Name"] or "": [d.version, str(d.locate_file(""))] for d in found}))
"""


def _canonical(platform: str) -> str:
    return platform.replace("arm64", "aarch64").replace("amd64", "x86_64")


def host_platform() -> str:
    """This machine, as the table names platforms."""
    import platform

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
    def at(cls, executable: str = sys.executable) -> Interpreter:
        fault, cure = f"{executable} is not a working Python", "use another, or load its module"
        output = process.run([executable, "-I", "-c", _DESCRIBE], fault, cure, timeout=60)
        try:
            facts = json.loads(output)
            python = cls(**{**facts, "platform": _canonical(facts["platform"])})
        except (ValueError, TypeError, KeyError):
            raise JaxSetupError(fault, cure) from None
        if not within(python.version, f"{OLDEST_PYTHON}:"):
            raise JaxSetupError(
                f"{executable} is Python {python.version}, older than {OLDEST_PYTHON}",
                cure,
            )
        return python

    @property
    def tag(self) -> str:
        """As the table names Pythons: `3.12`, `3.14t`."""
        return f"{series(self.version)}t" if self.free_threaded else series(self.version)

    @property
    def key(self) -> str:
        """Tells installations of Python apart, but not the venvs of one."""
        identity = json.dumps([self.base_prefix, self.version, self.platform])
        return f"{self.tag}-{hashlib.sha256(identity.encode()).hexdigest()[:8]}"


def distributions(executable: str) -> dict[str, tuple[str, str]]:
    """The version and the site-packages folder of each distribution, by its name in lower case."""
    fault = f"cannot list the packages of {executable}"
    found = json.loads(process.run([executable, "-I", "-c", _DISTRIBUTIONS], fault, "mend it"))
    return {name.lower().replace("_", "-"): tuple(facts) for name, facts in found.items()}
