"""JAX's wheels for NVIDIA GPUs, and the CUDA that they are bound to or built with."""

from typing import Dict, List

from spack.package import EnvironmentModifications, Spec, depends_on, join_path

from ..common.lists import unique
from ..directives import needs
from .bazel.link_farms import link_nvidia
from .jax import JaxPackage
from .wheel import usable_below


def lead_xla_to_cuda(spec: Spec, env: EnvironmentModifications) -> None:
    """XLA needs the toolkit's ptxas and libdevice."""
    if spec.satisfies("@0.4.35:"):
        env.set("CUDA_ROOT", spec["cuda"].prefix)  # jax/_src/lib/__init__.py
    else:
        env.append_path("XLA_FLAGS", f"--xla_gpu_cuda_data_dir={spec['cuda'].prefix}", " ")


class JaxCudaPackage(JaxPackage):
    """A plugin or a pjrt for NVIDIA GPUs."""

    depends_on(needs.PATCHELF, type="build")

    def toolkit_prefixes(self) -> List[str]:
        specs = sorted(
            usable_below(self.spec, "cuda", "cudnn", "nccl"), key=lambda spec: spec.name
        )
        return unique(str(spec.prefix) for spec in specs)

    def nvidia_folders(self) -> Dict[str, str]:
        """Where Bazel finds each of NVIDIA's packages. Before 0.4.32 it takes their prefixes."""
        if self.spec.satisfies("@:0.4.31"):
            return {}
        names = ["cuda", "cudnn", "nccl"] if self.spec.satisfies("+nccl") else ["cuda", "cudnn"]
        return {name: join_path(self.stage.path, "nvidia", name) for name in names}

    def prepare_build(self) -> None:
        for name, tree in self.nvidia_folders().items():
            link_nvidia(name, str(self.spec[name].prefix), tree)
