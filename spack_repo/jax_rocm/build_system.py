"""The recipes' base classes and their two builders.

Spack hashes none of this. After a change to what lands in a prefix, raise each recipe's
`install_revision`.

Builtin's recipes assign names such as `bazel` and `python` in this module before a build, so it
must use none of them for anything of its own.
"""

import contextlib
import os
import shlex
import sys
import tempfile
from pathlib import Path
from typing import Any, Dict, Iterator, List, Optional, Tuple

from spack_repo.builtin.build_systems.python import PythonExtension

from spack.package import (
    BuilderWithDefaults,
    EnvironmentModifications,
    InstallError,
    Prefix,
    SkipTest,
    Spec,
    conflicts,
    depends_on,
    determine_number_of_jobs,
    execute_install_time_tests,
    extends,
    join_path,
    register_builder,
    run_after,
    symlink,
    variant,
)

from . import _toolkit_trees, components, fit, layout, naming, table
from .bazel import Build, build_options, environment, startup_options
from .directives import TOOLKITS, Releases, fetch_arguments
from .errors import JaxSetupError
from .variants import (
    _XLA_ROCM,
    _XLA_ROCM_RELEASES,
    XLA_MAIN,
    build_systems,
    cuda_variants,
    rocm_variants,
)
from .versions import before, numbers

#: The folder above `spack_repo`.
_ROOT = Path(__file__).resolve().parents[2]


@contextlib.contextmanager
def _as_install_error() -> Iterator[None]:
    try:
        yield
    except JaxSetupError as error:
        raise InstallError(str(error)) from None


def _c_compiler(compiler: Spec, program: str) -> str:
    """The path that an external declares, or else the program in the package's prefix."""
    with contextlib.suppress(KeyError):
        return str(compiler.extra_attributes["compilers"]["c"])
    return str(join_path(compiler.prefix.bin, program))


