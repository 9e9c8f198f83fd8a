"""The settings that are generated for an environment. None takes the place of a site's rule."""

from __future__ import annotations

import os
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from spack_repo.jax_rocm.common import progress, versions
from spack_repo.jax_rocm.common.projects import normalize
from spack_repo.jax_rocm.rules.transformer_engine import PROJECT
from spack_repo.jax_rocm.toolkit import components
from spack_repo.jax_rocm.toolkit.model import Toolkit
from spack_repo.jax_rocm.trials import trial_names

from .. import REPOSITORY
from ..host.interpreter import Interpreter
from ..host.venvs import venv_python
from ..spack_driver import externals
from ..spack_driver.command import CONCRETIZER, Spack
from ..spack_driver.externals import Packages
from ..spack_driver.fence import fence_around
from ..spack_driver.manifest import NO_COMPILER, QUICK_SOLVE, with_fence
from ..spack_driver.site_settings import for_wheels
from .choice import Choice
from .site import SiteSpack
from .wanted import MODULE, Wanted

#: The name of the list of specs that spack.yaml refers to, and that of our set of modules.
DEFINITION, MODULE_SET = "module", "jax"

_LABEL = "spack-jax-env"


def _of_rocm(rocm: Toolkit, site: SiteSpack) -> Packages:
    """Add only what the site lacks, since its externals refer to each other by version."""
    packages = externals.of_rocm([rocm])
    for own in (each for each in site.externals if each.package in packages):
        if own.version == rocm.version or own.package not in components.ROCM:
            del packages[own.package]
            if own.package == "hip" and os.path.realpath(own.prefix) not in rocm.roots:
                progress(f"note: Spack takes {own.text} in place of {rocm}")
    return packages


def of_python(venv: Path, needs: Iterable[str], site: SiteSpack) -> Packages:
    python = Interpreter.at(str(venv_python(venv)))
    packages = externals.of_python(python, needs, label=_LABEL)
    same = [each for each in site.externals_of("python") if each.version == python.version]
    if [os.path.realpath(each.prefix) for each in same] == [python.base_prefix]:
        # Spack would not know which of two such externals the site's own packages mean.
        del packages["python"]
        for rules in packages.values():
            for entry in (each for each in rules["externals"] if "dependencies" in each):
                first, *others = entry["dependencies"]
                below = {"spec": f"python@={python.version}", "deptypes": first["deptypes"]}
                entry["dependencies"] = [below, *others]
        return packages
    # The site's Python packages are for another Python. A doubled colon hides them.
    theirs = {each.package for each in site.externals if each.package.startswith("py-")}
    for name in sorted({*theirs, "python-venv", *(each.package for each in same)}):
        rules = packages.setdefault(name, {})
        rules["externals:"] = rules.pop("externals", [])
    return packages


def libraries_of(wanted: Wanted) -> list[str]:
    """List what the module has beside JAX, as the values of `jax-venv libraries=`."""
    named = [*wanted.request.libraries, *(name.removeprefix("py-") for name in wanted.rest)]
    known = [*trial_names(), normalize(PROJECT.kind)]
    return sorted({name for name in named if normalize(name) in known})


def _module_spec(wanted: Wanted, choice: Choice) -> str:
    """Spack cannot see why a newer JAX does not fit, and may know other ROCms and Pythons."""
    libraries = libraries_of(wanted)
    words = [MODULE, *([f"libraries={','.join(libraries)}"] if libraries else [])]
    words.append(f"^py-jax@:{versions.base(choice.jax.version)}")
    words.append(f"+rocm ^hip@={choice.rocm.version}" if choice.rocm else "~rocm")
    return " ".join([*words, *([f"^python@={choice.python.version}"] if choice.python else [])])


def _modules(has_rocm: bool) -> dict[str, Any]:
    """Lmod reads Tcl modules too. A set of our own leaves the site's as it is."""
    rocm = "-rocm{^hip.version}" if has_rocm else ""
    tcl = {
        "include": [MODULE],
        "exclude": ["@:"],
        "defaults": [MODULE],  # the last one that was installed
        "projections": {MODULE: f"jax/{{^py-jax.version}}{rocm}-py{{^python.version.up_to_2}}"},
        "hash_length": 7,
        # JAX is bound to its ROCm and its Python, so it needs no other module.
        "all": {
            "autoload": "none",
            "conflict": ["jax"],
            "filter": {"exclude_env_vars": ["LD_LIBRARY_PATH"]},
        },
    }
    places = {"enable": ["tcl"], "roots": {"tcl": "$env/modules"}, "arch_folder": False}
    return {MODULE_SET: {**places, "tcl": tcl}}


def _only_wheels(spack: Spack, packages: Packages, choice: Choice, site: SiteSpack) -> Packages:
    """The fence goes around the site's externals too, or the solver would look behind them."""
    packages = for_wheels(packages, choice.releases)
    if not any(each.is_compiler for each in site.externals):
        packages["gcc"] = {"buildable": False, "externals": [NO_COMPILER]}
    ours = [MODULE, *(release.project.package for release in choice.releases)]
    inside = [*ours, *packages, *(each.package for each in site.externals)]
    return with_fence(packages, fence_around(spack, inside))


def generated(
    spack: Spack, wanted: Wanted, choice: Choice, site: SiteSpack, python: Packages
) -> dict[str, Any]:
    packages = {**(_of_rocm(choice.rocm, site) if choice.rocm else {}), **python}
    packages = externals.with_target(packages, site.target)
    concretizer: dict[str, Any] = CONCRETIZER
    if choice.python and not wanted.rest:
        packages, concretizer = _only_wheels(spack, packages, choice, site), QUICK_SOLVE
    return {
        "definitions": [{DEFINITION: [_module_spec(wanted, choice)]}],
        "repos": {"jax_rocm": str(REPOSITORY)},
        "concretizer": {**concretizer, "unify": True},
        "modules": _modules(bool(choice.rocm)),
        # A part that this ROCm lacks is never built beside it.
        "packages": with_fence(packages, components.ROCM if choice.rocm else ()),
    }
