"""A site whose JAX and NumPy are tiny wheels, so that `spack-jax install` takes seconds."""

import json
import shutil
import sys
from pathlib import Path

from spack_jax.host import tools
from spack_jax.host.home import home_folder
from spack_jax.host.interpreter import Interpreter
from spack_repo.jax_rocm.common import files
from spack_repo.jax_rocm.common.projects import canonical
from support import (
    cached,
    environment,
    in_process,
    layouts,
    mock_rocm,
    real,
    run,
    snapshot,
    spack_jax,
    tiny,
)

UV = Path(sys.executable).with_name("uv")

#: Each JAX, with the NumPy that it needs. It fails to import beside the other.
OLD, NEW = "0.90.0", "0.91.0"
NUMPY = {OLD: "1.26.4", NEW: "2.3.0"}
_BOUNDS = {OLD: "numpy<2", NEW: "numpy>=2"}

_JAX = """
import importlib, types
assert importlib.import_module("numpy").__version__[0] == "{numpy[0]}", "a wrong NumPy"
__version__ = "{version}"
jit = lambda function: lambda x: 14.0
devices = lambda: [types.SimpleNamespace(device_kind="cpu")]
"""

LOOK = """
import glob, importlib.util, json, os, sys
import jax, numpy
receipts = [path for site in sys.path for path in glob.glob(site + "/*pjrt*/spack-jax.json")]
print(json.dumps({
    "jax": jax.__version__,
    "numpy": numpy.__version__,
    "rocm": json.load(open(receipts[0]))["rocm"]["version"] if receipts else None,
    "plugins": sorted({path.split("/")[-2].split("_")[1] for path in receipts}),
    "mine": bool(importlib.util.find_spec("mine")),
}))
"""


def _make(folder):
    for version, numpy in NUMPY.items():
        for gpu in ("rocm7", "rocm10"):
            tiny.release(folder / "jax", version, gpu)
        code = {
            "jax/__init__.py": _JAX.format(version=version, numpy=numpy),
            "jax/numpy.py": "arange = float",
        }
        needs = [f"jaxlib<={version},>={version}", _BOUNDS[version]]
        needs.append('jax-cuda12-plugin; extra == "cuda12"')
        headers = ["Provides-Extra: cuda12", *(f"Requires-Dist: {need}" for need in needs)]
        tiny.wheel(folder / "jax", "jax", version, contents=code, headers=headers)
        tiny.wheel(folder / "index", "numpy", numpy)
    tiny.wheel(folder / "index", "mine", "1.0")
    wanted = ["pip", "setuptools", *tools.WHEEL_TOOLS.values()]
    run(sys.executable, "-m", "pip", "download", "--dest", folder / "index", *wanted)
    for version in ("7.14.0", "7.15.0", "10.1.0"):
        mock_rocm.build(folder / f"rocm-{version}", version)


def shared():
    """The wheels, an index for pip and three ROCm releases. No test may change them."""
    return cached(f"small-site-5-{tiny.CP}", _make)


def new_home(folder, parts=("downloads", "tools")):
    """A SPACK_JAX_HOME with what has been fetched already."""
    folder.mkdir(parents=True)
    for name in parts:
        (home_folder() / name).mkdir(parents=True, exist_ok=True)
        (folder / name).symlink_to(home_folder() / name)
    return folder


