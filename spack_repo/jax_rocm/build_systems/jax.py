"""JAX's own wheels, and what every source build through upstream's build.py has in common."""

import contextlib
import os
import shlex
from pathlib import Path
from typing import Dict, Iterator, List, Optional, Union

from spack.package import (
    InstallError,
    Prefix,
    SkipTest,
    Spec,
    depends_on,
    determine_number_of_jobs,
    join_path,
    register_builder,
)

from ..common import required_tools
from ..common.errors import JaxSetupError
from ..common.projects import Project
from ..common.wheel_names import wheel_name
from ..directives.options import XLA_MAIN
from ..rules.source_trees import AMD_TREE
from ..table.entries import File, Source
from ..toolkit.discovery import pip_devel
from ..toolkit.llvm import Llvm, find_llvm
from .bazel.build_py import Build
from .bazel.output import keep_in_wheelhouse, keep_wheel
from .bazel.program import Bazel, bazel_in
from .bazel.settings import bazel_environment, build_options, startup_options
from .wheel import TestingBuilder, WheelPackage


def c_compiler(compiler: Spec, program: str) -> str:
    """The path that an external declares, or else the program in the package's prefix."""
    with contextlib.suppress(KeyError):
        return str(compiler.extra_attributes["compilers"]["c"])
    return str(join_path(compiler.prefix.bin, program))


class JaxPackage(WheelPackage):
    """One of JAX's wheels. With `build_system=bazel` it builds the wheel before it installs it."""

    homepage = "https://github.com/jax-ml/jax"

    build_system_class = "JaxPackage"

    for _tool in required_tools.WHEEL_LIBRARIES:
        depends_on(_tool.spec, when="build_system=bazel", type="build")

    @property
    def wheel_name(self) -> str:
        kind, gpu, _ = self.catalog.project
        return wheel_name(kind, gpu, self.toolkit_version)

    @property
    def import_modules(self) -> List[str]:
        kind, gpu, _ = self.catalog.project
        # A pjrt wheel imports only inside jax, which is not below it. An external plugin that
        # names no toolkit has no known name.
        return [] if kind == "pjrt" or (gpu and not self.toolkit_version) else [self.wheel_name]

    def test_imports(self) -> None:
        """import the package"""
        if not self.import_modules:
            raise SkipTest("py-jax's test loads this package")
        super().test_imports()

    def toolkit_prefixes(self) -> List[str]:
        return []

    def install_wheels_arguments(self) -> List[str]:
        kind, gpu, _ = self.catalog.project
        arguments = [f"--only={kind}"]
        if gpu:
            arguments += [f"--{gpu}={prefix}" for prefix in self.toolkit_prefixes()]
            arguments.append(f"--{gpu}-version={self.toolkit_version}")
        return arguments

    def to_fetch(self) -> Union[File, Source, None]:
        return self.tree if self.spec.satisfies("build_system=bazel") else self.file

    @property
    def tree(self) -> Optional[Source]:
        return self.catalog.tree_for(str(self.spec.version))

    def source_variant(self, name: str, default: str) -> str:
        """A plugin is built as its pjrt was, since it asks for exactly that version."""
        kind, gpu, _ = self.catalog.project
        owner = self.spec[Project("pjrt", gpu).package] if kind == "plugin" else self.spec
        return str(owner.variants[name].value) if name in owner.variants else default

    @property
    def local_version(self) -> str:
        label = self.source_variant("local_version", "none").lstrip("+")
        return "" if label == "none" else f"+{label}"

    @property
    def is_amd_tree(self) -> bool:
        return bool(self.tree and self.tree.repo == AMD_TREE)

    @property
    def site_bazel(self) -> Bazel:
        return bazel_in(self.spec["bazel"].prefix)

    def build_py_args(self) -> List[str]:
        """The arguments after `build/build.py`."""
        raise NotImplementedError

    def build_py_env(self) -> Dict[str, str]:
        # Trees from before ML_WHEEL_TYPE take this as the sign of a release.
        return {"JAXLIB_RELEASE": "1", **self.site_bazel.variables}

    def prepare_build(self) -> None:
        """Make whatever `build_py_args` refers to."""

    def bazel_options(self, *options: str, startup: bool = False) -> List[str]:
        """Options for Bazel itself. From 0.4.36 build.py pastes them into a shell command."""
        quote = shlex.quote if self.spec.satisfies("@0.4.36:") else str
        flag = "--bazel_startup_options" if startup else "--bazel_options"
        return [f"{flag}={quote(option)}" for option in options]

    def xla_folder(self) -> Optional[str]:
        """The XLA that takes the place of the one that the tree pins."""
        xla = self.source_variant("xla", "pinned")
        if xla == "main":
            return str(join_path(self.stage.source_path, XLA_MAIN))
        return None if xla == "pinned" else xla

    def common_build_py_args(self) -> List[str]:
        """What follows from the stage, the site's settings and the variants of every recipe."""
        stage = self.stage.path
        args = [
            f"--bazel_path={self.site_bazel.path}",
            f"--output_path={stage}/dist",
        ]
        if self.spec.satisfies("@0.4.31:"):
            args.append(f"--python_version={self.python_tag.replace('t', '-ft')}")
        options = build_options(determine_number_of_jobs(parallel=self.parallel))
        xla = self.xla_folder()
        if xla:
            # From 0.11.2 XLA is a Bzlmod module, and Bazel ignores the other option.
            kind = "module" if self.spec.satisfies("@0.11.2:") else "repository"
            options.append(f"--override_{kind}=xla={xla}")
        if self.local_version:
            options.append(f"--repo_env=ML_WHEEL_VERSION_SUFFIX={self.local_version}")
        startup = self.site_bazel.startup_options + startup_options(stage)
        return args + self.bazel_options(*options) + self.bazel_options(*startup, startup=True)

    def clang(self) -> str:
        """ROCm's Clang where the spec has a ROCm, else the platform's."""
        if self.spec.dependencies("llvm-amdgpu"):
            return os.path.join(self.rocm_llvm().root, "bin", "clang")
        llvms = self.spec.dependencies("llvm")
        return c_compiler(llvms[0] if llvms else self.spec["c"], "clang")

    def rocm_llvm(self) -> Llvm:
        compiler = self.spec.dependencies("llvm-amdgpu")[0]
        found = find_llvm(pip_devel(compiler.prefix) or compiler.prefix)
        if not found and compiler.external:
            raise InstallError(
                f"llvm-amdgpu at {compiler.prefix} has no bin/ld.lld, nor has its llvm or lib/llvm"
                "\n  install ROCm's LLVM, or correct the external in packages.yaml"
            )
        return found or Llvm(compiler.prefix, compiler.prefix.amdgcn.bitcode)


