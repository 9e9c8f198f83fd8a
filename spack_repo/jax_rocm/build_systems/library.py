"""A library on top of JAX, or one that those need, from the table's wheels."""

import re
from typing import Any, Collection

from spack.package import (
    InstallError,
    SkipTest,
    Spec,
    conflicts,
    depends_on,
    variant,
    version,
    when,
    which,
)

from ..directives import needs, options, refusals
from ..directives.catalog import Catalog
from ..directives.hidden import Hidden, LibraryCatalog
from ..rules.libraries import has_trial
from .wheel import WheelPackage, run_shared_module


def _wheels(catalog: Catalog) -> None:
    for number, source in catalog.versions().items():
        # Builtin may have a newer one, which would be compiled and has passed no trial.
        version(number, preferred=True, **source)
    for label in catalog.labels():
        variant(label.name, when=label.when, **options.LABEL)
    for extra in catalog.extras():
        variant(extra.name, default=False, when=extra.when, description="An extra of the wheel")
    with when("build_system=wheel"):
        for need in needs.python_packages(catalog) + needs.tried_libraries(catalog):
            depends_on(need.spec, when=need.when, type=("build", "run"))
    for refusal in refusals.of_wheels(catalog) + refusals.of_trials(catalog):
        conflicts(refusal.spec, when=refusal.when, msg=refusal.message)


def _as_in_builtin(hidden: Hidden, of_table: Collection[str]) -> None:
    """A version that the table has too is a wheel, unless a spec or a lock file says otherwise."""
    for number, source in hidden.versions.items():
        values = ("wheel", "python_pip") if number in of_table else ("python_pip",)
        if number not in of_table:
            version(number, **{**source, "preferred": False})
        with when(f"@={number}"):
            variant("build_system", default=values[0], values=values, **options.BUILD_SYSTEM)
    with when("build_system=python_pip"):
        for need in hidden.dependencies:
            depends_on(need.spec, when=need.when, type=need.types)
        for spec, condition, message in hidden.conflicts:
            conflicts(spec, when=condition, msg=message)


def _builtins_variants(hidden: Hidden) -> None:
    """For a wheel each is an extra, which brings the dependencies that builtin gives it."""
    for other in hidden.variants:
        variant(other.name, **other.arguments)
    flags = {f"+{other.name}" for other in hidden.variants}
    with when("build_system=wheel"):
        for need in hidden.dependencies:
            if "run" in need.types and flags & set(re.findall(r"\+[\w-]+", need.when or "")):
                depends_on(need.spec, when=need.when, type=need.types)


def library_versions(catalog: LibraryCatalog) -> LibraryCatalog:
    """Declare the table's wheels with what they need, and builtin's versions."""
    _builtins_variants(catalog.hidden)
    _wheels(catalog)
    _as_in_builtin(catalog.hidden, catalog.versions())
    return catalog


class LibraryPackage(WheelPackage):
    """Its recipe calls `library_versions`."""

    build_system_class = "LibraryPackage"

    catalog: LibraryCatalog

    def __init__(self, spec: Spec) -> None:
        super().__init__(spec)
        if spec.versions.concrete and spec.satisfies("build_system=python_pip"):
            source = self.catalog.hidden.versions.get(str(spec.version))
            self.versions = {**self.versions, spec.version: source} if source else self.versions

    def url_for_version(self, number: Any) -> str:
        if "url" in self.versions.get(number, {}) or not self.catalog.hidden.recipe:
            return str(super().url_for_version(number))
        return str(self.catalog.hidden.recipe(self.spec).url_for_version(number))

    def patch(self) -> None:
        """Give builtin's versions the patches that builtin has for them."""
        if not self.spec.satisfies("build_system=python_pip"):
            return
        for condition, patches in self.catalog.hidden.recipe.patches.items():
            for each in patches if self.spec.satisfies(condition) else []:
                if not each.path:
                    raise InstallError(
                        f"builtin patches this version from {each.path_or_url}"
                        f"\n  use another version, or builtin.{self.name}"
                    )
                flags = [f"-p{each.level}", f"-d{each.working_dir}", *["-R"] * each.reverse]
                which("patch", required=True)("-s", "-i", each.path, *flags)

    def test_trial(self) -> None:
        """run the trial that found its range of JAX"""
        if not self.release or not has_trial(self.release.name):
            raise SkipTest("this has no trial")
        run_shared_module(self.spec, "trials", self.release.name)
