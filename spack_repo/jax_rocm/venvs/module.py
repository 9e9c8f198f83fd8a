"""Fills the prefix of jax-venv.

Takes that, its variables as JSON, and the site-packages folders of its dependencies.
"""

import json
import shutil
import sys
import venv
from pathlib import Path

from ..common import site_index
from ..common.command_line import exit_status
from ..common.installed import importable, in_prefix
from ..common.projects import parse_name
from ..install_wheels.placing import Placer, parts_of, site_packages, write_script
from ..rules.libraries import tried_bounds
from ..table.loading import load_table
from . import equipment, site_wheels

#: pip and uv ignore EXTERNALLY-MANAGED in a venv, and the store's owner can write to it. So this
#: Python tells them to install below a link that leads nowhere, and their errors show its name.
_DEAD_END = "THIS JAX IS SHARED. For packages of your own, run jax-venv DIR"
_STARTUP = (
    "import sys, sysconfig; sys.prefix == {prefix!a} and setattr(sysconfig, 'get_paths', "
    "lambda scheme='posix_prefix', vars=None, expand=True, real=sysconfig.get_paths: "
    "real(scheme, vars or dict(base={place!a}, platbase={place!a}), expand))\n"
)


def _link_packages(prefix: Path, sites: list[Path]) -> None:
    """An external may hold other packages too, even a JAX. The first of each name counts."""
    placer = Placer(prefix, prefix, as_links=True)
    for site in sites:
        here, placed = importable([site]), importable([site_packages(prefix)])
        has_other_jax = "jax" in here and "jax" in placed
        hidden = [name for name in here if name in placed or (has_other_jax and parse_name(name))]
        without = parts_of([here.pop(name) for name in hidden], beside=here.values())
        placer.add(site.parents[2], str(site.relative_to(site.parents[2])), without)


def fill(prefix: Path, variables: dict[str, str], sites: list[Path]) -> int:
    for name in ("bin", "lib", "share"):  # a build cache has them, bound to another store
        shutil.rmtree(prefix / name, ignore_errors=True)
    venv.create(prefix, symlinks=True)
    place, index = prefix / "share" / _DEAD_END, equipment.share_of(prefix) / site_index.INDEX
    startup = _STARTUP.format(prefix=str(prefix), place=str(place))
    (site_packages(prefix) / equipment.STARTUP).write_text(startup)
    _link_packages(prefix, sites)
    wheels = site_wheels.labelled(in_prefix(prefix))
    site_wheels.write_index(wheels, index)
    bounds = tried_bounds(load_table(), wheels[0].version)
    settings = equipment.Settings(str(index), bounds, variables, has_links=True)
    equipment.equip(prefix, prefix, wheels, settings)
    command = [*equipment.own_command(prefix), "venv", f"--path={prefix}/bin"]
    write_script(prefix / "bin/jax-venv", command)
    place.symlink_to("nowhere")
    return 0


if __name__ == "__main__":
    given = Path(sys.argv[1]), json.loads(sys.argv[2]), list(map(Path, sys.argv[3:]))
    sys.exit(exit_status(lambda: fill(*given)))
