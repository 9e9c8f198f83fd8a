"""How to start the Bazel in a prefix."""

import zipfile
from pathlib import Path
from typing import Dict, List, NamedTuple


class Bazel(NamedTuple):
    path: str
    startup_options: List[str]
    variables: Dict[str, str]


def bazel_in(prefix: str) -> Bazel:
    """Go past the script that some distributions put in front of it.

    conda-forge's script splits arguments at spaces, and in 8.7.0 it fails on `--version`.
    """
    real = Path(prefix, "bin", "bazel-real")
    if not real.exists():
        return Bazel(str(real.with_name("bazel")), [], {})
    unpacked, java = Path(prefix, "share", "bazel", "install"), Path(prefix, "lib", "jvm")
    if not unpacked.is_dir():
        return Bazel(str(real), [], {})
    # conda-forge's tools find their libraries only from where the package has unpacked them.
    with zipfile.ZipFile(real) as archive:
        key = archive.read("install_base_key").decode().strip()
    return Bazel(str(real), [f"--install_base={unpacked / key}"], {"JAVA_HOME": str(java)})
