"""Functions that call directives. Spack hashes each call of one, so our recipes use none."""

from typing import Any, Iterable, List, Optional

from spack.package import conflicts, depends_on, resource, variant, version

from .._recipe_data import Catalog, needs, options, refusals
from ..directives import TOOLKITS
from ..fit._limit import Kind

_TO_RUN = ("build", "run")


def declare_needs(found: Iterable[needs.Need], **arguments: Any) -> None:
    for need in found:
        depends_on(need.spec, when=need.when, **arguments)


def declare_refusals(found: Iterable[refusals.Refusal]) -> None:
    for refusal in found:
        conflicts(refusal.spec, when=refusal.when, msg=refusal.message)


def pass_down(package: str, name: str, values: Iterable[str]) -> None:
    declare_needs(needs.same_values(package, name, values), type=_TO_RUN)


class Releases(Catalog):
    def declare_versions(self) -> None:
        for number, source in self.versions().items():
            version(number, **source)
        for label in self.labels():
            variant(label.name, when=label.when, **options.LABEL)
        declare_refusals(refusals.without_label(self))

    def depends_on(self, package: str, **options: Any) -> None:
        if package == TOOLKITS.get(self.project.gpu):
            depends_on(package, **options)
            if package == "cuda":
                declare_refusals(refusals.unfit_wheels(self, [Kind.TOOLKIT]))
            return
        linked = [need for need in needs.libraries(self) if need.spec == package]
        declare_needs(needs.stated(self, package) + linked, **options)

    def tie(
        self, other: "Releases", when: str, within: str = ":", having: Optional["Releases"] = None
    ) -> None:
        for need in needs.same_jax_release(self, other, within):
            depends_on(need.spec, when=f"{need.when} {when}", type=_TO_RUN)
        for refusal in refusals.without_plugin(self, having or other, within):
            conflicts(refusal.spec, when=when, msg=refusal.message)

    def depends_on_pjrt(self) -> None:
        declare_needs(needs.pjrt(self), type=_TO_RUN)

    def depends_on_bazel(self) -> None:
        declare_needs(needs.bazel(self), type="build")
        declare_refusals(refusals.other_bazels(self))

    def refuse_missing_wheels(self) -> None:
        declare_refusals(refusals.absent_wheels(self))
        declare_refusals(refusals.unfit_wheels(self, [Kind.PLATFORM, Kind.PYTHON]))

    def refuse_missing_trees(self) -> None:
        declare_refusals(refusals.unfit_trees(self))

    def refuse_unfit_rocm(self) -> None:
        declare_refusals(refusals.unfit_wheels(self, [Kind.TOOLKIT, Kind.BUILT_ON]))

    def refuse_missing_gpus(self, gpus: List[str]) -> None:
        declare_refusals(refusals.unfit_wheels(self, [Kind.GPU], gpus))

    def refuse_mixed_rocm(self, names: Iterable[str]) -> None:
        declare_refusals(refusals.mixed_rocm(self, list(names)))


class _ReleasesOfRecipe:
    def __get__(self, instance: object, recipe: Any) -> Releases:
        return Releases(recipe.catalog.project.kind, recipe.catalog.project.gpu)


releases = _ReleasesOfRecipe()


def rocm_variants(when: Optional[str] = None) -> None:
    variant("amdgpu_target", when=when, **options.AMDGPU_TARGET)
    variant("older_rocm", when=when, **options.OLDER_ROCM)


def cuda_variants(when: Optional[str] = None) -> None:
    variant("cuda_arch", when=when, **options.CUDA_ARCH)


def build_systems(*values: str, default: str = "wheel", when: Optional[str] = None) -> None:
    variant("build_system", default=default, values=values, when=when, **options.BUILD_SYSTEM)


def follow_pjrt_xla(pjrt: str) -> None:
    resource(when=f"build_system=bazel ^{pjrt} xla=main", **options.MAIN_XLA)


def source_variants(labelled: str = "@0.7.1:") -> None:
    variant("xla", when="build_system=bazel", **options.XLA)
    resource(when="build_system=bazel xla=main", **options.MAIN_XLA)
    variant("local_version", when=f"{labelled} build_system=bazel", **options.LOCAL_VERSION)
