"""The wheel that a build leaves: finding it, and keeping a copy for the site."""

import re
import shutil
from pathlib import Path
from typing import Iterable

from .. import files, layout, naming, versions
from ..errors import JaxSetupError, progress
from ._settings import site_setting

WHEELHOUSE = "SPACK_JAX_WHEELHOUSE"


def is_local_version(value: str) -> bool:
    """Whether it can follow the `+` of a version. It may bring that `+` along."""
    version = f"0{value}" if value.startswith("+") else f"0+{value}"
    return version.count("+") == 1 and versions.is_normalized(version)


def find_wheel(folders: Iterable[Path], name: str, version: str, log: Path) -> Path:
    built = [path for folder in folders for path in sorted(folder.glob("*.whl"))]
    fault = f"build.py ended well but made no {name} wheel"
    misnamings = []
    for path in built:
        its_name, _, rest = path.name.partition("-")
        its_version = rest.partition("-")[0]
        if (its_name, re.sub(r"\.post\d+", "", its_version)) == (name, version):
            return path
        if its_name == name:
            fault = f"build.py ended well but made no {name} wheel of version {version}"
        misnamings.append(naming.misnaming(its_name))
    raise JaxSetupError(
        fault,
        *layout.unique(f"found: {path.name}" for path in built),
        *layout.unique(f"misnamed: {why}" for why in misnamings if why),
        f"the log is {log}",
    )


def keep(path: Path, name: str) -> None:
    folder = site_setting(WHEELHOUSE)
    if not folder or not path.exists():
        return
    target = Path(folder, name)
    target.parent.mkdir(parents=True, exist_ok=True)
    if target.suffix == ".whl" and target.exists():
        progress(f"keeping the earlier {target}, whose checksum a release table may hold")
        return
    with files.replacing(target) as scratch:
        shutil.copyfile(path, scratch)
