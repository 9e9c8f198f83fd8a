"""What the kernel's drivers say of the GPUs. The guard and the doctor must see the same."""

from .._guard.hardware import amd_gpus, kfd_fault, nvidia_gpus

__all__ = ["amd_gpus", "kfd_fault", "nvidia_gpus"]
