"""Describes what a machine already has, as Spack's `packages` settings."""

from __future__ import annotations

import os
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from spack_repo.jax_rocm.common import required_tools, versions
from spack_repo.jax_rocm.common.installed import Distribution
from spack_repo.jax_rocm.common.projects import normalize
from spack_repo.jax_rocm.common.requirements import extras_in, split_requirement, without_extras
from spack_repo.jax_rocm.rules.needs import RUN_PACKAGES
from spack_repo.jax_rocm.toolkit import components
from spack_repo.jax_rocm.toolkit.discovery import pip_devel
from spack_repo.jax_rocm.toolkit.llvm import llvm_among
from spack_repo.jax_rocm.toolkit.model import Toolkit

from ..host.interpreter import Interpreter, packages_of
from .settings import literal_path

Packages = dict[str, Any]

#: What installs a wheel. RUN_PACKAGES is what JAX runs on.
BUILD_PACKAGES = tuple(tool.name for tool in required_tools.FOR_WHEELS)


def _add(packages: Packages, spec: str, prefix: str | Path, **more: Any) -> None:
    entry = {"spec": spec, "prefix": literal_path(prefix), **more}
    package = packages.setdefault(spec.partition("@")[0], {"buildable": False, "externals": []})
    if entry not in package["externals"]:
        package["externals"].append(entry)


def rocm_prefixes(rocm: Toolkit) -> dict[str, str]:
    """The prefix of each component that is there."""
    found = {}
    devel = pip_devel(rocm.roots[0]) if rocm.roots else None
    if devel:
        rocm = rocm._replace(roots=(*rocm.roots, devel))
    for name, component in components.ROCM.items():
        if component.libraries:
            found[name] = rocm.root_of(f"lib{component.libraries[0]}.so")
        elif component.marker:
            found[name] = next((r for r in rocm.roots if Path(r, component.marker).exists()), None)
        else:
            llvm = llvm_among(rocm.roots)
            found[name] = llvm.root if llvm else None
    return {name: prefix for name, prefix in found.items() if prefix}


def of_rocm(releases: Iterable[Toolkit]) -> Packages:
    packages: Packages = {}
    for rocm in releases:
        for name, prefix in rocm_prefixes(rocm).items():
            more = {}
            if name == "llvm-amdgpu":  # Spack takes it for a compiler, and asks for its programs
                programs = {"c": f"{prefix}/bin/clang", "cxx": f"{prefix}/bin/clang++"}
                more = {"extra_attributes": {"compilers": programs}}
            _add(packages, f"{name}@{rocm.version}", prefix, **more)
        for stem, name in components.SYSTEM.items():
            root = rocm._replace(roots=(*rocm.roots, "/usr", "/")).root_of(f"lib{stem}.so")
            if root and name not in packages:
                # Its file does not give its version away.
                _add(packages, f"{name}@system", root)
    return dict(sorted(packages.items()))


def with_target(packages: Packages, target: str) -> Packages:
    """Add a site's required target, which Spack gives an external only for the plainest rule."""
    lists = (
        rules.get(key, []) for rules in packages.values() for key in ("externals", "externals:")
    )
    for entry in (entry for some in lists for entry in some if target):
        entry["spec"] += f" target={target}"
    return packages


def _variants(requirements: Iterable[str]) -> dict[str, str]:
    """Each one's name, with its extras as Spack's variants."""
    extras: dict[str, set[str]] = {}
    for name, _ in map(split_requirement, requirements):
        extras.setdefault(without_extras(name), set()).update(extras_in(name))
    return {name: "".join(f"+{each}" for each in sorted(some)) for name, some in extras.items()}


def of_python(
    python: Interpreter,
    others: Iterable[str] = (),
    installed: Mapping[str, Distribution] | None = None,
    label: str = "spack-jax",
) -> Packages:
    """Describe an interpreter, with what JAX needs of its packages and what `others` require.

    `installed` takes the place of the packages that it has now. `label` starts their ids.
    """
    installed = packages_of(python.executable) if installed is None else installed
    packages: Packages = {}
    flavour = "+freethreading" if python.free_threaded else ""
    _add(packages, f"python@{python.version}{flavour}", python.base_prefix, id=f"{label}-python")
    below = [{"id": f"{label}-python", "deptypes": ["build", "run"]}]
    if python.prefix != python.base_prefix:
        # Spack then looks for packages where this venv keeps them. Debian's Python differs.
        _add(packages, "python-venv@1.0", python.prefix, id=f"{label}-venv", dependencies=below)
        below = [*below, {"id": f"{label}-venv", "deptypes": ["build", "run"]}]
    to_run = _variants([*RUN_PACKAGES, *others])
    for name in dict.fromkeys([*to_run, *BUILD_PACKAGES]):
        found = installed.get(normalize(name))
        if not found:
            continue
        version, prefix = found.version, os.path.normpath(found.dist_info / "../../../..")
        # The wheel adds a fourth number of its own.
        if name == required_tools.PATCHELF.name:
            _add(packages, f"{name}@{versions.dotted(versions.numbers(version)[:3])}", prefix)
        else:
            spec = f"py-{name}@{versions.to_spack(version)}{to_run.get(name, '')}"
            _add(packages, spec, prefix, dependencies=below)
    return packages
