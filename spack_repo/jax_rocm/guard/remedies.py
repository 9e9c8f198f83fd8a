"""The settings that cure known faults. The guard makes them just before the GPU starts."""

from __future__ import annotations

import contextlib
import os
import stat
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from ..common.lists import unique
from ..common.ranges import within
from ..toolkit.components import ROCM_FOR_A_PLUGIN
from . import job
from .ranks import own_rank


class Remedy(NamedTuple):
    #: A variable, or in lower case a setting of `jax.config`.
    name: str
    #: Empty to unset it.
    value: str
    reason: str


class Process(NamedTuple):
    gpu: str
    jax: str
    #: The version of its ROCm or CUDA, if that is known.
    toolkit: str
    #: The targets of the GPUs that it can open, before any variable hides some.
    gpus: Sequence[str]
    config: Mapping[str, Any]
    env: Mapping[str, str]


class _KnownFault(NamedTuple):
    #: Ranges of JAX's releases and of ROCm's.
    jax: str
    rocm: str
    symptom: str
    source: str
    variable: str
    value: str
    #: The one GPU that it has been seen on.
    gpu: str = ""


_KNOWN_FAULTS = [
    _KnownFault(
        jax="0.9.1",
        rocm="7.13",
        symptom="may crash in XLA's command buffers",
        source="https://rocm.docs.amd.com/en/7.13.0-preview/frameworks/jax/install.html",
        variable="XLA_FLAGS",
        value="--xla_gpu_enable_command_buffer=",
    ),
    _KnownFault(
        jax=":",
        rocm="7.12",
        symptom="may hang or crash as it starts the GPU",
        source="https://rocm.docs.amd.com/en/7.12.0-preview/rocm-for-ai/jax.html",
        variable="AMD_COMGR_NAMESPACE",
        value="1",
    ),
    _KnownFault(
        jax="0.8.2",
        rocm="7.2",
        gpu="gfx950",
        symptom="may hang as it starts a gfx950",
        source="https://github.com/ROCm/jax/issues/800",
        variable="AMD_COMGR_NAMESPACE",
        value="1",
    ),
]

#: 0.5.3's xla_bridge.py is the first to read jax_rocm_visible_devices for a plugin.
_IGNORES_ITS_CHOICE = ":0.5.2"


def of_releases(process: Process) -> Iterator[Remedy]:
    for fault in _KNOWN_FAULTS if process.toolkit else ():
        has_gpu = not fault.gpu or not process.gpus or fault.gpu in process.gpus
        if within(process.jax, fault.jax) and within(process.toolkit, fault.rocm) and has_gpu:
            reason = f"JAX {process.jax} on ROCm {process.toolkit} {fault.symptom}"
            theirs = process.env.get(fault.variable, "").strip()
            # XLA_FLAGS is a list of flags, or else the name of a file of them.
            can_add = theirs.startswith("--") and fault.value.partition("=")[0] not in theirs
            if not theirs or can_add:
                value = f"{theirs} {fault.value}".strip()
                yield Remedy(fault.variable, value, f"{reason} ({fault.source})")


def _private_folder(path: str) -> str:
    """Anyone may make a folder of this name first, and MIOpen runs the kernels that it holds."""
    with contextlib.suppress(FileExistsError):
        os.mkdir(path, 0o700)
    found = os.lstat(path)
    if stat.S_ISDIR(found.st_mode) and found.st_uid == os.getuid() and not found.st_mode & 0o022:
        return path
    return tempfile.mkdtemp(prefix="miopen-", dir=os.path.dirname(path))


def _of_miopen(process: Process) -> Iterator[Remedy]:
    env = process.env
    names = [
        name for name in ("MIOPEN_USER_DB_PATH", "MIOPEN_CUSTOM_CACHE_DIR") if not env.get(name)
    ]
    if not names or not process.gpus or not (job.scheduler(env) or own_rank(env)):
        return
    # TMPDIR may be on a shared disk too, or be that of the node where the job was submitted.
    own = f"miopen-{os.getuid()}-{os.uname().nodename}-{process.toolkit}"
    for top in filter(None, (env.get("TMPDIR"), "/tmp")):
        with contextlib.suppress(OSError):
            folder = _private_folder(os.path.join(os.path.abspath(top), own))
            reason = "on a shared home, the nodes would compete for MIOpen's locks"
            yield from (Remedy(name, folder, reason) for name in names)
            return


