"""The pinned Spack, with a configuration and a store of a test's own."""

import atexit
import contextlib
import functools
import json
import os
import shlex
import shutil
import subprocess
import tempfile
import time
from dataclasses import replace
from pathlib import Path

import pytest

from spack_jax import ROOT
from spack_jax.host import downloads, tools
from spack_jax.host.interpreter import Interpreter
from spack_jax.spack_driver import externals, pinned
from spack_jax.spack_driver.command import CONCRETIZER, locate_spack
from spack_jax.spack_driver.fence import fence_around
from spack_jax.spack_driver.manifest import NO_COMPILER
from spack_jax.spack_driver.settings import yaml_text
from spack_repo.jax_rocm.common.errors import JaxSetupError
from support import CACHE, HERE, environment, real, run, small_site, spack_jax, stub_builtin

#: The commits of Spack and of builtin. 1.0's and 1.1's are the last before the next version began.
OTHERS = {
    "1.0": (
        "02700dc6da801f9857720fa5533e61e8d86fc969",
        "4b8bb3514838ce9e8bbc2ca7f98e62dbd7100c63",
    ),
    "1.1": (
        "26a046f909c47125bcaea9e6d7603135024884ae",
        "119680aeee8ea802c6111b7167583bddef97e82f",
    ),
    "develop": (
        "5817ab9613f211442a2747b304960c556797c40f",
        "1e8cf059e35d55c4fe1142fed41785bedf6c7246",
    ),
}

_UNNEEDED = shutil.ignore_patterns(".git", "docs", "test_repos")


def _prefer_the_systems_python():
    """Give it the solver, so that it runs Spack, as at most sites.

    A distribution's build of Python is also a fifth quicker than pyenv's.
    """
    with contextlib.suppress(JaxSetupError):  # there is none, or it is old, or it has no venv
        tools.tools_of(Interpreter.at("/usr/bin/python3"), "solver", list(tools.SOLVER.values()))


@functools.lru_cache(maxsize=None)
def _shared_stub():
    """One stand-in builtin for this process, in a folder that also gets Spack's index of it."""
    folder = Path(tempfile.mkdtemp(prefix="stub-builtin-"))
    atexit.register(shutil.rmtree, folder)
    return stub_builtin.write(folder), folder / "cache"


@functools.lru_cache(maxsize=None)
def _locate():
    site_spack = os.environ.pop("SPACK_ROOT", None)
    try:
        _prefer_the_systems_python()
        return locate_spack()
    except pinned.SpackUnavailable as error:
        return error
    finally:
        os.environ.update({"SPACK_ROOT": site_spack} if site_spack else {})


def require():
    found = _locate()
    if not isinstance(found, pinned.SpackUnavailable):
        return found
    reason = f"THE SPACK TESTS DID NOT RUN: {str(found).splitlines()[0]}"
    if "1" in map(os.environ.get, ["SPACK_JAX_REQUIRE_SPACK", "SPACK_JAX_REQUIRE_ALL"]):
        pytest.fail(reason, pytrace=False)
    pytest.skip(reason)


def copy_builtins_index(cache):
    """Making it takes half a minute. It is dated ahead, so that it suits a later checkout too."""
    shared, ahead = Path(require().settings["SPACK_USER_CACHE_PATH"]), time.time() + 3600
    require().run("Spack cannot index builtin", "", "providers", "mpi")
    for path in shared.glob("cache/*/builtin-*.json"):
        (cache / path.relative_to(shared)).parent.mkdir(parents=True, exist_ok=True)
        os.utime(shutil.copy(path, cache / path.relative_to(shared)), (ahead, ahead))


def new_home(folder, own_downloads=False):
    """A SPACK_JAX_HOME with its own store, and with what has been fetched already."""
    checkouts = (pinned.checkout(pin).name for pin in (pinned.SPACK, pinned.BUILTIN))
    small_site.new_home(folder, [*checkouts, "tools", *([] if own_downloads else ["downloads"])])
    copy_builtins_index(folder / "cache")
    return folder


