"""The distributions that are installed in some site-packages folders.

This goes by the names of their folders. importlib.metadata would open a file of each, which is too
slow for the guard on a parallel file system.
"""

import contextlib
import csv
import os
import re
from pathlib import Path
from typing import Callable, Dict, Iterable, List, Optional, Union

from .projects import Project, normalize, project_of
from .receipt import Receipt, read_receipt

#: Venvs of earlier releases have .dist-info folders that stand for a wheel elsewhere, with this.
SIGNPOST = "spack-jax-signpost.txt"

#: What a site's JAX has at the end of its version, as in 0.10.2+rocm7.2.0.h1a2b3c4d.
SITE_LABEL = re.compile(r"[+.]((rocm|cuda|cpu)[0-9.]*\.h[0-9a-f]{8})$")

_SITE_PACKAGES = "lib*/python*/site-packages"

Folders = Iterable[Union[str, Path]]


class Distribution:
    def __init__(
        self, name: str, version: str, dist_info: Path, project: Optional[Project] = None
    ) -> None:
        self.name, self.version, self.dist_info = normalize(name), version, dist_info
        self.project = project or project_of(name)
        self._receipt: Optional[Receipt] = None

    def __str__(self) -> str:
        return f"{self.name} {self.version}"

    @property
    def is_signpost(self) -> bool:
        return (self.dist_info / SIGNPOST).exists()

    @property
    def receipt(self) -> Optional[Receipt]:
        self._receipt = self._receipt or read_receipt(self.dist_info)
        return self._receipt

    @property
    def rows(self) -> List[List[str]]:
        """Read its RECORD: each file's name, checksum and size."""
        try:
            lines = (self.dist_info / "RECORD").read_text("utf-8", "replace").splitlines()
        except (FileNotFoundError, NotADirectoryError):
            return []
        return list(filter(None, csv.reader(lines)))

    @property
    def files(self) -> List[str]:
        """List the absolute path of all that its RECORD names, there or not."""
        folder = os.path.abspath(self.dist_info.parent)
        return [os.path.normpath(os.path.join(folder, row[0])) for row in self.rows]

    @property
    def libraries(self) -> List[Path]:
        return [Path(path) for path in self.files if is_shared_library(path)]


def distribution_at(dist_info: Path) -> Distribution:
    name, _, rest = dist_info.stem.partition("-")
    version = rest.partition("-")[0]
    if not version:  # a checkout's .egg-info
        with contextlib.suppress(OSError):
            text = (dist_info / "PKG-INFO").read_text("utf-8", "replace")
            version = "".join(re.findall(r"(?m)^Version: *(\S+)", text)[:1])
    return Distribution(name, SITE_LABEL.sub("", version), dist_info)


def distributions(
    folders: Folders, suffixes: Iterable[str] = (".dist-info",)
) -> List[Distribution]:
    """List them all, signposts too, in the order of the folders."""
    found: List[Distribution] = []
    for folder in folders:
        with contextlib.suppress(OSError):
            names = sorted(
                name for name in os.listdir(folder or ".") if name.endswith(tuple(suffixes))
            )
            found += (distribution_at(Path(folder, name)) for name in names)
    return found


def importable(
    folders: Folders, is_wanted: Callable[[Distribution], object] = bool
) -> Dict[str, Distribution]:
    """Find, for each name, the one that Python would import from these folders."""
    found: Dict[str, Distribution] = {}
    for each in distributions(folders, (".dist-info", ".egg-info")):
        if each.name not in found and is_wanted(each) and not each.is_signpost:
            found[each.name] = each
    return found


def in_prefix(prefix: Path) -> List[Distribution]:
    """List those of a venv or a Spack prefix, but for signposts."""
    # lib64 is often a link to lib.
    folders = {path.resolve(): path for path in sorted(prefix.glob(_SITE_PACKAGES))[::-1]}
    return [each for each in distributions(folders.values()) if not each.is_signpost]


def lost_files(paths: Iterable[str]) -> List[str]:
    """Pick those that are gone. Bytecode may come and go."""
    return [path for path in paths if not path.endswith(".pyc") and not os.path.exists(path)]


def is_shared_library(path: str) -> bool:
    return bool(re.search(r"\.so(\.\d+)*$", path))
