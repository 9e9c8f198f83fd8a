# SPDX-License-Identifier: (Apache-2.0 OR MIT)

import os

from spack_repo.builtin.build_systems.cuda import CudaPackage
from spack_repo.builtin.build_systems.python import PythonPackage
from spack_repo.jax_rocm.build_systems.wheel import run_shared_module
from spack_repo.jax_rocm.common.ranges import outside
from spack_repo.jax_rocm.directives import options
from spack_repo.jax_rocm.rules.libraries import JAX_OF_MPI4JAX
from spack_repo.jax_rocm.toolkit.folders import find_library, library_folders

from spack.package import *

_STARTUP = (
    "import os; os.getenv('MPICH_GPU_SUPPORT_ENABLED') == '1' "
    "and __import__('ctypes').CDLL({!a}, os.RTLD_GLOBAL)\n"
)


class PyMpi4jax(PythonPackage, CudaPackage):
    """MPI's operations on JAX arrays, inside jitted and differentiated code."""

    homepage = "https://github.com/mpi4jax/mpi4jax"
    pypi = "mpi4jax/mpi4jax-0.9.1.post2.tar.gz"

    license("MIT")

    import_modules = ["mpi4jax"]

    version(
        "0.9.1.post2", sha256="1089ab81b22edf7273e5c94cfac4dadb4fc4b2d691af87d6eff85479c8f15a0a"
    )
    version(
        "0.3.11.post3", sha256="ad4c5840c81ead40b68f4885d705c06eeca22cd4e998790de589c6566db75a75"
    )

    variant("rocm", default=False, when="@0.9:", description="Exchange arrays on AMD GPUs")
    for other in options.only_in_builtin("py-mpi4jax"):
        variant(other.name, **other.arguments)
        requires(other.unused, msg=options.BUILTINS_ONLY)

    # No release supports ROCm.
    patch("rocm.patch", when="+rocm")

    with default_args(type="build"):
        depends_on("c")
        depends_on("cxx", when="@0.9:")
        depends_on("py-setuptools@42:")
        depends_on("py-nanobind@2:", when="@0.9:")
        depends_on("py-cython@0.21:", when="@:0.3")

    # Older builtins lack that version, and Spack's audit would reject the dependency.
    conflicts("%py-setuptools@:82.0.0", when="@0.9:", msg="needs setuptools 82.0.1 or newer")

    depends_on("python", type=("build", "link", "run"))
    depends_on("mpi")
    depends_on("hip", when="+rocm")

    with default_args(type=("build", "run")):
        depends_on("py-jax@0.3.25:")
        depends_on("py-mpi4py@3.0.1:")
        depends_on("py-numpy")
        with when("@0.9:"):
            depends_on("python@3.10:")
            depends_on("py-jax@0.6:")
            # In both directions: without its bridge, no operation compiles for JAX's GPU.
            for flag in ("+rocm", "~rocm", "+cuda", "~cuda"):
                depends_on(f"py-jax{flag}", when=flag)

    conflicts(
        f"^py-jax@{outside([JAX_OF_MPI4JAX])}",
        when="@0.9.1.post2",
        msg=f"this release has not been tried on that JAX; use ^py-jax@{JAX_OF_MPI4JAX}",
    )

    def _hip_folder(self) -> str:
        prefix = self.spec["hip"].prefix
        library = find_library("libamdhip64.so", library_folders([prefix]))
        if not library or not os.path.exists(join_path(prefix.include, "hip/hip_runtime_api.h")):
            raise InstallError(
                f"hip at {prefix} lacks its headers or libamdhip64.so"
                "\n  install HIP's development package"
            )
        return os.path.dirname(library)

    def _gpu_transport(self) -> Dict[str, List[str]]:
        """Cray's MPI aborts without this library where MPICH_GPU_SUPPORT_ENABLED=1 is set."""
        if self.spec.satisfies("~cuda") and not self.spec.satisfies("+rocm"):
            return {}
        return dict(getattr(self.spec["mpi"].package, "gtl_lib", {}))

    def setup_build_environment(self, env: EnvironmentModifications) -> None:
        env.set("MPI4JAX_BUILD_MPICC", self.spec["mpi"].mpicc)
        # setup.py adds a bridge for any CUDA or SYCL that it finds, unless these name a folder
        # that has none.
        nothing = self.stage.path
        env.set("CMPLR_ROOT", nothing)
        env.set("CUDA_PATH", self.spec["cuda"].prefix if self.spec.satisfies("+cuda") else nothing)
        if self.spec.satisfies("+rocm"):
            env.set("MPI4JAX_HIP_INCLUDE_DIR", self.spec["hip"].prefix.include)
            env.set("MPI4JAX_HIP_LIBRARY_DIR", self._hip_folder())
        transport = self._gpu_transport()
        if transport:  # none of its symbols is called, so the linker must be told to keep it
            flags = [*transport["ldflags"], "-Wl,--no-as-needed", *transport["ldlibs"]]
            env.append_flags("LDFLAGS", " ".join(flags))

    @run_after("install")
    def load_gpu_transport_first(self) -> None:
        """MPI looks for it as it starts, which mpi4py does before any of our bridges is loaded."""
        transport = self._gpu_transport()
        if transport:
            path = f"{transport['ldflags'][0][len('-L') :]}/lib{transport['ldlibs'][0][len('-l') :]}.so"
            with open(join_path(python_platlib, "mpi4jax-gpu-transport.pth"), "w") as startup:
                startup.write(_STARTUP.format(path))

    def test_trial(self) -> None:
        """run each operation on one rank"""
        if self.spec.satisfies("@:0.3"):
            raise SkipTest("the trial is for the current interface")
        run_shared_module(self.spec, "trials", "mpi4jax")