def of_a_site(version, folder):
    """The variables of a site's own Spack, which knows nothing of this repository.

    It is a copy in `folder`, since Spack writes settings among its own files.
    """
    ours = require()
    commits = OTHERS.get(version, (pinned.SPACK.commit, pinned.BUILTIN.commit))
    pins = zip((pinned.SPACK, pinned.BUILTIN), commits)
    root, builtin = (pinned.checkout(pin._replace(commit=commit)) for pin, commit in pins)
    settings = {
        "repos:": {"builtin": str(builtin / "repos/spack_repo/builtin")},
        "bootstrap": {"enable": False},
        "mirrors:": {},
        "config": {
            "install_tree": {"root": str(folder / "store")},
            "build_stage:": [str(folder / "stage")],
            "source_cache": str(downloads.source_cache()),
        },
    }
    root = shutil.copytree(root, folder / "root", symlinks=True, ignore=_UNNEEDED)
    # Below wherever `spack repo add` writes. Spack 1.1 has no variable for the system's scope.
    scope = root / "etc/spack/site" if version == "1.1" else folder / "system"
    scope.mkdir(exist_ok=True)
    for name, value in settings.items():
        (scope / f"{name.rstrip(':')}.yaml").write_text(yaml_text({name: value}))
    cache = ours.settings["SPACK_USER_CACHE_PATH"]
    return {
        "SPACK_ROOT": root,
        "PATH": os.pathsep.join([str(root / "bin"), os.environ["PATH"]]),
        "SPACK_PYTHON": ours.settings["SPACK_PYTHON"],
        "SPACK_SYSTEM_CONFIG_PATH": folder / "system",
        "SPACK_USER_CONFIG_PATH": folder / "user",
        "SPACK_USER_CACHE_PATH": CACHE / f"spack-{version}" if version in OTHERS else cache,
        "SPACK_COLOR": "never",
    }


def external(spec, prefix, **more):
    return {"buildable": False, "externals": [{"spec": spec, "prefix": str(prefix), **more}]}


def gcc(fortran=False):
    """This machine's. The Fortran compiler is only declared, which is enough to solve."""
    programs = {"c": shutil.which("gcc"), "cxx": shutil.which("g++") or shutil.which("gcc")}
    programs.update({"fortran": programs["c"]} if fortran else {})
    version = run("gcc", "-dumpfullversion").stdout.strip()
    spec = f"gcc@{version} languages:=" + ("c,c++,fortran" if fortran else "c,c++")
    return {"gcc": external(spec, "/usr", extra_attributes={"compilers": programs})}


def clang():
    """Only declared, with GCC in its place, which is enough to solve."""
    programs = {"c": shutil.which("gcc"), "cxx": shutil.which("gcc")}
    return {
        "llvm": external("llvm@18.1.8+clang", "/usr", extra_attributes={"compilers": programs})
    }


def python(built_venv=False):
    """With `built_venv`, python-venv is Spack's own, as where Spack has built Python too."""
    found = Interpreter.at(str(real.numpy_venv() / "bin/python"))
    return externals.of_python(replace(found, prefix=found.base_prefix) if built_venv else found)


def add(packages, more):
    """Put further externals beside those of the same names."""
    for name, settings in more.items():
        known = packages.get(name, {}).get("externals", [])
        packages[name] = {**settings, "externals": known + settings["externals"]}


def rocm(prefixes, version):
    """As an admin would write them by hand: no variants, and one prefix for each component."""
    found = {name: prefix for name, prefix in prefixes.items() if prefix.exists()}
    return {name: external(f"{name}@{version}", prefix) for name, prefix in found.items()}


