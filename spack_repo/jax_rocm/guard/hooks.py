"""Where the guard meets JAX.

When a program first needs a device, JAX calls `initialize()` of each module in `jax_plugins`, in
no fixed order, and only logs what they raise. Then it starts each backend that was registered. So
the guard acts in two places:

- Around the pjrt's own `initialize()`, through a few lines added to its module. Nothing else runs
  before it for certain, and on a node with no GPU it raises.
- In place of JAX's last step, which hints at unused hardware. JAX would add to an error from any
  earlier step that the CPU is the cure, and would hand out the CPU at the next call.
"""

from __future__ import annotations

import functools
import logging
import sys
from collections.abc import Callable
from typing import NoReturn

import jax
import jaxlib
from jax._src import xla_bridge

from ..common.errors import Fault, JaxSetupError
from ..common.installed import Distribution
from . import hardware, job, soundness

_LOG = logging.getLogger(__name__)


def _raise(message: str) -> NoReturn:
    raise RuntimeError(message)


def _named_platforms() -> list[str]:
    """What the user chose, by variable or by `jax.config`."""
    settings = jax.config.values
    chosen = settings.get("jax_platforms") or settings.get("jax_platform_name") or ""
    return list(filter(None, chosen.split(",")))


def _jax_counts_one(gpu: str) -> bool:
    """The guard never keeps JAX from a GPU that its own, wider search finds."""
    utilities = sys.modules.get("jax._src.hardware_utils")
    name = "num_available_amd_gpus" if gpu == "rocm" else "has_visible_nvidia_gpu"
    return bool(getattr(utilities, name, int)())


class _Vendor:
    """The installed wheels for one vendor's GPUs, and what becomes of them in this process."""

    def __init__(self, gpu: str, wheels: list[Distribution]) -> None:
        self.gpu, self.wheels = gpu, wheels
        self.spoilers = soundness.spoilers([*map(soundness.imported, (jax, jaxlib))], wheels)
        self._said = ""
        self._is_registered = False

    def claim(self) -> str:
        """Why this process must be on such a GPU, if it must."""
        if job.hiding(self.gpu):
            return ""
        if job.grant(self.gpu) or job.scheduler():
            return job.grant(self.gpu)
        if hardware.shown(self.gpu):
            return f"this node has an {hardware.VENDORS[self.gpu]} GPU"
        return ""

    def excuse(self) -> str:
        """Why there is no GPU to try, if there is none."""
        if job.hiding(self.gpu):
            return f"{job.hiding(self.gpu)} hides every GPU"
        if hardware.is_wsl() or _jax_counts_one(self.gpu):
            return ""
        return hardware.absence(self.gpu)

    def changes(self) -> list[Fault]:
        if soundness.looks_as_bound(self.wheels[-1]):
            return []
        from . import causes

        return causes.of_toolkit(self.gpu, self.wheels)

    def faults(self) -> list[Fault]:
        from . import causes  # which a sound job has no time for

        said = xla_bridge._backend_errors.get(self.gpu, "") if self._is_registered else self._said
        return self.spoilers or causes.of_failure(self.gpu, self.wheels, said)

    def explain(self, headline: str) -> str:
        faults, cures = zip(*self.faults())
        cure = f"cure: {cures[0]}; `spack-jax doctor` checks more"
        return str(JaxSetupError(headline, *faults, cure))

    def start(self, initialize: Callable[[], None]) -> None:
        """Have the pjrt register its backend, and leave a failure for the guard to judge."""
        is_automatic = not _named_platforms()
        if self.spoilers and is_automatic:
            return
        before = xla_bridge._backend_factories.get(self.gpu)
        excuse = self.excuse()
        pjrt_log = logging.getLogger(initialize.__module__)
        was_disabled = pjrt_log.disabled
        pjrt_log.disabled = was_disabled or bool(excuse)
        try:
            initialize()
        except Exception as error:
            self._said = str(error)
        finally:
            pjrt_log.disabled = was_disabled
        backend = xla_bridge._backend_factories.get(self.gpu)
        self._is_registered = backend is not before
        if self._is_registered:
            backend.fail_quietly = True
            if excuse and is_automatic:  # XLA would log its own search for a GPU
                backend.factory = functools.partial(_raise, excuse)


class _Guard:
    def __init__(self) -> None:
        wheels = soundness.gpu_wheels()
        self.vendors = {
            gpu: _Vendor(gpu, [wheel for wheel in wheels if wheel.project.gpu == gpu])
            for gpu in dict.fromkeys(wheel.project.gpu for wheel in wheels)
        }
        for gpu in set(self.vendors).intersection(_named_platforms()):
            # JAX fails by itself then, without a cause. A pjrt that starts takes this one's place.
            backend = xla_bridge._backend_factories.get(gpu)
            if not backend or backend.fail_quietly:
                xla_bridge.register_backend_factory(gpu, functools.partial(self._refuse, gpu))

    def _refuse(self, gpu: str) -> NoReturn:
        _raise(self.vendors[gpu].explain("its plugin did not start"))

    def __call__(self) -> None:
        """Judge the backends that JAX has started."""
        running = [vendor for gpu, vendor in self.vendors.items() if gpu in xla_bridge._backends]
        for vendor in running:
            # pip may have put a pjrt there that starts without the guard.
            if vendor.spoilers and not _named_platforms():
                self._fail(vendor.explain("JAX would compute on the GPU with unsound wheels"))
            for fault, cure in vendor.spoilers + vendor.changes():
                _LOG.warning("warning: %s; %s", fault, cure)
        if _named_platforms() or xla_bridge._default_backend.platform != "cpu":
            return
        # Where the scheduler's GPU could be either vendor's, the one that the node shows speaks.
        vendors = sorted(self.vendors.values(), key=lambda vendor: bool(vendor.excuse()))
        for vendor in vendors:
            if vendor.claim():
                self._fail(vendor.explain(f"JAX cannot use the GPU, though {vendor.claim()}"))
        if vendors:
            why = vendors[0].excuse() or self._unclaimed(vendors[0])
            _LOG.warning("JAX runs on the CPU: %s", why)

    @staticmethod
    def _fail(message: str) -> NoReturn:
        xla_bridge._backends.clear()  # so that the next call fails too
        _raise(message)

    @staticmethod
    def _unclaimed(vendor: _Vendor) -> str:
        fault, _ = vendor.faults()[0]
        given = f"{job.scheduler()} gave this job no GPU, and " if job.scheduler() else ""
        return given + "; ".join(fault.splitlines())


@functools.cache
def _guard() -> _Guard | None:
    """Puts the guard in its place, unless this JAX has no such step."""
    if not hasattr(xla_bridge, "_suggest_missing_backends"):
        return None
    guard = xla_bridge._suggest_missing_backends = _Guard()
    return guard


def initialize() -> None:
    """JAX calls this, even where the pjrt is gone or its module cannot be imported."""
    if _guard() or _named_platforms():
        return
    # All that is left is to name the platform, so that JAX fails in its own words.
    for wheel in soundness.gpu_wheels():
        if _Vendor(wheel.project.gpu, []).claim():
            jax.config.update("jax_platforms", f"{wheel.project.gpu},cpu")


def guarded(initialize: Callable[[], None], gpu: str) -> Callable[[], None]:
    """What takes the place of a pjrt's `initialize`."""

    @functools.wraps(initialize)
    def start() -> None:
        guard = _guard()
        if guard and gpu in guard.vendors:
            guard.vendors[gpu].start(initialize)
        else:
            initialize()

    return start
