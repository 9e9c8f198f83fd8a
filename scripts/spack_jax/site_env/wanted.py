"""Splits an environment's specs into what the table can judge, and what only Spack can do."""

from __future__ import annotations

import re
from typing import NamedTuple

from spack_repo.jax_rocm.common import JaxSetupError, user_input
from spack_repo.jax_rocm.common.gpus import bare_target, parse_gpus
from spack_repo.jax_rocm.common.lists import unique
from spack_repo.jax_rocm.rules import transformer_engine
from spack_repo.jax_rocm.rules.gpus import known_targets
from spack_repo.jax_rocm.table.loading import load_table

from ..resolve.spec import JAX, Request, library_packages, parse_spec

MODULE = "jax-venv"
TRANSFORMER_ENGINE = transformer_engine.PROJECT.package


class Wanted(NamedTuple):
    request: Request
    #: What `request` leaves out: the range and the other variants of each such package.
    rest: dict[str, tuple[str, list[str]]]

    def has(self, pattern: str) -> bool:
        """Tell whether the rest gives one of JAX's packages such a variant."""
        of_jax = (name for name in self.rest if name.startswith((JAX, MODULE)))
        return any(re.fullmatch(pattern, word) for name in of_jax for word in self.rest[name][1])


def for_spack(typed: str) -> str:
    """Rewrite what `spack-jax install` takes and Spack does not, such as amdgpu_target=MI300X."""

    def targets(match: re.Match[str]) -> str:
        gpus = unique(map(bare_target, parse_gpus(match[1], known_targets(load_table()))))
        return f"amdgpu_target={','.join(gpus) or 'none'}"

    text = re.sub(r" ?([,;]) ?", r"\1", user_input.clean(typed))
    text = re.sub(r"amdgpu_target==?([^\s^%]+)", targets, text)
    return f"{JAX} {text}" if re.match(r"[@+~^]|\w+=", text) else text


def _is_taken(text: str) -> bool:
    try:
        return bool(parse_spec(text))
    except JaxSetupError:
        return False


def _with_their_libraries(
    nodes: dict[str, tuple[str, list[str]]],
) -> dict[str, tuple[str, list[str]]]:
    """Name the packages that `jax-venv libraries=` and TransformerEngine bring."""
    nodes, (_, variants) = dict(nodes), nodes.get(MODULE, (":", []))
    for word in (word for word in variants if word.startswith("libraries")):
        for name in set(word.partition("=")[2].split(",")) - {"none"}:
            nodes.setdefault(f"py-{name}", (":", []))
    if TRANSFORMER_ENGINE in nodes:
        nodes.setdefault("py-flax", (":", []))
    nodes.pop(MODULE, None)
    return {**nodes, MODULE: (":", ["+libfabric"])} if "+libfabric" in variants else nodes


def split(nodes: dict[str, tuple[str, list[str]]]) -> Wanted:
    own, rest = {JAX: JAX}, {}
    for name, (ranges, variants) in _with_their_libraries(nodes).items():
        edge = "" if name in (JAX, *library_packages()) else "^"
        start = f"{edge}{name}" if ranges == ":" else f"{edge}{name}@{ranges}"
        if not _is_taken(start):
            rest[name] = ranges, variants
            continue
        words = [word.replace(":=", "=") for word in variants]
        taken = [word for word in words if _is_taken(f"{start} {word}")]
        own[name] = " ".join([start, *taken])
        if taken != words:
            rest[name] = ranges, [word for word in words if word not in taken]
    # What lies below JAX comes before the libraries, which are roots.
    texts = sorted(own.values(), key=lambda text: (text != own[JAX], not text.startswith("^")))
    wanted = Wanted(parse_spec(" ".join(texts)), rest)
    if wanted.request.rocm is None and wanted.has(r"\+cuda|cuda_arch=.*"):
        wanted.request.rocm = False
    elif wanted.request.rocm is None and (TRANSFORMER_ENGINE in rest or MODULE in rest):
        wanted.request.rocm = True
    return wanted
