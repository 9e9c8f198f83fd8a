"""JAX's wheels for AMD GPUs, and the ROCm that they are bound to or built with."""

import os
import warnings
from pathlib import Path
from typing import Dict, List, Optional

from spack.package import EnvironmentModifications, InstallError, Spec, depends_on

from ..common.installed import in_prefix
from ..common.lists import unique
from ..common.versions import same_release
from ..directives import needs, options
from ..rules.gpus import kernel_limits
from ..rules.needs import BITCODE, LINKER_PACKAGE
from ..toolkit import components
from ..toolkit.kernels import kernel_targets
from ..toolkit.model import Toolkit
from .bazel.link_farms import merge_rocm, require_headers, require_plain_paths, rocm_tree_path
from .jax import JaxPackage, c_compiler
from .wheel import usable_below


class JaxRocmPackage(JaxPackage):
    """A plugin or a pjrt for AMD GPUs."""

    depends_on(needs.PATCHELF, type="build")

    def _components(self) -> List[Spec]:
        """hip first. LLVM holds none of the wheels' libraries, and has a layout of its own."""
        found = {
            s.name: s for s in usable_below(self.spec, *components.ROCM) + self.spec.dependencies()
        }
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
        return unique(str(component.prefix) for component in self._components())

    def _require_run_time_files(self) -> None:
        """What no load check shows: ROCm's own kernels for the spec's GPUs, and its bitcode."""
        rocm = Toolkit("rocm", self.toolkit_version, tuple(self.toolkit_prefixes()))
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
        for receipt in filter(None, (each.receipt for each in in_prefix(Path(self.prefix)))):
            for warning in receipt.warnings or []:
                warnings.warn(f"when {self.name} was installed: {warning}", stacklevel=1)

    def install_wheels_arguments(self) -> List[str]:
        arguments = super().install_wheels_arguments()
        if self.spec.satisfies("build_system=bazel"):
            targets = ",".join(self.spec.variants["amdgpu_target"].value)
            arguments.append(f"--gpu-targets={targets}")
        else:  # a machine that builds wheels for others may have no kernels for their GPUs
            self._require_run_time_files()
        return arguments

    def xla_folder(self) -> Optional[str]:
        chosen = super().xla_folder()
        if not chosen and self.spec.satisfies(options.WITH_ROCM_XLA):
            return f"{self.stage.source_path}/{options.ROCM_XLA['placement']}"
        return chosen

    @property
    def rocm_path(self) -> str:
        """One tree with all of ROCm in it."""
        prefixes = [str(component.prefix) for component in self._components()]
        return rocm_tree_path(prefixes, os.path.dirname(self.stage.path))

    def host_gcc(self) -> Optional[str]:
        """The GCC of a release that compiles its host code with one."""
        compilers = self.spec.dependencies("gcc", deptype="build")
        return c_compiler(compilers[0], "gcc") if compilers else None

    def build_py_env(self) -> Dict[str, str]:
        llvm = self.rocm_llvm()
        # Bazel refuses a header outside the folders that the toolchain declares, and compares
        # paths as text. Those folders are the host Clang's, or under GCC those of ROCM_PATH/llvm.
        declared = f"{os.path.realpath(self.rocm_path)}/llvm" if self.host_gcc() else llvm.root
        variables = {"ROCM_PATH": self.rocm_path, "HIP_CLANG_PATH": f"{declared}/bin"}
        if llvm.bitcode:
            variables.update(DEVICE_LIB_PATH=llvm.bitcode, HIP_DEVICE_LIB_PATH=llvm.bitcode)
        return {**super().build_py_env(), **variables}

    def prepare_build(self) -> None:
        prefixes, llvm, tree = self.toolkit_prefixes(), self.rocm_llvm(), self.rocm_path
        require_plain_paths(tree, llvm.root)
        merge_rocm(prefixes, llvm, self.toolkit_version, tree)
        require_headers(tree, [spec.name for spec in self._components()])
