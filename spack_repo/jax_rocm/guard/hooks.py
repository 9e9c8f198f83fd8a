"""Where the guard meets JAX.

When a program first needs a device, JAX calls `initialize()` of each module in `jax_plugins`, in
no fixed order, and only logs what they raise. Then it starts each backend that was registered. So
the guard acts in two places:

- Around the pjrt's own `initialize()`, through a few lines added to its module. Nothing else runs
  before it for certain, and on a node with no GPU it raises.
- In place of JAX's last step, which hints at unused hardware. JAX would add to an error from any
  earlier step that the CPU is the cure, and would hand out the CPU at the next call. It skips this
  step where the user has named the platforms.
"""

from __future__ import annotations

import functools
import logging
import os
import sys
from collections.abc import Callable
from typing import Any, NoReturn

import jax
import jaxlib

from ..common.errors import Fault, JaxSetupError
from ..common.installed import Distribution
from ..toolkit.changes import bound_toolkit
from . import causes, hardware, job, network, remedies, soundness
from .private_names import BRIDGE, PRIVATE_NAMES
from .ranks import own_rank

_BRIDGE: Any = sys.modules.get(BRIDGE)


def _has_private_name(path: str) -> bool:
    name, _, field = path.partition(".")
    found = getattr(_BRIDGE, name, None)
    return field in getattr(found, "__dataclass_fields__", ()) if field else found is not None


def _raise(message: str) -> NoReturn:
    raise RuntimeError(message)


def _tell(line: str) -> None:
    """Not through `logging`, whose settings would hide it."""
    if sys.stderr:
        print(f"{line}\n", end="", file=sys.stderr, flush=True)


def _named_platforms() -> list[str]:
    """What the user chose, by variable or by `jax.config`."""
    return job.listed((jax.config.values.get("jax_platforms") or "").lower())


def _wants_a_gpu() -> bool:
    """The CPU is asked for by naming it first."""
    name = jax.config.values.get("jax_platform_name")
    return (name or next(iter(_named_platforms()), "gpu")) in job.GPU_NAMES


def _jax_counts_one(gpu: str) -> bool:
    """The guard never keeps JAX from a GPU that its own, wider search finds."""
    utilities = sys.modules.get("jax._src.hardware_utils")
    name = "num_available_amd_gpus" if gpu == "rocm" else "has_visible_nvidia_gpu"
    return bool(getattr(utilities, name, int)())


class _Vendor:
    """The installed wheels for one vendor's GPUs, and what becomes of them in this process."""

    def __init__(self, gpu: str, wheels: list[Distribution]) -> None:
        self.gpu, self.wheels, self.gpus = gpu, wheels, hardware.usable(gpu)
        self.is_ours = any(wheel.receipt for wheel in wheels)
        self._core = [soundness.imported(module) for module in (jax, jaxlib)]
        self.spoilers = soundness.spoilers(self._core, wheels) if self.is_ours else []
        #: Why there is no GPU to try, if there is none.
        self.excuse = self._excuse()
        #: Why this process must be on such a GPU, if it must.
        self.claim = self._claim()
        self._said = ""

    def _excuse(self) -> str:
        if job.hiding(self.gpu):
            return f"{job.hiding(self.gpu)} hides every GPU"
        if self.gpus or hardware.is_wsl():
            return ""
        absence = hardware.absence(self.gpu)
        if not absence:
            return "; ".join(hardware.kfd_fault() or ())
        return "" if _jax_counts_one(self.gpu) else absence

    def _claim(self) -> str:
        can_open = f"this node has an {hardware.VENDORS[self.gpu]} GPU" if self.gpus else ""
        return "" if job.hiding(self.gpu) else job.grant(self.gpu) or can_open

    def apply_remedies(self) -> None:
        bound = bound_toolkit(self.wheels)
        versions = self._core[1].version, bound.version if bound else ""
        process = remedies.Process(self.gpu, *versions, self.gpus, jax.config.values, os.environ)
        for name, value, _ in remedies.for_process(process):
            if name.islower():
                jax.config.update(name, value)
            elif value:
                os.environ[name] = value
            else:
                del os.environ[name]

    def faults(self) -> list[Fault]:
        if not self.is_ours:
            return causes.of_another_jax(self.gpu, self._core[0])
        return self.spoilers or causes.of_failure(self.gpu, self.wheels, self._said)

    def explain(self, headline: str) -> str:
        faults, cures = zip(*self.faults())
        cure = f"cure: {cures[0]}; `spack-jax doctor` checks more"
        return str(JaxSetupError(headline, *faults, cure))

    def refuse(self) -> NoReturn:
        _raise(self.explain("its plugin did not start"))

    def _warnings(self, client: Any) -> list[Fault]:
        found, rank = list(self.spoilers), own_rank()
        if not soundness.looks_as_bound(self.wheels[-1]):
            found += causes.of_toolkit(self.gpu, self.wheels)
        is_first = rank and rank.has_other_nodes and client.process_index() == 0
        if is_first and client.device_count() > client.local_device_count():
            bound = bound_toolkit(self.wheels)
            fault = network.unused_network(self.gpu, bound.folders if bound else [])
            found += [fault] if fault else []
        return found

    def _make_client(self, factory: Callable[[], Any]) -> Any:
        if self.excuse and not _named_platforms():  # XLA would log its own search for a GPU
            _raise(self.excuse)
        try:
            client = factory()
        except Exception as error:
            self._said = str(error)
            if not _named_platforms():
                raise
            self.refuse()
        for fault, cure in self._warnings(client):
            _tell(f"warning: {fault}; {cure}")
        return client

    def start(self, initialize: Callable[[], None]) -> None:
        """Have the pjrt register its backend, and leave a failure for the guard to judge."""
        if self.spoilers and not _named_platforms():
            return
        before = _BRIDGE._backend_factories.get(self.gpu)
        pjrt_log = logging.getLogger(initialize.__module__)
        was_disabled = pjrt_log.disabled
        pjrt_log.disabled = was_disabled or bool(self.excuse)
        try:
            initialize()
        except Exception as error:
            self._said = str(error)
        finally:
            pjrt_log.disabled = was_disabled
        backend = _BRIDGE._backend_factories.get(self.gpu)
        if backend is not before:
            backend.fail_quietly = True
            backend.factory = functools.partial(self._make_client, backend.factory)