class JaxPackage(PythonExtension):
    """One of JAX's wheels, fetched or built."""

    homepage = "https://github.com/jax-ml/jax"

    build_system_class = "JaxPackage"
    default_buildsystem = "wheel"

    #: The recipe's rows of the table.
    releases: Releases
    versions: Dict[Any, Dict[str, Any]]

    extends("python")
    conflicts(
        f"^python@:{before(fit.OLDEST_PYTHON)}",
        msg=f"needs Python {fit.OLDEST_PYTHON} or newer",
    )

    # For spack_repo/jax_rocm/wheels.
    for _system in ("wheel", "bazel"):
        for _tool in ("py-packaging@23:", "py-installer@0.7:", "py-pyelftools@0.29:"):
            depends_on(_tool, when=f"build_system={_system}", type="build")

    def __init__(self, spec: Spec) -> None:
        super().__init__(spec)
        # Spack hashes the checksum that it finds here. It does so before the spec counts as
        # concrete, so that is not what to test.
        if spec.versions.concrete and spec.dependencies("python"):
            chosen = self.tree if spec.satisfies("build_system=bazel") else self.file
            if chosen:
                self.versions = {**self.versions, spec.version: fetch_arguments(chosen)}

    @property
    def toolkit_version(self) -> str:
        gpu = self.releases.project.gpu
        return str(self.spec[TOOLKITS[gpu]].version) if gpu else ""

    @property
    def wheel_name(self) -> str:
        kind, gpu, _ = self.releases.project
        return naming.wheel_name(kind, gpu, self.toolkit_version)

    @property
    def python_tag(self) -> str:
        python = self.spec["python"]
        return str(python.version.up_to(2)) + ("t" if python.satisfies("+freethreading") else "")

    @property
    def release(self) -> Optional[table.Release]:
        major = numbers(self.toolkit_version or "0")[0]
        return self.releases.row_for(str(self.spec.version), major)

    @property
    def file(self) -> Optional[table.File]:
        """The wheel or source archive for this spec, whatever the host is."""
        if not self.release:
            return None
        if self.spec.satisfies("build_system=python_pip"):
            return self.release.sdist
        platform = f"{self.spec.platform}-{self.spec.target.family}"
        return self.release.wheel(self.python_tag, platform)

    @property
    def tree(self) -> Optional[table.Source]:
        return self.releases.tree_for(str(self.spec.version))

    @property
    def import_modules(self) -> List[str]:
        # A pjrt wheel imports only inside jax, which is not below it.
        return [] if self.releases.project.kind == "pjrt" else [self.wheel_name]

    def test_imports(self) -> None:
        """import the package"""
        if not self.import_modules:
            raise SkipTest("py-jax's test loads this package")
        super().test_imports()

    def run_module(self, module: str, *arguments: str) -> None:
        """Run some of the shared code under the spec's Python."""
        python = self.spec["python-venv"].command
        path = os.pathsep.join(filter(None, [os.environ.get("PYTHONPATH"), str(_ROOT)]))
        output = python(
            "-m",
            f"{__package__}.{module}",
            *arguments,
            output=str,
            error=str,
            fail_on_error=False,
            extra_env={
                "PYTHONPATH": path,
                table.SITE_VARIABLE: os.pathsep.join(table.site_paths()),
            },
        )
        sys.stdout.write(output)
        if python.returncode:
            raise InstallError(output.partition("error: ")[2].strip() or output.strip())

    def below(self, *names: str) -> List[Spec]:
        """The packages of these names that the installed wheel can use."""
        return [s for s in self.spec.traverse(deptype=("link", "run")) if s.name in names]

    def toolkit_prefixes(self) -> List[str]:
        return []

    def install_wheel(self, path: str, name: str) -> None:
        """Hand one wheel to the helper, which binds it and proves that it loads."""
        kind, gpu, _ = self.releases.project
        arguments = [f"--prefix={self.prefix}", f"--only={kind}"]
        if gpu:
            arguments += [f"--{gpu}={prefix}" for prefix in self.toolkit_prefixes()]
            arguments.append(f"--{gpu}-version={self.toolkit_version}")
        if gpu == "rocm" and self.spec.satisfies("build_system=bazel"):
            arguments.append(
                f"--gpu-targets={','.join(self.spec.variants['amdgpu_target'].value)}"
            )
        if kind != "jax":
            # Some wheels need a newer libstdc++ than their tag says, or than RHEL 8 has.
            others = sorted(self.below("gcc-runtime"), key=lambda spec: spec.version)[-1:]
            others += self.below(*components.SYSTEM.values())
            folders = layout.library_folders(spec.prefix for spec in others)
            arguments += [f"--library-path={folder}" for folder in folders]
        with tempfile.TemporaryDirectory(dir=self.stage.path) as wheelhouse:
            symlink(os.path.realpath(path), os.path.join(wheelhouse, name))
            self.run_module("wheels", wheelhouse, *arguments)

    def source_variant(self, name: str) -> str:
        """A plugin is built as its pjrt was, since it asks for exactly that version."""
        kind, gpu, _ = self.releases.project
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
        return [f"--bazel_{'startup_' * startup}options={quote(option)}" for option in options]

    def _xla_folder(self) -> Optional[str]:
        """The XLA that takes the place of the one that the tree pins."""
        xla = self.source_variant("xla")
        if xla == "main":
            return str(join_path(self.stage.source_path, XLA_MAIN))
        if xla != "pinned":
            return xla
        if self.releases.project.gpu == "rocm" and self.spec.satisfies(_XLA_ROCM_RELEASES):
            return str(join_path(self.stage.source_path, _XLA_ROCM))
        return None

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
        compiler, *_ = self.spec.dependencies("llvm") or [self.spec["c"]]
        return _c_compiler(compiler, "clang")

    def rocm_llvm(self) -> layout.Llvm:
        compiler = self.spec.dependencies("llvm-amdgpu")[0]
        found = layout.find_llvm(layout._pip_devel(compiler.prefix) or compiler.prefix)
        if not found and compiler.external:
            raise InstallError(
                f"llvm-amdgpu at {compiler.prefix} has no bin/ld.lld, nor has its llvm or lib/llvm"
                "\n  install ROCm's LLVM, or correct the external in packages.yaml"
            )
        return found or layout.Llvm(compiler.prefix, compiler.prefix.amdgcn.bitcode)


