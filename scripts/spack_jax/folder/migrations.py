"""All that brings what an earlier release stored up to date. tests/stored has a record of each.

In a folder of format 1 the venv itself held NumPy, and without Spack JAX too. Its record had only
the first four fields, so it reads as today's does.
"""

import contextlib
import shlex
from pathlib import Path

from spack_repo.jax_rocm.common.installed import in_prefix
from spack_repo.jax_rocm.common.projects import normalize, parse_name
from spack_repo.jax_rocm.common.receipt import RECEIPT
from spack_repo.jax_rocm.common.requirements import split_requirement, without_extras

from ..host import downloads
from ..resolve.plan import Plan, pip_requirements
from . import activation, defaults
from .record import Record


def is_of_format_1(record: Record) -> bool:
    return bool(record.wheels) and record.format == 1


def steps_before(old: Record, plan: Plan) -> list[Plan]:
    """List what a folder of format 1 must be taken over with, before it can get this plan.

    Its plugin leaves the venv only after the switch, and beside another JAX would find both.
    """
    if old.engine == "venv" and old.plugin and old.plugin != (plan.plugin and plan.plugin.name):
        return [defaults.plan_of(old, plan.python)]
    return []


def inherited_packages(venv: Path, old: Record, plan: Plan) -> list[str]:
    """Name the .dist-info folders in the venv that format 1 put there, and the user did not."""
    if old.wheels and not is_of_format_1(old):
        return old.inherited
    of_jax = [release for release in plan.releases if release not in plan.libraries]
    names = (split_requirement(each)[0] for each in pip_requirements(of_jax, plan.python.tag))
    required = {normalize(without_extras(name)) for name in names}
    return [
        each.dist_info.name
        for each in in_prefix(venv)
        if each.name in required or (parse_name(each.name) and (each.dist_info / RECEIPT).exists())
    ]


def earlier_scripts(folder: Path, record: Record) -> list[str]:
    """Write each `activate` as earlier releases did, so that none is taken for a user's edit."""
    venv, variables = folder / "venv", record.variables
    exports = (f"export {name}={shlex.quote(value)}" for name, value in variables.items())
    of_format_1 = [activation.HEADER, f". {shlex.quote(f'{venv}/bin/activate')}", *exports]
    # Those of f9082af are today's, less the lines that give a user's variables back.
    of_f9082af = (
        [line for line in script.splitlines() if "_spack_jax_undo" not in line]
        for script in activation.scripts(venv, variables).values()
    )
    return ["\n".join([*lines, ""]) for lines in (of_format_1, *of_f9082af)]


def rename_downloads() -> None:
    """The first release kept a wheel in the cache as `CHECKSUM.whl`."""
    for path in downloads.archive().glob("??/" + "[0-9a-f]" * 64 + ".whl"):
        with contextlib.suppress(OSError):  # the home may be read-only, or another run quicker
            path.replace(path.with_suffix(""))
