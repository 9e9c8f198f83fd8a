# SPDX-License-Identifier: (Apache-2.0 OR MIT)

import os
import re
from pathlib import Path
from urllib.parse import unquote

from spack_repo.builtin.build_systems.generic import Package
from spack_repo.builtin.build_systems.python import PythonExtension
from spack_repo.jax_rocm.build_systems.bazel.output import keep_in_wheelhouse, keep_wheel
from spack_repo.jax_rocm.build_systems.bazel.settings import bazel_environment
from spack_repo.jax_rocm.build_systems.wheel import install_wheels
from spack_repo.jax_rocm.common import required_tools
from spack_repo.jax_rocm.common.gpus import bare_target
from spack_repo.jax_rocm.common.lists import unique
from spack_repo.jax_rocm.common.wheel_names import split_file_name
from spack_repo.jax_rocm.directives import needs, options, refusals, transformer_engine_releases
from spack_repo.jax_rocm.directives.catalog import Catalog
from spack_repo.jax_rocm.rules import transformer_engine
from spack_repo.jax_rocm.toolkit.discovery import pip_devel

from spack.package import *

#: The parts of ROCm that its core links.
_LINKED = ("hip", "hipblaslt", "roctracer-dev")


class PyTransformerEngineRocm(Package, PythonExtension):
    """FP8 and fused attention for JAX on AMD's MI300 and MI350.

    This repository has never compiled TransformerEngine itself. The recipe follows AMD's build
    scripts, and has been tested on stand-ins only.
    """

    homepage = "https://github.com/ROCm/TransformerEngine"
    git = "https://github.com/ROCm/TransformerEngine.git"

    license("Apache-2.0 AND MIT")

    install_revision = 3

    import_modules = ["transformer_engine.jax"]

    for release in transformer_engine.RELEASES:
        version(release.version, **transformer_engine_releases.source_of(release))
    for release in transformer_engine_releases.PUBLISHED:
        resource(name="core", placement="amd-core", **transformer_engine_releases.core_of(release))

    variant("amdgpu_target", **transformer_engine_releases.AMDGPU_TARGET)
    with when(transformer_engine_releases.FROM_SOURCE):
        variant(
            "attention",
            values=any_combination_of("ck", "aotriton").with_default("ck"),
            sticky=True,
            description="Backends of fused attention: Composable Kernel, AOTriton",
        )
        variant("local_version", **options.LOCAL_VERSION)
        variant(
            "aiter",
            default="source",
            # A URL takes no credentials: the value shows in the spec, its lock file and its logs.
            values=lambda value: bool(re.fullmatch(r"source|/.*|\w+://[^@]+", value)),
            when="attention=ck",
            description="Compile AITER (source), or take it ready-built from a folder or a URL",
        )
        variant(
            "aotriton",
            default="source",
            values=lambda value: value == "source" or os.path.isabs(value),
            when="attention=aotriton",
            description="Compile AOTriton (source), or take it ready-built from a folder",
        )

    extends("python")

    with default_args(type=("build", "run")):
        depends_on("py-jax+rocm")
        depends_on("py-flax@0.7.1:")
        depends_on("py-importlib-metadata")
        depends_on("py-packaging")
        depends_on("py-pydantic")

    for tie in needs.same_amd_gpus("py-jax"):
        requires(tie.spec, when=tie.when, msg=tie.message)

    for component in _LINKED:
        depends_on(component)

    with default_args(type="build"):
        depends_on("c")
        depends_on("cxx")
        depends_on("cmake@3.21:")
        depends_on("ninja")
        depends_on("py-pip")
        depends_on("py-pybind11")
        depends_on("py-setuptools")
        depends_on("py-wheel")
        depends_on("git", when=transformer_engine_releases.FROM_SOURCE)
        depends_on("hipblas-common", when=transformer_engine_releases.FROM_SOURCE)
        depends_on(needs.PATCHELF)
        for tool in required_tools.WHEEL_LIBRARIES:
            depends_on(tool.spec)

    for refusal in transformer_engine_releases.refusals() + refusals.mixed_rocm(
        Catalog("pjrt", "rocm"), _LINKED
    ):
        conflicts(refusal.spec, when=refusal.when, msg=refusal.message)

    @property
    def _is_source_build(self) -> bool:
        return "attention" in self.spec.variants

    @property
    def _rocm_path(self) -> str:
        return pip_devel(self.spec["hip"].prefix) or str(self.spec["hip"].prefix)

    def _backends_left_out(self) -> Dict[str, str]:
        """Both its build and its import must be told."""
        if not self._is_source_build:
            return {}
        absent = [b for b in ("ck", "aotriton") if not self.spec.satisfies(f"attention={b}")]
        variables = {f"NVTE_FUSED_ATTN_{backend.upper()}": "0" for backend in absent}
        if self.spec.satisfies("attention=none"):
            variables["NVTE_FUSED_ATTN"] = "0"
        return variables

    def _ready_built(self, name: str) -> str:
        """The folder or URL in that variant, if any."""
        value = str(self.spec.variants[name].value) if name in self.spec.variants else "source"
        if os.path.isabs(value) and not os.path.isdir(value):
            raise InstallError(f"{name}={value} is no folder\n  correct it, or use {name}=source")
        return "" if value == "source" else value

    def _settings(self) -> Dict[str, str]:
        gpus = {bare_target(gpu) for gpu in self.spec.variants["amdgpu_target"].value}
        settings = {
            "ROCM_PATH": self._rocm_path,
            "HIP_PATH": self._rocm_path,
            "NVTE_FRAMEWORK": "jax",
            "NVTE_USE_ROCM": "1",
            "NVTE_ROCM_ARCH": ";".join(sorted(gpus)),
            "NVTE_BUILD_MAX_JOBS": str(make_jobs),
            "NVTE_SKIP_SUBMODULE_CHECKS_DURING_BUILD": "1",
            # It would ask git, and a mirror's copy is no checkout.
            "NVTE_NO_LOCAL_VERSION": "1",
            # The build imports JAX, and needs no GPU.
            "JAX_PLATFORMS": "cpu",
            **self._backends_left_out(),
        }
        if self._is_source_build and "gfx950" not in gpus:  # AMD says that it then fails to link
            settings["NVTE_CMAKE_EXTRA_ARGS"] = "-DUSE_HIPKITTENS_GEMM=OFF"
        aiter, aotriton = self._ready_built("aiter"), self._ready_built("aotriton")
        if aiter:
            name = "AITER_MHA_PATH" if os.path.isabs(aiter) else "NVTE_AITER_PREBUILT_BASE_URL"
            settings.update({name: aiter, "NVTE_CK_JIT": "0"})
        if aotriton:
            settings.update(NVTE_AOTRITON_PATH=aotriton, AOTRITON_PATH=aotriton)
        return settings

    def _build_wheel(self, folder: Path) -> None:
        for name in ("bin/hipcc", "include/hip"):
            if not Path(self._rocm_path, name).exists():
                raise InstallError(
                    f"TransformerEngine needs all of ROCm in one folder, and {self._rocm_path} has "
                    f"no {name}\n  `spack-jax rocm fetch` makes one; from pip, add rocm[devel]"
                )
        # Whatever else steers the build would change it and not its hash.
        stray = ("NVTE_", "AITER_", "AOTRITON_")
        env = {k: v for k, v in bazel_environment({}).items() if not k.startswith(stray)}
        log = Path(self.stage.path, "pip.log")
        offline = ["--no-deps", "--no-index", "--no-build-isolation", "--no-cache-dir"]
        try:
            self.spec["python-venv"].command(
                *("-m", "pip", "--isolated", "wheel", "--verbose", *offline),
                *(f"--log={log}", f"--wheel-dir={folder}", "."),
                env={**env, **self._settings()},
            )
        finally:
            keep_in_wheelhouse(log, self.spec.format("logs/{name}-{version}-{hash:7}.log"))

    def install(self, spec: Spec, prefix: Prefix) -> None:
        folder = Path(self.stage.path, "wheels")
        if self._is_source_build and not spec.satisfies("local_version=none"):
            label = spec.variants["local_version"].value.lstrip("+")
            Path("build_tools/VERSION.txt").write_text(f"{spec.version}+{label}\n")
        self._build_wheel(folder)
        built = {path.name: path for path in folder.glob("*.whl")}
        # It looks for its extension beside its core, so the two share this prefix.
        wheels = {**built, **{unquote(path.name): path for path in Path("amd-core").glob("*")}}
        arguments = [f"--with={split_file_name(name)[0]}" for name in wheels]
        arguments += [f"--rocm={root}" for root in unique(spec[c].prefix for c in _LINKED)]
        install_wheels(self, wheels, [*arguments, f"--rocm-version={spec['hip'].version}"])
        for path in built.values():
            keep_wheel(self, path)

    def setup_run_environment(self, env: EnvironmentModifications) -> None:
        # On import it compares its own ROCm with this one, or else with /opt/rocm.
        env.set("ROCM_PATH", self._rocm_path)
        for name, value in self._backends_left_out().items():
            env.set(name, value)
