"""Looks in a new JAX for the private names that the guard uses."""

import ast
import contextlib
from collections.abc import Iterator
from pathlib import Path

from spack_repo.jax_rocm.common import progress
from spack_repo.jax_rocm.guard.private_names import BRIDGE, PRIVATE_NAMES

from .origin import as_wheel


def _defined(body: list[ast.stmt]) -> Iterator[str]:
    for node in body:
        if isinstance(node, ast.ClassDef):
            yield from (f"{node.name}.{name}" for name in _defined(node.body))
        elif isinstance(node, ast.FunctionDef):
            yield node.name
        elif isinstance(node, ast.AnnAssign):
            yield ast.unparse(node.target)
        elif isinstance(node, ast.Assign):
            yield from map(ast.unparse, node.targets)


def report_missing(path: Path) -> None:
    """`path` is a wheel of jax."""
    wheel = as_wheel(path)
    found: set[str] = set()
    with wheel.open() as archive, contextlib.suppress(KeyError, SyntaxError, ValueError):
        source = archive.open(f"{BRIDGE.replace('.', '/')}.py").read(1 << 22)
        found.update(_defined(ast.parse(source).body))
    if missing := [name for name in PRIVATE_NAMES if name not in found]:
        progress(
            f"warning: {wheel} lacks {', '.join(missing)} in {BRIDGE}, which the guard uses\n"
            "  a job that would land on the CPU still fails, but in JAX's own words; "
            "adapt spack_repo/jax_rocm/guard/hooks.py"
        )