class JaxGpuPackage(JaxPackage):
    """A plugin or a pjrt."""

    build_systems("wheel", "bazel")

    # 0.18.0 misaligns the segments that it adds.
    depends_on("patchelf@0.17.2:0.17,0.18.1:", type="build")


class JaxRocmPackage(JaxGpuPackage):
    """A plugin or a pjrt for AMD GPUs."""

    rocm_variants()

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
            if str(component.version) != self.toolkit_version:
                raise InstallError(
                    f"{component.name} is {component.version}, but hip is {self.toolkit_version}"
                    f"\n  use one ROCm release: ^{component.name}@={self.toolkit_version}"
                )
        return layout.unique(str(component.prefix) for component in self._components())

    @property
    def rocm_path(self) -> str:
        """One tree with all of ROCm in it."""
        prefixes = [str(component.prefix) for component in self._components()]
        return _toolkit_trees.rocm_tree_path(prefixes, os.path.dirname(self.stage.path))

    def _host_gcc(self) -> Optional[str]:
        """The GCC of a release that compiles its host code with one."""
        compilers = self.spec.dependencies("gcc", deptype="build")
        return _c_compiler(compilers[0], "gcc") if compilers else None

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


class JaxCudaPackage(JaxGpuPackage):
    """A plugin or a pjrt for NVIDIA GPUs."""

    cuda_variants()
    variant("nccl", default=True, description="Use NCCL for work across GPUs")

    def toolkit_prefixes(self) -> List[str]:
        specs = sorted(self.below("cuda", "cudnn", "nccl"), key=lambda spec: spec.name)
        return layout.unique(str(spec.prefix) for spec in specs)

    def _nvidia_trees(self) -> Dict[str, str]:
        """Where Bazel finds each of NVIDIA's packages. Before 0.4.32 it takes their prefixes."""
        if self.spec.satisfies("@:0.4.31"):
            return {}
        names = ["cuda", "cudnn", "nccl"] if self.spec.satisfies("+nccl") else ["cuda", "cudnn"]
        return {name: join_path(self.stage.path, "nvidia", name) for name in names}

    def prepare_build(self) -> None:
        for name, tree in self._nvidia_trees().items():
            _toolkit_trees.link_nvidia(name, str(self.spec[name].prefix), tree)


class _JaxBuilder(BuilderWithDefaults):
    package_methods: Tuple[str, ...] = ("test_imports",)
    package_attributes: Tuple[str, ...] = ("install_time_test_callbacks",)
    install_time_test_callbacks = ["test_imports"]

    def setup_build_environment(self, env: EnvironmentModifications) -> None:
        if self.pkg.run_tests:
            venv: Any = self.spec["python-venv"].package
            for folder in {venv.purelib, venv.platlib}:
                env.prepend_path("PYTHONPATH", join_path(self.prefix, folder))

    run_after("install")(execute_install_time_tests)


@register_builder("wheel")
class WheelBuilder(_JaxBuilder):
    phases = ("install",)

    def install(self, pkg: JaxPackage, spec: Spec, prefix: Prefix) -> None:
        if not pkg.file:
            raise InstallError(
                f"the release table has no wheel for {spec.name}@{spec.version}"
                f"\n  add it with `spack-jax release add`, or set {table.SITE_VARIABLE}"
            )
        pkg.install_wheel(pkg.stage.archive_file, pkg.file.name)


@register_builder("bazel")
class BazelBuilder(_JaxBuilder):
    phases = ("build", "install")

    def _build(self, pkg: JaxPackage) -> Build:
        folder = join_path(pkg.stage.source_path, "jax_rocm_plugin" * pkg.is_amd_tree)
        program = pkg.spec["bazel"].prefix.bin.bazel
        return Build(folder, pkg.stage.path, program, environment(pkg.build_py_env()))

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
            build.keep(build.log, spec.format("logs/{name}-{version}-{hash:7}.log"))

    def install(self, pkg: JaxPackage, spec: Spec, prefix: Prefix) -> None:
        with _as_install_error():
            wheel = self._wheel(pkg)
        pkg.install_wheel(str(wheel), wheel.name)
        self._build(pkg).keep(wheel, wheel.name)
