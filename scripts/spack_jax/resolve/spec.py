"""The part of Spack's spec syntax that can be answered from the table, before Spack starts."""

from __future__ import annotations

import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field

from spack_repo.jax_rocm.common import JaxSetupError, user_input
from spack_repo.jax_rocm.common.gpus import parse_gpus
from spack_repo.jax_rocm.common.projects import Project
from spack_repo.jax_rocm.common.ranges import within
from spack_repo.jax_rocm.rules.gpus import known_targets
from spack_repo.jax_rocm.table.entries import Release, requirement_package
from spack_repo.jax_rocm.table.loading import SITE_VARIABLE, load_table

JAX = Project("jax").package
_ROCM_PACKAGES = [Project(kind, "rocm").package for kind in ("plugin", "pjrt")]
_BELOW_JAX = [Project("jaxlib").package, *_ROCM_PACKAGES]
_OURS = [JAX, *_BELOW_JAX]

_TOKEN = re.compile(
    r"""\s*(?:
      (?P<key>\w+)==?(?P<value>(?:[\w,;.-]|:(?i:xnack|sramecc)[+-]?)+)
    | (?P<edge>[\^%]?)\s*(?P<name>[a-z][a-z0-9_.-]*)
    | @(?P<version>[=:0-9][\w=:,.-]*)
    | (?P<sign>\+\+?|~~?)(?P<flag>[\w.]+)
    )""",
    re.VERBOSE | re.ASCII,
)


def library_packages() -> dict[str, str]:
    """The name of each in the table, by its package."""
    return {Project(name).package: name for name in load_table().libraries()}


def _is_label(package: str, flag: str, has_version: bool) -> bool:
    """Whether `+flag` ends a site's version, as in `0.10.0+site1`, and is no variant."""
    releases = (each for each in load_table().releases if each.project.package == package)
    return has_version and any(each.version.endswith(f"+{flag}") for each in releases)


@dataclass
class Request:
    text: str
    #: None leaves it to what the machine has.
    rocm: bool | None = None
    older_rocm: bool = False
    gpus: list[str] = field(default_factory=list)
    free_threaded: bool | None = None
    #: Version constraints and local version labels, by package.
    versions: dict[str, str] = field(default_factory=dict)
    labels: dict[str, str] = field(default_factory=dict)
    #: If there are any, the only releases to choose from, each as `name version`.
    only: Collection[str] = ()
    #: Those that it asks for beside JAX, by a name such as orbax-checkpoint.
    libraries: list[str] = field(default_factory=list)
    #: The text of each spec that it is made of, by that spec's package.
    specs: dict[str, str] = field(default_factory=dict)
    is_of_libraries_alone: bool = True
    #: More ranges that some packages must lie in, besides the spec's own.
    bounds: Sequence[tuple[str, str]] = ()

    def allows(self, release: Release) -> bool:
        if self.only and str(release) not in self.only:
            return False
        package, label = release.project.package, release.version.partition("+")[2]
        if not all(within(release.version, to) for of, to in self.bounds if of == package):
            return False
        constraint = self.versions.get(package, ":")
        if package in self.labels:
            public = release.version.partition("+")[0]
            return self.labels[package] == label and within(public, constraint)
        return within(release.version, constraint)

    def text_of_library(self, name: str) -> str:
        package = requirement_package(name)
        version, label = self.versions.get(package), self.labels.get(package)
        return package + (f"@{version}" if version else "") + (f"+{label}" if label else "")

    def _refuse(self, part: str) -> JaxSetupError:
        return JaxSetupError(
            f"`spack-jax install` does not take {part.strip()!r}",
            "it installs wheels for ROCm or the CPU: py-jax with @VERSION, +rocm, ~rocm, "
            "+older_rocm, amdgpu_target=, ^hip@ and ^python@; and +LABEL after the version of a "
            f"wheel that ${SITE_VARIABLE} lists",
            f"and beside it, each with @VERSION or without: {', '.join(library_packages())}",
            f"for anything else use Spack itself: spack-jax spack install {self.text}",
        )

    def _want_rocm(self, wanted: bool) -> None:
        if self.rocm == (not wanted):
            raise JaxSetupError(f"{self.text!r} asks both for ROCm and against it", "choose one")
        self.rocm = wanted

    def _flag(self, package: str, flag: str, on: bool) -> bool:
        if (package, flag) == ("python", "freethreading"):
            self.free_threaded = on
        elif on and _is_label(package, flag, package in self.versions):
            self.labels[package] = flag
        elif package not in _OURS or flag == "nccl":
            return False
        elif flag == "rocm":
            self._want_rocm(on)
        elif flag == "older_rocm":
            if on:
                self._want_rocm(True)
            self.older_rocm = on
        else:
            return (flag, on) == ("cuda", False)
        return True

    def _take(self, package: str, token: re.Match[str]) -> bool:
        if token["version"]:
            return self.versions.setdefault(package, token["version"]) == token["version"]
        if token["flag"]:
            return self._flag(package, token["flag"], token["sign"].startswith("+"))
        if token["key"] == "amdgpu_target" and package in _OURS:
            self.gpus += parse_gpus(token["value"], known_targets(load_table()))
            if self.gpus:
                self._want_rocm(True)
            return True
        return (token["key"], token["value"]) == ("build_system", "wheel")

    def _name(self, token: re.Match[str]) -> str:
        """The package that the tokens from here on are about."""
        package, libraries = token["name"].removeprefix("jax_rocm."), library_packages()
        others = (JAX, *_BELOW_JAX, "hip", "python") if token["edge"] else (JAX,)
        is_repeated = not token["edge"] and package in self.specs
        if is_repeated or package not in (*others, *libraries):
            raise self._refuse(token.group())
        if package in ("hip", *_ROCM_PACKAGES):
            self._want_rocm(True)
        if package in libraries and libraries[package] not in self.libraries:
            self.libraries.append(libraries[package])
        return package


def added_to(new: Request, to: Request) -> Request:
    """A request for libraries, on top of an earlier one. Where both name one, the new stands."""
    return parse_spec(" ".join({**to.specs, **new.specs}.values()))


def without_libraries(request: Request, names: Collection[str]) -> Request:
    """What a library's spec says of JAX, as in `py-flax ^py-jax~rocm`, stays."""
    packages = "|".join(re.escape(requirement_package(name)) for name in names)
    text = re.sub(rf"(\^ ?)?\b({packages})(?![\w-])( ?@[^\s^]+)?", "", request.text)
    return parse_spec(re.sub(rf"^\s*\^ ?(?={JAX}(?!-))", "", text)) if names else request


def parse_spec(text: str) -> Request:
    text = re.sub(r" ?([,;]) ?", r"\1", user_input.clean(text))
    request, root, package, position = Request(text or JAX), JAX, JAX, 0
    while request.text[position:]:
        token = _TOKEN.match(request.text, position)
        if not token:
            raise request._refuse(request.text[position:])
        if token["name"]:
            package = request._name(token)
            root = root if token["edge"] else package
        elif not request._take(package, token):
            raise request._refuse(token.group())
        request.specs[root] = (request.specs.get(root, "") + token.group()).strip()
        request.is_of_libraries_alone &= package in map(requirement_package, request.libraries)
        position = token.end()
    # As in Spack, these two exist only with +rocm, even where they ask for nothing.
    if request.rocm is None and re.search("amdgpu_target|older_rocm", text):
        request.rocm = True
    return request
