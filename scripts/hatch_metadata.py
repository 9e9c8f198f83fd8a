"""Gives the built package the dependencies that a checkout installs on first use."""

import sys
from typing import Any

from hatchling.metadata.plugin.interface import MetadataHookInterface


class Dependencies(MetadataHookInterface):
    def update(self, metadata: dict[str, Any]) -> None:
        sys.path.insert(0, self.root)
        from spack_repo.jax_rocm.common.required_tools import REQUIREMENTS

        metadata["dependencies"] = REQUIREMENTS