class Site:
    """With `fresh`, its home has no tools yet."""

    #: Whether each command gets a process of its own. Otherwise only those that need one do.
    starts_processes = False

    def __init__(self, top, fresh=False):
        self.top, self.dir, self.home = top, top / "env", top / "home"
        self.wheels = shutil.copytree(shared() / "jax", top / "wheels")
        self.index = shared() / "index"
        if not fresh:
            tools.tools_of(Interpreter.at(), "wheel", list(tools.WHEEL_TOOLS.values()))
            new_home(self.home, ["tools"])
        in_process.spack_jax("release", "add", "--wheelhouse", self.wheels)
        self.variables = {
            "SPACK_JAX_HOME": self.home,
            "SPACK_JAX_RELEASES": self.wheels / "releases.json",
            "PIP_FIND_LINKS": self.index,
            "PIP_NO_INDEX": 1,
        }

    @staticmethod
    def rocm(version="7.14.0"):
        return shared() / f"rocm-{version}"

    def save(self):
        shutil.copytree(self.top, self.top.with_name("saved"), symlinks=True)
        return self

    def restore(self):
        shutil.rmtree(self.top)
        shutil.copytree(self.top.with_name("saved"), self.top, symlinks=True)
        return self

    def uninstall(self):
        """Leave no folder and nothing unpacked. The downloads stay, which saves a run of pip."""
        for folder in (self.dir, self.home / "unpacked", self.home / "folders"):
            shutil.rmtree(folder)
        return self

    def damage_jaxlib(self, is_recorded_so):
        """The table has the checksum of the damaged file, or else that of the whole one."""
        wheel, table = next(self.wheels.glob(f"jaxlib-{NEW}-*")), self.wheels / "releases.json"
        before = files.sha256(wheel)
        tiny.damage(wheel)
        if is_recorded_so:
            table.write_text(table.read_text().replace(before, files.sha256(wheel)))

    def record(self, folder=None):
        return json.loads(((folder or self.dir) / "spack-jax.json").read_text())

    def lose_the_record(self):
        for name in ("spack-jax.json", ".spack-jax/spare.json"):
            (self.dir / name).write_text("")

    def stored(self):
        """A snapshot of the wheels that the home has unpacked."""
        return snapshot(self.home / "unpacked")

    def state(self):
        """A snapshot of all that an install writes."""
        return {**snapshot(self.dir), **self.stored()}

    def environment(self, **changes):
        return environment(**{**self.variables, **changes})

    def run(self, *arguments, variables=(), **options):
        options.setdefault("cwd", self.top)
        needs_process = arguments[0] == "spack" or {"root", "umask"} & set(options)
        call = spack_jax if self.starts_processes or needs_process else in_process.spack_jax
        return call(*arguments, env=self.environment(**dict(variables)), **options)

    def arguments(self, version=NEW, rocm="7.14.0", folder=None):
        spec = [f"py-jax@{version}", "--rocm", self.rocm(rocm)] if rocm else [f"@{version}~rocm"]
        return ["install", *spec, "--engine=venv", "--dir", folder or self.dir]

    def install(self, *arguments, folder=None, **options):
        return self.run(*self.arguments(*arguments, folder=folder), **options)

    @property
    def packages(self):
        return real.site_of(self.dir / "venv")

    def add_mine(self):
        layouts.write(self.packages, {"mine.py": ""})

    def look(self, folder=None):
        """What a user gets after `source activate`."""
        script = 'source "$0/activate" && python -B -c "$1"'
        done = run("bash", "-c", script, folder or self.dir, LOOK, env={"PATH": "/usr/bin:/bin"})
        return json.loads(done.stdout)

    def shell(self, script, setup=None, ok=True, **variables):
        """Run a user's commands with JAX active. pip and uv have an index with a newer one."""
        pages = {}
        for path in [*self.wheels.glob("*.whl"), *self.index.glob("*.whl")]:
            page = f"{canonical(path.name.partition('-')[0])}/index.html"
            pages[page] = pages.get(page, "") + f'<a href="{path.as_uri()}">{path.name}</a>'
        layouts.write(self.top / "simple", pages)
        if not (self.top / "bin").exists():
            (self.top / "bin").mkdir()
            (self.top / "bin/uv").symlink_to(UV)
        url = (self.top / "simple").as_uri()
        env = {"PATH": f"/usr/bin:/bin:{self.top}/bin", "HOME": self.top, "UV_OFFLINE": 1}
        env.update(PIP_INDEX_URL=url, PIP_DISABLE_PIP_VERSION_CHECK=1, UV_DEFAULT_INDEX=url)
        env.update(XDG_CONFIG_DIRS=self.top)
        env = {name: str(value) for name, value in {**env, **variables}.items()}
        setup = f"source {self.dir}/activate" if setup is None else setup
        return run("bash", "-c", f"{setup}\nset -e\n{script}", env=env, ok=ok, cwd=self.top)

    def make_format_1(self, version=NEW):
        """The folder as e7fc385's `--engine venv` left it, with everything in its venv."""
        venv, names = self.dir / "venv", ("jax", "jaxlib", "jax_rocm7_plugin", "jax_rocm7_pjrt")
        run(sys.executable, "-m", "venv", "--without-pip", venv)
        shutil.unpack_archive(
            next(self.index.glob(f"numpy-{NUMPY[version]}*")), self.packages, "zip"
        )
        in_process.install_wheels(
            self.wheels, "--prefix", venv, "--rocm", self.rocm(), "--jax-version", version
        )
        for guard in list(self.packages.glob("jax_plugins/**/guard_*")):
            shutil.rmtree(guard) if guard.is_dir() else guard.unlink()
        for record in self.packages.glob("*/RECORD"):
            lines = record.read_text().splitlines(keepends=True)
            record.write_text("".join(line for line in lines if "/guard_" not in line))
        asked = {
            "spec": f"py-jax@{version}",
            "rocm": ["7.14.0", str(self.rocm())],
            "python": Interpreter.at().key,
            "dir": str(self.dir),
        }
        state = {
            "format": 1,
            "asked": asked,
            "engine": "venv",
            "wheels": [f"{name} {version}" for name in names],
            "receipts": sorted(map(str, self.packages.glob("*/spack-jax.json"))),
        }
        activate = f"# Source this file to use JAX.\n. {venv}/bin/activate\n"
        layouts.write(self.dir, {"spack-jax.json": json.dumps(state), "activate": activate})


def expected(version=NEW, rocm="7.14.0", mine=True):
    plugins = [f"rocm{rocm.partition('.')[0]}"] if rocm else []
    return {
        "jax": version,
        "numpy": NUMPY[version],
        "rocm": rocm,
        "plugins": plugins,
        "mine": mine,
    }


def as_if_from_an_index(table):
    """Rewrite a wheelhouse's table so that its wheels count as upstream's."""
    contents = json.loads(table.read_text())
    for row in contents["releases"]:
        del row["root"]
        for file in row["files"]:
            file["path"] = f"packages/{file['path']}"
    table.write_text(json.dumps(contents))


def downloads(home):
    return list(Path(home).glob("downloads/_source-cache/archive/*/[!.]*"))
