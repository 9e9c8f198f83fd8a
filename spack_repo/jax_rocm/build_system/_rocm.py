"""JAX's wheels for AMD GPUs, and the ROCm that they are bound to or built with."""

import json
import os
import warnings
from pathlib import Path
from typing import Dict, List, Optional

from spack.package import EnvironmentModifications, InstallError, Spec, variant

from .. import components, layout
from .._one_release import same_release
from .._recipe_data import options
from ..bazel import _toolkit_trees
from ..fit._gpus import kernel_limits
from ..fit._needs import BITCODE, LINKER_PACKAGE
from ..layout._kernels import kernel_targets
from ..naming import _RECEIPT
from ._jax import JaxGpuPackage
from ._source import c_compiler


class JaxRocmPackage(JaxGpuPackage):
    """A plugin or a pjrt for AMD GPUs."""

    variant("amdgpu_target", **options.AMDGPU_TARGET)
    variant("older_rocm", **options.OLDER_ROCM)

    def _components(self) -> List[Spec]:
        """hip first. LLVM holds none of the wheels' libraries, and has a layout of its own."""
        found = {s.name: s for s in self.below(*components.ROCM) + self.spec.dependencies()}
        names = sorted(set(found) & set(components.ROCM) - {"llvm-amdgpu", "hip"})
        return [found[name] for name in ["hip", *names]]

    def toolkit_prefixes(self) -> List[str]:
        for component in self._components():
            if not os.path.isdir(component.prefix):
                raise InstallError(
                    f"there is no ROCm at {component.prefix}, which is {component.name}'s prefix"
                    "\n  correct packages.yaml; `spack-jax externals` writes one"
                )
            if not same_release(str(component.version), self.toolkit_version, to_the_patch=True):
                raise InstallError(
                    f"{component.name} is {component.version}, but hip is {self.toolkit_version}"
                    f"\n  use one ROCm release: ^{component.name}@={self.toolkit_version}"
                )
        return layout.unique(str(component.prefix) for component in self._components())

    def _require_run_time_files(self) -> None:
        """What no load check shows: ROCm's own kernels for the spec's GPUs, and its bitcode."""
        rocm = layout.Toolkit("rocm", self.toolkit_version, tuple(self.toolkit_prefixes()))
        gpus = [gpu for gpu in self.spec.variants["amdgpu_target"].value if gpu != "none"]
        limits = kernel_limits(str(self.spec.version), kernel_targets(rocm), gpus)
        if limits:
            raise InstallError(f"{rocm} cannot run JAX: {limits[0].fault}\n  {limits[0].cure}")
        if self.spec.dependencies(LINKER_PACKAGE, deptype="run") and not self.rocm_llvm().bitcode:
            raise InstallError(
                f"this release reads ROCm's device bitcode, and {self.rocm_llvm().root} has no "
                f"amdgcn/bitcode/{BITCODE}\n  install rocm-device-libs, or use a newer JAX"
            )

    def setup_run_environment(self, env: EnvironmentModifications) -> None:
        # Spack shows the output of a build only if it fails, so this is where a user is told.
        pattern = f"lib*/python*/site-packages/*.dist-info/{_RECEIPT}"
        for path in Path(self.prefix).glob(pattern):
            for warning in json.loads(path.read_text("utf-8")).get("warnings", []):
                warnings.warn(f"when {self.name} was installed: {warning}", stacklevel=1)

    def _wheel_arguments(self) -> List[str]:
        arguments = super()._wheel_arguments()
        if self.spec.satisfies("build_system=bazel"):
            targets = ",".join(self.spec.variants["amdgpu_target"].value)
            arguments.append(f"--gpu-targets={targets}")
        else:  # a machine that builds wheels for others may have no kernels for their GPUs
            self._require_run_time_files()
        return arguments

    def _xla_folder(self) -> Optional[str]:
        if self.source_variant("xla") == "pinned" and self.spec.satisfies(options.WITH_ROCM_XLA):
            return f"{self.stage.source_path}/{options.ROCM_XLA['placement']}"
        return super()._xla_folder()

    @property
    def rocm_path(self) -> str:
        """One tree with all of ROCm in it."""
        prefixes = [str(component.prefix) for component in self._components()]
        return _toolkit_trees.rocm_tree_path(prefixes, os.path.dirname(self.stage.path))

    def _host_gcc(self) -> Optional[str]:
        """The GCC of a release that compiles its host code with one."""
        compilers = self.spec.dependencies("gcc", deptype="build")
        return c_compiler(compilers[0], "gcc") if compilers else None

    def build_py_env(self) -> Dict[str, str]:
        llvm = self.rocm_llvm()
        # Bazel refuses a header outside the folders that the toolchain declares, and compares
        # paths as text. Those folders are the host Clang's, or under GCC those of ROCM_PATH/llvm.
        declared = f"{os.path.realpath(self.rocm_path)}/llvm" if self._host_gcc() else llvm.root
        variables = {"ROCM_PATH": self.rocm_path, "HIP_CLANG_PATH": f"{declared}/bin"}
        if llvm.bitcode:
            variables.update(DEVICE_LIB_PATH=llvm.bitcode, HIP_DEVICE_LIB_PATH=llvm.bitcode)
        return {**super().build_py_env(), **variables}

    def prepare_build(self) -> None:
        prefixes, llvm, tree = self.toolkit_prefixes(), self.rocm_llvm(), self.rocm_path
        _toolkit_trees.require_plain_paths(tree, llvm.root)
        _toolkit_trees.merge_rocm(prefixes, llvm, self.toolkit_version, tree)
        _toolkit_trees.require_headers(tree, [spec.name for spec in self._components()])