def _of_compiler(process: Process) -> Iterator[Remedy]:
    """Builtin's hip sets these for AMD's layout, which a distribution's ROCm does not have."""
    for name in ("LLVM_PATH", "HIP_DEVICE_LIB_PATH", "DEVICE_LIB_PATH"):
        folder = process.env.get(name)
        if folder and not any(map(os.path.isdir, folder.split(":"))):
            yield Remedy(name, "", f"there is no {folder}, and HIP may crash as it compiles")


def _of_allocator(process: Process) -> Iterator[Remedy]:
    name = "XLA_PYTHON_CLIENT_ALLOCATOR"
    if process.env.get(name, "").lower() == "cuda_async":
        yield Remedy(name, "default", "cuda_async is for NVIDIA's GPUs")


def _of_masks(process: Process) -> Iterator[Remedy]:
    env, name = process.env, job.hips_mask(process.env)
    if job.is_blanked_by_pbs(env):
        yield Remedy(name, "", "PBS empties it in every job, and HIP would see no GPU")
    chosen = job.listed(env.get(name, ""))
    if chosen and chosen == job.listed(env.get("ROCR_VISIBLE_DEVICES", "")):
        every = list(map(str, range(len(chosen))))
        if set(chosen) != set(every):
            reason = "it repeats ROCR_VISIBLE_DEVICES, and HIP would choose again from those"
            yield Remedy(name, ",".join(every), reason)


def _of_plugin(process: Process) -> Iterator[Remedy]:
    env, rank = process.env, own_rank(process.env)
    is_wanted = rank and rank.has_other_nodes and "NCCL_NET_PLUGIN" not in env
    if is_wanted and within(process.toolkit, ROCM_FOR_A_PLUGIN):
        folders = filter(None, env.get("LD_LIBRARY_PATH", "").split(":"))
        paths = (os.path.join(folder, "librccl-net.so") for folder in folders)
        if path := next(filter(os.path.exists, paths), None):
            yield Remedy("NCCL_NET_PLUGIN", path, "some releases of RCCL look for another name")


def _of_platforms(process: Process) -> Iterator[Remedy]:
    given = process.config.get("jax_platforms") or ""
    names = job.listed(given.lower())
    if names[:1] != [process.gpu]:
        names = unique(process.gpu if name in job.GPU_NAMES else name for name in names)
    if names[:1] == [process.gpu] and ",".join(names) != given:
        reason = f"JAX would not find this GPU by JAX_PLATFORMS={given}"
        yield Remedy("jax_platforms", ",".join(names), reason)


def _of_own_gpu(process: Process) -> Iterator[Remedy]:
    """`jax.distributed.initialize()` has asked for the GPU that has this rank's local number."""
    name, rank = f"jax_{process.gpu}_visible_devices", own_rank(process.env)
    chosen = process.config.get(name, "all")
    if chosen == "all" and process.gpu == "rocm":
        chosen = process.config.get("jax_cuda_visible_devices", "all")
        if chosen != "all":
            yield Remedy(name, chosen, "the program chose its GPUs by NVIDIA's setting")
    shown = job.visible(process.gpu, len(process.gpus), process.env)
    if rank and chosen == str(rank.local) and 0 < len(shown) <= rank.local:
        chosen = str(rank.local % len(shown))
        yield Remedy(name, chosen, "this rank is shown only its own GPUs")
    if process.gpu == "rocm" and within(process.jax, _IGNORES_ITS_CHOICE):
        own = [mask for number, mask in enumerate(shown) if str(number) in job.listed(chosen)]
        if own and own != shown:
            reason = f"JAX {process.jax} would give each rank every GPU of its node"
            source = "https://github.com/jax-ml/jax/issues/26298"
            yield Remedy(job.hips_mask(process.env), ",".join(own), f"{reason} ({source})")


def for_process(process: Process) -> list[Remedy]:
    """Each rule sees the variables as those before it have left them."""
    of_rocm = (of_releases, _of_miopen, _of_compiler, _of_allocator, _of_masks, _of_plugin)
    found: list[Remedy] = []
    for rule in (*(of_rocm if process.gpu == "rocm" else ()), _of_platforms, _of_own_gpu):
        for remedy in rule(process):
            found.append(remedy)
            env = {name: value for name, value in process.env.items() if name != remedy.name}
            if remedy.value:
                env[remedy.name] = remedy.value
            process = process._replace(env=env)
    return found
