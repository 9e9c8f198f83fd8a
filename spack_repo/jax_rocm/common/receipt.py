"""The receipt in each installed wheel's .dist-info: where it came from and what it is bound to."""

import json
from pathlib import Path
from typing import Any, Dict, List, NamedTuple, Optional, Tuple

from .projects import TITLES

RECEIPT = "spack-jax.json"
FORMAT = 1


class Binding(NamedTuple):
    """The ROCm or CUDA in a wheel's search path."""

    gpu: str
    version: str
    roots: Tuple[str, ...]


class Receipt(NamedTuple):
    """A field that is None is left out of the file."""

    name: str
    version: str
    file: str
    sha256: str
    #: A second name under which its package imports.
    alias: Optional[str] = None
    binding: Optional[Binding] = None
    #: The GPUs that a source build was for.
    targets: Optional[List[str]] = None
    rpath: Optional[List[str]] = None
    #: The ROCm libraries that came with its own, and its own, relative to site-packages.
    resolved: Optional[List[str]] = None
    loaded: Optional[List[str]] = None
    warnings: Optional[List[str]] = None

    def as_json(self) -> Dict[str, Any]:
        fields = {name: value for name, value in self._asdict().items() if value is not None}
        if self.binding:
            gpu, version, roots = fields.pop("binding")
            fields[gpu] = {"version": version, "roots": list(roots)}
        return {"format": FORMAT, **fields}


def read_receipt(dist_info: Path) -> Optional[Receipt]:
    """Return None if it is damaged, or if another installer put the wheel there."""
    try:
        fields = dict(json.loads((dist_info / RECEIPT).read_bytes()))
        for gpu in set(TITLES) & set(fields):
            fields["binding"] = Binding(gpu, fields[gpu]["version"], tuple(fields[gpu]["roots"]))
        return Receipt(**{name: fields[name] for name in Receipt._fields if name in fields})
    except (OSError, ValueError, TypeError, KeyError):
        return None