class Spack:
    """`stub=False` takes the real builtin. `fence` then keeps its solves short: it names
    all that may be built, and leaves no compiler unless one is asked for.

    With `own_stub`, a test may change the stand-in builtin, which is then in `folder`/stub.
    """

    def __init__(
        self,
        folder,
        packages=None,
        stub=True,
        project=ROOT,
        fence=(),
        compiler=False,
        own_stub=False,
        **variables,
    ):
        self._pinned, self.folder, self._server = require(), folder, None
        builtin, cache = self._builtin(stub, own_stub, project)
        packages = {**gcc(), **(packages or {})}
        repos = {"jax_rocm": str(project / "spack_repo/jax_rocm")} if project else {}
        self.settings = {
            "repos:": {**repos, "builtin": str(builtin)},
            "bootstrap": {"enable": False},
            "mirrors:": {},
            "packages": packages,
            "concretizer": {
                **CONCRETIZER,
                "reuse": False,
                "concretization_cache": {"enable": False},
            },
            "config": {
                "install_tree": {"root": str(folder / "store")},
                "build_stage:": [str(folder / "stage")],
                "test_stage": str(folder / "test-stage"),
                "source_cache": str(folder / "downloads" if stub else downloads.source_cache()),
            },
        }
        if fence:
            self._fence(packages, fence, compiler)
        self.write_settings()
        self.variables = {
            **self._pinned.settings,
            "SPACK_SYSTEM_CONFIG_PATH": folder / "settings",
            "SPACK_USER_CONFIG_PATH": folder / "user",
            "SPACK_USER_CACHE_PATH": cache,
            "SPACK_COLOR": "never",
            **variables,
        }

    def _builtin(self, stub, own_stub, project):
        """The repository, and Spack's cache. That is shared only where all the recipes are."""
        own_cache = self.folder / "cache"
        if own_stub:
            return stub_builtin.write(self.folder / "stub"), own_cache
        if stub:
            builtin, cache = _shared_stub()
        else:
            builtin = pinned.builtin_repository()
            cache = self._pinned.settings["SPACK_USER_CACHE_PATH"]
            if project != ROOT:
                copy_builtins_index(own_cache)
        return builtin, cache if project == ROOT else own_cache

    def _fence(self, packages, buildable, compiler):
        self.settings["concretizer"]["static_analysis"] = True
        if not compiler:
            packages["gcc"] = {"buildable": False, "externals": [NO_COMPILER]}
        outside = fence_around(self._pinned, [*packages, *buildable])
        packages.update({name: {"buildable": False} for name in outside})

    def write_settings(self):
        (self.folder / "settings").mkdir(parents=True, exist_ok=True)
        for name, value in self.settings.items():
            path = self.folder / "settings" / f"{name.rstrip(':')}.yaml"
            path.write_text(yaml_text({name: value}), "utf-8")

    @property
    def command(self):
        return self._pinned.command

    def __call__(self, *arguments, ok=True, wrapper=(), **variables):
        env = environment(**{**self.variables, **variables})
        return run(*wrapper, *self.command, *arguments, ok=ok, env=env)

    def as_root(self):
        """A folder for SPACK_ROOT. Use it with `variables`."""
        program = self.folder / "root/bin/spack"
        program.parent.mkdir(parents=True, exist_ok=True)
        program.write_text(f'#!/bin/sh\nexec {shlex.join(self.command)} "$@"\n')
        program.chmod(0o755)
        return program.parents[1]

    def write_env(self, folder, *arguments, **options):
        """Run `spack-jax env` with this as the site's own Spack."""
        env = environment(**self.variables, SPACK_ROOT=self.as_root())
        return spack_jax("env", *arguments, "--dir", folder, env=env, **options)

    def prefix(self, spec, *options):
        return Path(self(*options, "location", "-i", spec).stdout.strip())

    def environment(self, name, *specs, **settings):
        folder = self.folder / name
        folder.mkdir()
        manifest = {"specs": list(specs), "view": False, **settings}
        (folder / "spack.yaml").write_text(yaml_text({"spack": manifest}))
        return folder

    def loaded(self, spec, command, *options):
        """Run a shell command after `spack load`, in an empty environment."""
        setup = self(*options, "load", "--sh", spec, PATH="/usr/bin:/bin").stdout
        script = f"{setup}\nunset LD_LIBRARY_PATH\n{command}"
        return run("bash", "-ec", script, env={"PATH": "/usr/bin:/bin"})

    def ask(self, *request):
        if not self._server:
            self._server = subprocess.Popen(
                [*self.command, "python", HERE / "inside_spack.py"],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                text=True,
                env=environment(**self.variables),
            )
        print(json.dumps(request), file=self._server.stdin, flush=True)
        answer = self._server.stdout.readline()
        if not answer:
            self.close()
            pytest.fail(f"Spack ended while it answered {request}")
        return json.loads(answer)

    def solve(self, spec):
        graph = self.ask("solve", spec)
        assert "error" not in graph, graph["error"]
        return graph

    def refusal(self, spec):
        graph = self.ask("solve", spec)
        assert "error" in graph, {name: node["version"] for name, node in graph.items()}
        return " ".join(graph["error"].split())

    def close(self):
        if self._server:
            self._server.communicate()
        self._server = None

    def __enter__(self):
        return self

    def __exit__(self, *details):
        self.close()


def file_name(node):
    return node["source"]["url"].rpartition("/")[2]
