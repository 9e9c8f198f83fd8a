"""What every source build through upstream's build.py has in common."""

import contextlib
import os
import shlex
from typing import Dict, List, Optional, Union

from spack.package import InstallError, Spec, depends_on, determine_number_of_jobs, join_path

from .. import _tools, fit, layout, naming, table
from ..bazel import build_options, startup_options
from ..layout._roots import pip_devel
from ..variants import XLA_MAIN
from ._wheel import WheelPackage


def c_compiler(compiler: Spec, program: str) -> str:
    """The path that an external declares, or else the program in the package's prefix."""
    with contextlib.suppress(KeyError):
        return str(compiler.extra_attributes["compilers"]["c"])
    return str(join_path(compiler.prefix.bin, program))


class SourcePackage(WheelPackage):
    """With `build_system=bazel`, builds its wheel before it installs it."""

    for _tool in _tools.WHEEL_LIBRARIES:
        depends_on(_tool.spec, when="build_system=bazel", type="build")

    def _fetched(self) -> Union[table.File, table.Source, None]:
        return self.tree if self.spec.satisfies("build_system=bazel") else self.file

    @property
    def tree(self) -> Optional[table.Source]:
        return self.catalog.tree_for(str(self.spec.version))

    def source_variant(self, name: str) -> str:
        """A plugin is built as its pjrt was, since it asks for exactly that version."""
        kind, gpu, _ = self.catalog.project
        owner = self.spec[naming.Project("pjrt", gpu).package] if kind == "plugin" else self.spec
        return str(owner.variants[name].value) if name in owner.variants else "none"

    @property
    def local_version(self) -> str:
        label = self.source_variant("local_version").lstrip("+")
        return "" if label == "none" else f"+{label}"

    @property
    def is_amd_tree(self) -> bool:
        return bool(self.tree and self.tree.repo == fit.AMD_TREE)

    def build_py_args(self) -> List[str]:
        """The arguments after `build/build.py`."""
        raise NotImplementedError

    def build_py_env(self) -> Dict[str, str]:
        # Trees from before ML_WHEEL_TYPE take this as the sign of a release.
        return {"JAXLIB_RELEASE": "1"}

    def prepare_build(self) -> None:
        """Make whatever `build_py_args` refers to."""

    def bazel_options(self, *options: str, startup: bool = False) -> List[str]:
        """Options for Bazel itself. From 0.4.36 build.py pastes them into a shell command."""
        quote = shlex.quote if self.spec.satisfies("@0.4.36:") else str
        flag = "--bazel_startup_options" if startup else "--bazel_options"
        return [f"{flag}={quote(option)}" for option in options]

    def _xla_folder(self) -> Optional[str]:
        """The XLA that takes the place of the one that the tree pins."""
        xla = self.source_variant("xla")
        if xla == "main":
            return str(join_path(self.stage.source_path, XLA_MAIN))
        return None if xla == "pinned" else xla

    def common_build_py_args(self) -> List[str]:
        """What follows from the stage, the site's settings and the variants of every recipe."""
        stage = self.stage.path
        args = [
            f"--bazel_path={self.spec['bazel'].prefix.bin.bazel}",
            f"--output_path={stage}/dist",
        ]
        if self.spec.satisfies("@0.4.31:"):
            args.append(f"--python_version={self.python_tag.replace('t', '-ft')}")
        options = build_options(determine_number_of_jobs(parallel=self.parallel))
        xla = self._xla_folder()
        if xla:
            # From 0.11.2 XLA is a Bzlmod module, and Bazel ignores the other option.
            kind = "module" if self.spec.satisfies("@0.11.2:") else "repository"
            options.append(f"--override_{kind}=xla={xla}")
        if self.local_version:
            options.append(f"--repo_env=ML_WHEEL_VERSION_SUFFIX={self.local_version}")
        startup = startup_options(stage)
        return args + self.bazel_options(*options) + self.bazel_options(*startup, startup=True)

    def clang(self) -> str:
        """ROCm's Clang where the spec has a ROCm, else the platform's."""
        if self.spec.dependencies("llvm-amdgpu"):
            return os.path.join(self.rocm_llvm().root, "bin", "clang")
        llvms = self.spec.dependencies("llvm")
        return c_compiler(llvms[0] if llvms else self.spec["c"], "clang")

    def rocm_llvm(self) -> layout.Llvm:
        compiler = self.spec.dependencies("llvm-amdgpu")[0]
        found = layout.find_llvm(pip_devel(compiler.prefix) or compiler.prefix)
        if not found and compiler.external:
            raise InstallError(
                f"llvm-amdgpu at {compiler.prefix} has no bin/ld.lld, nor has its llvm or lib/llvm"
                "\n  install ROCm's LLVM, or correct the external in packages.yaml"
            )
        return found or layout.Llvm(compiler.prefix, compiler.prefix.amdgcn.bitcode)
