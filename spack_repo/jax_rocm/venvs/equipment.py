"""What a venv gets beside its packages: constraints, `activate`, and a `spack-jax` of its own."""

from __future__ import annotations

import json
import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from ..common import site_index
from ..common.installed import Distribution
from ..common.projects import canonical
from ..guard import copies
from ..install_wheels.placing import site_packages, write_script
from . import activation
from .activation import CODE
from .site_wheels import site_version

#: In site-packages. Earlier releases had their pointer to the store under this name.
STARTUP = "spack-jax.pth"

_SETTINGS = "settings.json"

#: The part of this repository that a venv carries, since it must work once the checkout is gone.
_CARRIED = "common doctor guard install_wheels rules table toolkit trials venvs releases.json"
_MAIN = "from spack_repo.jax_rocm.venvs.cli import main\n\nraise SystemExit(main())\n"


class Settings(NamedTuple):
    """What a venv hands on to those that are made from it."""

    index_folder: str
    #: The releases of each library that go with its JAX, as pip's constraints.
    bounds: Sequence[str]
    #: What `activate` sets for ROCm and RCCL.
    variables: Mapping[str, str]
    #: Whether its packages are links into a Spack store.
    has_links: bool = False
    #: In a user's own venv, the .dist-info folders that came from the site.
    placed: Sequence[str] = ()


def share_of(venv: Path) -> Path:
    return venv / site_index.SHARE


def read_settings(venv: Path) -> Settings | None:
    path = share_of(venv) / _SETTINGS
    return Settings(**json.loads(path.read_bytes())) if os.path.exists(path) else None


def own_command(venv: Path) -> list[str]:
    """Run the `spack-jax` that a venv carries."""
    return [str(venv / "bin/python"), "-I", "-B", str(share_of(venv) / CODE.parts[0])]


def _carried() -> dict[str, str]:
    top = Path(__file__).parents[1]
    paths = (path for name in _CARRIED.split() for path in [top / name, *top.glob(f"{name}/**/*")])
    wanted = (path for path in paths if path.suffix in (".py", ".json"))
    texts = {str(CODE / path.relative_to(top)): path.read_text("utf-8") for path in wanted}
    return {**texts, f"{CODE.parts[0]}/__main__.py": _MAIN}


def equip(venv: Path, known_as: Path, wheels: Sequence[Distribution], settings: Settings) -> None:
    """Call it once Python has made the venv, and JAX's `wheels` are in it."""
    share, index = share_of(venv), Path(settings.index_folder)
    pins = [f"{canonical(each.name)}=={site_version(each)}" for each in wheels]
    head = "# The site's JAX, and the releases of each library that have passed a trial on it."
    constraints = "\n".join([head, *pins, *settings.bounds, ""])
    series = site_packages(venv).parent.name.removeprefix("python")
    gpu = max((each.project.gpu for each in wheels), default="")
    texts = {
        **_carried(),
        **activation.scripts(known_as, series, index, settings.variables, bool(gpu)),
        site_index.FOR_UV: constraints,
        site_index.FOR_PIP: f"{constraints}--find-links {index.as_uri()}\n",
        _SETTINGS: json.dumps(settings._asdict(), indent=1) + "\n",
    }
    for name, text in texts.items():
        (share / name).parent.mkdir(parents=True, exist_ok=True)
        (share / name).write_text(text, "utf-8", "surrogateescape")
    if gpu:
        copies.write_for_any_jax(share / site_index.GUARD, gpu)
    write_script(share / site_index.COMMANDS / "spack-jax", own_command(known_as))
    # uv makes no venv from another venv's Python, and the one below it may not be on PATH.
    python = share / site_index.COMMANDS / f"python{series}"
    python.unlink(missing_ok=True)
    python.symlink_to((venv / "bin/python").resolve())
    for name in activation.SCRIPTS:
        (venv / "bin" / name).replace(share / activation.PLAIN.format(name))
        (venv / "bin" / name).symlink_to(f"../{site_index.SHARE}/{name}")
