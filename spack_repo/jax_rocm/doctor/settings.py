"""What the guard would set for a job with this environment, or what is left to the user."""

from __future__ import annotations

import os
import shlex
from collections.abc import Iterator, Sequence
from pathlib import Path

from ..common.installed import Distribution
from ..guard import remedies
from ..install_wheels import loader
from ..toolkit import net_plugin
from .finding import PASSED, WARNING, Finding
from .inventory import has_todays_guard


def check(
    wheels: Sequence[Distribution], toolkit: str, gpus: Sequence[str], own_gpu: str
) -> Iterator[Finding]:
    """`own_gpu` is the number that `jax.distributed` would ask for, or `all`."""
    gpu = wheels[0].project.gpu
    config = {f"jax_{gpu}_visible_devices": own_gpu, "jax_platforms": os.getenv("JAX_PLATFORMS")}
    process = remedies.Process(gpu, wheels[0].version, toolkit, gpus, config, os.environ)
    if not any(map(has_todays_guard, wheels)):
        for name, value, reason in remedies.of_releases(process) if gpu == "rocm" else ():
            yield Finding("known fault", WARNING, reason, f"export {name}={shlex.quote(value)}")
    elif found := remedies.for_process(process):
        lines = (
            f"the guard sets {name}={value}: {reason}"
            if value
            else f"the guard unsets {name}: {reason}"
            for name, value, reason in found
        )
        yield Finding("settings", PASSED, "\n".join(lines))


def check_net_plugin() -> Iterator[Finding]:
    """A login node may lack libfabric, so this only warns."""
    path = os.environ.get(net_plugin.VARIABLE, "")
    if not os.path.isabs(path) or "," in path:
        return
    (load,) = loader.load([[Path(path)]], environment=os.environ, imports=["jax"])
    if load.error:
        cure = "give it the libraries that it needs, or build it again for this ROCm"
        yield Finding("net plugin", WARNING, f"{path} does not load: {load.error}", cure)
    else:
        yield Finding("net plugin", PASSED, path)