class _Guard:
    def __init__(self, gpus: list[str]) -> None:
        wheels = soundness.gpu_wheels()
        self.vendors = {
            gpu: _Vendor(gpu, [wheel for wheel in wheels if wheel.project.gpu == gpu])
            for gpu in dict.fromkeys([*(wheel.project.gpu for wheel in wheels), *gpus])
        }
        self.has_hooks = all(map(_has_private_name, PRIVATE_NAMES))
        #: The user's words for a GPU that JAX cannot be given, and whether the CPU may stand in.
        self._asked, self._may_use_cpu = "", True
        named = _named_platforms()
        ready = [
            vendor for vendor in self.vendors.values() if vendor.is_ours and not vendor.excuse
        ]
        if ready and (not named or job.GPU_NAMES.intersection(named)):
            min(ready, key=lambda vendor: vendor.gpu not in named[:1]).apply_remedies()
        if _wants_a_gpu():
            self._settle_platforms(ready)
        if self.has_hooks:
            _BRIDGE._suggest_missing_backends = self._judge
        elif _wants_a_gpu() and not _named_platforms():
            self._judge_beforehand()

    def _settle_platforms(self, ready: list[_Vendor]) -> None:
        """JAX skips `cuda` in silence where it sees no such GPU, and `gpu` needs every kind."""
        named = _named_platforms()
        if not job.GPU_NAMES.intersection(named[:1]):
            return
        is_skipped = named[0] == "cuda" and not _jax_counts_one("cuda")
        if is_skipped or named[0] not in (vendor.gpu for vendor in ready):
            self._asked = f"JAX_PLATFORMS={','.join(named)} asks for one"
            self._may_use_cpu = "cpu" in named and named[0] != "rocm"
            jax.config.update("jax_platforms", None)
        elif self.has_hooks:
            # JAX fails by itself then, without a cause. A pjrt that starts takes this one's place.
            backend = _BRIDGE._backend_factories.get(named[0])
            if not backend or backend.fail_quietly:
                _BRIDGE.register_backend_factory(named[0], self.vendors[named[0]].refuse)

    def _verdict(self) -> tuple[_Vendor, str]:
        """Return the vendor that speaks, and why the process must not use the CPU, if so."""
        # Where the scheduler's GPU could be either vendor's, the one that the node shows speaks.
        vendor = min(self.vendors.values(), key=lambda each: (not each.claim, bool(each.excuse)))
        if self._may_use_cpu and not vendor.claim:
            return vendor, ""
        reasons = " and ".join(filter(None, [vendor.claim, self._asked]))
        return vendor, f"JAX cannot use the GPU, though {reasons}"

    def _judge(self) -> None:
        """Judge the backends that JAX has started."""
        if not _wants_a_gpu():
            return
        for gpu, vendor in self.vendors.items():
            # pip may have put a pjrt there that starts without the guard.
            if vendor.spoilers and gpu in _BRIDGE._backends:
                self._fail(vendor.explain("JAX would compute on the GPU with unsound wheels"))
        if self.vendors and set(_BRIDGE._backends) == {"cpu"}:
            vendor, headline = self._verdict()
            if headline:
                self._fail(vendor.explain(headline))
            why = vendor.excuse or "; ".join(vendor.faults()[0][0].splitlines())
            _tell(f"JAX runs on the CPU: {why}")

    def _judge_beforehand(self) -> None:
        """All that is left is to name the platform, so that JAX fails in its own words."""
        if not self.vendors:
            return
        vendor, headline = self._verdict()
        if headline and (vendor.excuse or vendor.spoilers):
            _tell(vendor.explain(headline))
            jax.config.update("jax_platforms", "unusable")
        elif headline:
            jax.config.update("jax_platforms", f"{vendor.gpu},cpu")
        elif vendor.excuse:
            _tell(f"JAX runs on the CPU: {vendor.excuse}")

    @staticmethod
    def _fail(message: str) -> NoReturn:
        _BRIDGE._backends.clear()  # so that the next call fails too
        _raise(message)


def _guard(*gpus: str) -> _Guard:
    """A process has one: that of the copy which JAX comes to first."""
    shared = vars(sys.modules["jax_plugins"])
    if "spack_jax_guard" not in shared:
        shared["spack_jax_guard"] = _Guard(list(gpus))
    guard: _Guard = shared["spack_jax_guard"]
    return guard


def initialize(*gpus: str) -> None:
    """JAX calls this, even where the pjrt is gone or its module cannot be imported.

    `gpus` are those of the site's JAX, where this process has another.
    """
    guard = _guard(*gpus)
    for gpu in set(gpus).difference(guard.vendors):
        guard.vendors[gpu] = _Vendor(gpu, [])


def guarded(initialize: Callable[[], None], gpu: str) -> Callable[[], None]:
    """What takes the place of a pjrt's `initialize`."""

    @functools.wraps(initialize)
    def start() -> None:
        guard = _guard(gpu)
        if guard.has_hooks and gpu in guard.vendors:
            guard.vendors[gpu].start(initialize)
        else:
            initialize()

    return start
