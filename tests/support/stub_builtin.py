"""A builtin repository of empty recipes, with the real build systems. It solves in a second."""

from spack_jax.spack_driver import pinned
from spack_repo.jax_rocm.common import required_tools
from spack_repo.jax_rocm.toolkit import components

ROCM_VERSIONS = ["6.0.2", "6.2.4", "6.3.4", "6.4.3", "7.0.2", "7.1.1", "7.2.0", "7.2.3", "7.9.0"]
ROCM_VERSIONS += ["7.14.0", "10.0.0", "10.1.0"]
PYTHONS = ["3.8.20", "3.9.21", "3.10.16", "3.11.11", "3.12.9", "3.13.5", "3.14.5", "3.15.0"]

_COMPONENT = (ROCM_VERSIONS, "")
_EXTENSION = 'extends("python")'
_PYTHON = """extendable = True
    variant("freethreading", default=False, when="@3.13:", description="No GIL")"""
_CUDA = 'variant("allow-unsupported-compilers", default=False, description="Any compiler")'
_ETILS = """extends("python")
    variant("epath", default=False, description="Paths")
    variant("epy", default=False, description="Helpers")"""
_GPU_VARIANTS = """variant("cuda", default=True, description="CUDA")
    variant("rocm", default=False, description="ROCm")"""
_GENERAL_LIBRARIES = """aiofiles humanize msgpack multipledispatch prometheus-client protobuf
psutil pyyaml rich simplejson toolz tqdm typing-extensions uvloop wadler-lindig
cython hatchling mpi4py nanobind nest-asyncio pybind11 pydantic setuptools-scm"""

_RECIPES = {
    **dict.fromkeys(components.ROCM, _COMPONENT),
    "python": (PYTHONS, _PYTHON),
    "py-numpy": (["2.3.0", "1.26.4"], _EXTENSION),
    "py-scipy": (["1.16.0", "1.12.0"], _EXTENSION),
    "py-setuptools": (["99.0", "80.9.0"], _EXTENSION),
    "py-ml-dtypes": (["0.7.0", "0.5.1"], _EXTENSION),
    **{tool.package: (["99.0"], _EXTENSION) for tool in required_tools.WHEEL_LIBRARIES},
    "py-importlib-metadata": (["7.0"], _EXTENSION),
    **{f"py-{name}": (["3.0"], _EXTENSION) for name in ("opt-einsum", "pip", "wheel", "build")},
    **{f"py-{name}": (["99.0"], _EXTENSION) for name in _GENERAL_LIBRARIES.split()},
    "py-flit-core": (["3.12.0"], _EXTENSION),
    "aws-ofi-nccl": (["1.18.0"], _GPU_VARIANTS),
    "openmpi": (["4.1.4"], 'provides("mpi")'),
    "py-etils": (["1.7.0"], _ETILS),
    "patchelf": (["0.18.0", "0.17.2"], ""),
    "bazel": (
        ["9.0.0", "8.7.0", "8.0.0", "7.7.1", "7.4.1", "6.5.0", "6.4.0", "5.4.0"],
        'tags = ["build-tools"]',
    ),
    "llvm": (["18.1.8"], 'variant("clang", default=True, description="Clang")'),
    "cuda": (["13.0.2", "12.9.1", "12.6.3", "12.0.1", "11.8.0"], _CUDA),
    "cudnn": (["9.12.0.46-13", "9.8.0.87-12", "8.9.7.29-12"], ""),
    "nccl": (["2.27.7-1", "2.19.3-1"], ""),
    **{name: (["1.0"], "") for name in ("git", "ninja", "xxd-standalone", "numactl")},
    "cmake": (["3.31.0"], ""),
    **{name: (["1.0"], 'tags = ["runtime"]') for name in ("compiler-wrapper", "gcc-runtime")},
    "glibc": (["2.36"], 'provides("libc")\n    tags = ["runtime"]'),
}

_TEMPLATE = """\
from spack_repo.builtin.build_systems.bundle import BundlePackage

from spack.package import *


class {name}(BundlePackage):
    \"\"\"A stand-in.\"\"\"

    {versions}
    {body}
"""

_GCC = """\
from spack_repo.builtin.build_systems.bundle import BundlePackage
from spack_repo.builtin.build_systems.compiler import CompilerPackage

from spack.package import *


class Gcc(BundlePackage, CompilerPackage):
    \"\"\"A stand-in.\"\"\"

    version("12.2.0")
    variant("languages", default="c,c++", values=("c", "c++"), multi=True, description="Which")
    provides("c", "cxx")
    verbose_flags = "-v"
"""


def _add(repository, name, text):
    recipe = repository / "packages" / name.replace("-", "_") / "package.py"
    recipe.parent.mkdir(parents=True)
    recipe.write_text(text)


def _stand_in(name, versions, body):
    lines = "\n    ".join(f'version("{version}")' for version in versions)
    title = "".join(map(str.capitalize, name.split("-")))
    return _TEMPLATE.format(name=title, versions=lines, body=body)


def add_component(folder, name):
    """Give the repository in this folder one more component of ROCm."""
    _add(folder / "spack_repo/builtin", name, _stand_in(name, *_COMPONENT))


def write(folder):
    repository, real = folder / "spack_repo" / "builtin", pinned.builtin_repository()
    _add(repository, "gcc", _GCC)
    _add(repository, "python-venv", (real / "packages/python_venv/package.py").read_text())
    for name, (versions, body) in _RECIPES.items():
        _add(repository, name, _stand_in(name, versions, body))
    (repository / "build_systems").symlink_to(real / "build_systems")
    (repository / "repo.yaml").write_text("repo:\n  namespace: builtin\n  api: v2.2\n")
    return repository