@contextlib.contextmanager
def _as_install_error() -> Iterator[None]:
    try:
        yield
    except JaxSetupError as error:
        raise InstallError(str(error)) from None


@register_builder("bazel")
class BazelBuilder(TestingBuilder):
    phases = ("build", "install")

    def _build(self, pkg: JaxPackage) -> Build:
        folder = pkg.stage.source_path
        if pkg.is_amd_tree:
            folder = join_path(folder, "jax_rocm_plugin")
        return Build(folder, pkg.stage.path, pkg.site_bazel, bazel_environment(pkg.build_py_env()))

    def _wheel(self, pkg: JaxPackage) -> Path:
        return self._build(pkg).wheel(pkg.wheel_name, f"{pkg.spec.version}{pkg.local_version}")

    def build(self, pkg: JaxPackage, spec: Spec, prefix: Prefix) -> None:
        build = self._build(pkg)
        try:
            with _as_install_error():
                pkg.prepare_build()
                if spec.satisfies("@0.4.36:0.4.37"):
                    build.make_git_checkout()
                build.run(spec["python-venv"].command.path, pkg.build_py_args())
                self._wheel(pkg)
        finally:
            keep_in_wheelhouse(build.log, spec.format("logs/{name}-{version}-{hash:7}.log"))

    def install(self, pkg: JaxPackage, spec: Spec, prefix: Prefix) -> None:
        with _as_install_error():
            wheel = self._wheel(pkg)
        pkg.install_wheel(str(wheel), wheel.name)
        keep_wheel(pkg, wheel)
