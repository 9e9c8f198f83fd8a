"""What is known to go wrong in a release that fits. It is told, and never refused."""

from typing import List, Mapping, NamedTuple, Tuple

from ..common.gpus import bare_target
from ..common.ranges import within
from .site import Site


class KnownFault(NamedTuple):
    #: Ranges of JAX's releases and of ROCm's.
    jax: str
    rocm: str
    symptom: str
    cure: str
    source: str
    #: A variable, and text in its value that shows that the cure has been applied.
    cured_by: Tuple[str, str] = ("", "")
    #: The one GPU that it has been seen on.
    gpu: str = ""


_NO_COMMAND_BUFFERS = "--xla_gpu_enable_command_buffer="

KNOWN_FAULTS = [
    KnownFault(
        # 0.5.3's xla_bridge.py is the first to read jax_rocm_visible_devices for a plugin.
        jax=":0.5.2",
        rocm=":",
        symptom="gives each rank of jax.distributed every GPU of its node",
        cure="in each rank, export HIP_VISIBLE_DEVICES=$SLURM_LOCALID",
        source="https://github.com/jax-ml/jax/issues/26298",
    ),
    KnownFault(
        jax="0.9.1",
        rocm="7.13",
        symptom="may crash in XLA's command buffers",
        cure=f"export XLA_FLAGS={_NO_COMMAND_BUFFERS}",
        source="https://rocm.docs.amd.com/en/7.13.0-preview/frameworks/jax/install.html",
        cured_by=("XLA_FLAGS", f"{_NO_COMMAND_BUFFERS} "),
    ),
    KnownFault(
        jax=":",
        rocm="7.12",
        symptom="may hang or crash as it starts the GPU",
        cure="export AMD_COMGR_NAMESPACE=1",
        source="https://rocm.docs.amd.com/en/7.12.0-preview/rocm-for-ai/jax.html",
        cured_by=("AMD_COMGR_NAMESPACE", "1"),
    ),
    KnownFault(
        jax="0.8.2",
        rocm="7.2",
        gpu="gfx950",
        symptom="may hang as it starts a gfx950",
        cure="export AMD_COMGR_NAMESPACE=1",
        source="https://github.com/ROCm/jax/issues/800",
        cured_by=("AMD_COMGR_NAMESPACE", "1"),
    ),
]


def _applies(fault: KnownFault, rocm: str, site: Site, env: Mapping[str, str]) -> bool:
    variable, text = fault.cured_by
    is_cured = bool(variable) and text in f"{env.get(variable, '')} "
    gpus = [bare_target(gpu) for gpu in site.gpus]
    has_gpu = not fault.gpu or not gpus or fault.gpu in gpus
    return within(rocm, fault.rocm) and has_gpu and not is_cured


def known_faults(version: str, site: Site, env: Mapping[str, str]) -> List[Tuple[str, str]]:
    """The fault and the cure for each that a JAX release has on a site, and `env` leaves open."""
    if not site.rocm:
        return []
    rocm = site.rocm.version
    return [
        (f"JAX {version} on ROCm {rocm} {fault.symptom} ({fault.source})", fault.cure)
        for fault in KNOWN_FAULTS
        if within(version, fault.jax) and _applies(fault, rocm, site, env)
    ]
