"""Asks a site's Spack about its settings, which only Spack can merge and parse."""

from __future__ import annotations

import json
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

from spack_repo.jax_rocm.common import JaxSetupError
from spack_repo.jax_rocm.common.ranges import outside
from spack_repo.jax_rocm.common.versions import numbers

from ..spack_driver import inside_spack
from ..spack_driver.command import Spack


class External(NamedTuple):
    package: str
    version: str
    #: Empty for one that is known by its modules.
    prefix: str
    is_compiler: bool
    #: Whether the site forbids building that package.
    is_only: bool
    #: How a message names it.
    text: str


class Bound(NamedTuple):
    """The versions that a package must have, or that are preferred."""

    package: str
    ranges: str
    reason: str
    is_preference: bool = False


class SiteSpack(NamedTuple):
    #: The specs of the command line, and those that count: the environment's, if there is one.
    typed: list[str]
    roots: list[str]
    #: The range and the variants of each package that the roots name.
    nodes: dict[str, tuple[str, list[str]]]
    externals: list[External]
    bounds: list[Bound]
    #: The processor that it requires of all packages, if any.
    target: str

    def externals_of(self, package: str) -> list[External]:
        """List them, newest first."""
        found = (each for each in self.externals if each.package == package)
        return sorted(found, key=lambda each: numbers(each.version), reverse=True)


def _ask(spack: Spack, env: Path | None, fault: str, *arguments: str) -> Any:
    script = Path(inside_spack.__file__).with_name("site_rules.py")
    where: list[str | Path] = ["-e", env] if env else []
    output = spack.run(fault, "correct what Spack names", *where, "python", script, *arguments)
    return json.loads(output.splitlines()[-1])


def _bounds(package: str, kind: str, ranges: str, text: str) -> Iterator[Bound]:
    """A version such as `main` is for Spack alone to judge."""
    if re.fullmatch("[0-9.:,=]+", ranges) and ":" not in ranges.split(","):
        allowed = outside([ranges.replace("=", "")]) if kind == "conflict" else ranges
        yield Bound(package, allowed, f"the site's rule {text}", kind == "prefer")


def describe(spack: Spack, env: Path | None, spec: str) -> SiteSpack:
    said = _ask(spack, env, "Spack cannot read the specs or its settings", "describe", spec)
    externals = [External(**each) for each in said["externals"]]
    bounds = [bound for rule in said["rules"] for bound in _bounds(*rule)]
    return SiteSpack(
        said["typed"], said["roots"], said["nodes"], externals, bounds, said["target"]
    )


def broken_rules(spack: Spack, env: Path) -> list[str]:
    """Name the rules without which the environment could be solved."""
    try:
        found = _ask(spack, env, "", "broken")
    except JaxSetupError:  # then Spack's own words are all that there is
        return []
    return [f"{rule} cannot hold for {', '.join(packages[:4])}" for rule, packages in found]
