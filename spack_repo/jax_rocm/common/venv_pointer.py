"""Has a user's own pip and uv see the site's packages, and keep to the site's JAX.

A venv reaches those packages through a .pth file, which uv does not read. So it also gets a
*signpost* for each: a .dist-info with the package's metadata, whose RECORD lists only itself. An
installer that replaces or removes the package thus removes the signpost and nothing else.

jax-venv's prefix has a copy of this module and of those that it imports.
"""

import os
import re
import shutil
import sys
import tempfile
from pathlib import Path
from typing import Dict, Iterable, List, Sequence

from .installed import SIGNPOST, Distribution, distributions, importable
from .projects import parse_name

POINTER = "spack-jax.pth"

#: The constraints, and a requirements file that only names them.
HELD, FOR_PIP = "spack-jax-held.txt", "spack-jax-for-pip.txt"

UV_VARIABLE = "UV_CONSTRAINT"


def quick_imports(sites: Sequence[str]) -> str:
    """The last line of a pointer. store_imports.py says what it does."""
    code = Path(__file__).with_name("store_imports.py").read_text("utf-8")
    code += f"serve({ascii(list(sites))})\n"
    return f"import sys; exec({ascii(code)}, {{'__name__': 'spack_jax_imports'}})\n"


def _behind(sites: Sequence[str]) -> Dict[str, Distribution]:
    """Find what a pointer to these folders leads to."""
    return importable(sites, lambda each: each.dist_info.suffix == ".dist-info")


def jax_wheels(sites: Sequence[str]) -> Dict[str, str]:
    """Find the version of each of JAX's own wheels in some site-packages folders."""
    return {
        name: each.version for name, each in sorted(_behind(sites).items()) if parse_name(name)
    }


def constraints(wheels: Dict[str, str], bounds: Iterable[str]) -> Dict[str, str]:
    """The text of both files, by their names."""
    lines = [
        "# The site's JAX, and the releases of each library that have passed a trial on it.",
        *(f"{name}=={version}" for name, version in wheels.items()),
        *bounds,
    ]
    return {HELD: "\n".join(lines) + "\n", FOR_PIP: f"--constraint {HELD}\n"}


def _stale(site: Path, sites: Sequence[str]) -> List[Path]:
    wanted = {os.fsencode(str(each.dist_info)) for each in _behind(sites).values()}
    signposts = (each.dist_info for each in distributions([site]) if each.is_signpost)
    return [path for path in signposts if (path / SIGNPOST).read_bytes() not in wanted]


def _unseen(site: Path, sites: Sequence[str]) -> List[Distribution]:
    present = {each.name for each in distributions([site])}
    return [each for name, each in _behind(sites).items() if name not in present]


def has_signposts(site: Path, sites: Sequence[str]) -> bool:
    return not _stale(site, sites) and not _unseen(site, sites)


def remove_stale_signposts(site: Path, sites: Sequence[str], scratch: Path) -> None:
    """`scratch` is an empty folder on the same disk, so that each goes in one step."""
    for path in _stale(site, sites):
        path.rename(scratch / f"stale-{path.name}")


def add_signposts(site: Path, sites: Sequence[str], scratch: Path) -> None:
    """Add one for each of the site's packages that the user has no copy of."""
    for distribution in _unseen(site, sites):
        original, copied = distribution.dist_info, ["METADATA", "WHEEL"]
        # JAX finds its plugins without these, and would try an old one's during a change.
        if not parse_name(distribution.name):
            copied.append("entry_points.txt")
        contents = {n: (original / n).read_bytes() for n in copied if (original / n).exists()}
        contents.update({"INSTALLER": b"spack-jax-rocm\n", SIGNPOST: os.fsencode(str(original))})
        rows = (f"{original.name}/{name},,\n" for name in [*contents, "RECORD"])
        contents["RECORD"] = "".join(rows).encode()
        (scratch / original.name).mkdir()
        for name, data in contents.items():
            (scratch / original.name / name).write_bytes(data)
        (scratch / original.name).rename(site / original.name)


def _settings_of(venv: Path) -> bytes:
    return (venv / "pip.conf").read_bytes() if (venv / "pip.conf").exists() else b""


def _holding_settings(venv: Path, folder: Path) -> bytes:
    """Add our file to pip.conf as a `requirement`. A `constraint` would clash with the user's."""
    ours, text = (folder / FOR_PIP).as_uri().encode(), _settings_of(venv)
    for pattern, replacement in (
        (rb"file:\S*/" + FOR_PIP.encode(), ours),
        (rb"(?m)^requirement *[=:]", rb"\g<0> " + ours),
        (rb"(?m)^\[install\].*\n", rb"\g<0>requirement = " + ours + b"\n"),
    ):
        changed, count = re.subn(pattern, replacement, text + b"\n", count=1)
        if count:
            return changed[:-1]
    return (text + b"\n" if text else b"") + b"[install]\nrequirement = " + ours + b"\n"


def holds_pip(venv: Path, folder: Path) -> bool:
    return _settings_of(venv) == _holding_settings(venv, folder)


def hold_pip(venv: Path, folder: Path, scratch: Path) -> None:
    """`folder` has the files of `constraints`. The venv's other settings stay."""
    if not holds_pip(venv, folder):
        (scratch / "pip.conf").write_bytes(_holding_settings(venv, folder))
        (scratch / "pip.conf").replace(venv / "pip.conf")


def main() -> None:
    """Run jax-venv, given the user's venv, the way to its packages, and the site's own venv."""
    venv, packages, ours = map(Path, sys.argv[1:])
    shutil.copyfile(str(ours / packages / POINTER), str(venv / packages / POINTER))
    *sites, _ = (ours / packages / POINTER).read_text("utf-8").splitlines()
    with tempfile.TemporaryDirectory(dir=str(venv)) as scratch:
        remove_stale_signposts(venv / packages, sites, Path(scratch))
        add_signposts(venv / packages, sites, Path(scratch))
        hold_pip(venv, ours / "share", Path(scratch))
