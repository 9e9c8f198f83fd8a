"""Runs upstream's build.py: Bazel's settings, and the wheel that comes out."""

import collections
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path
from typing import Deque, Dict, List, Mapping, Sequence

from . import files, layout, naming, versions
from ._toolkit_trees import merge_rocm, require_headers, rocm_tree_path  # noqa: F401 (released)
from .errors import JaxSetupError, progress

#: A site's settings, which change no hash, and the Bazel option that each becomes.
SITE_OPTIONS = {
    "SPACK_JAX_BAZEL_REPOSITORY_CACHE": "--repository_cache",
    "SPACK_JAX_BAZEL_DISK_CACHE": "--disk_cache",
    "SPACK_JAX_BAZEL_REMOTE_CACHE": "--remote_cache",
    "SPACK_JAX_BAZEL_REMOTE_EXECUTOR": "--remote_executor",
}
SITE_RC = "SPACK_JAX_BAZEL_RC"
WHEELHOUSE = "SPACK_JAX_WHEELHOUSE"

#: Variables that would swap the ROCm, the XLA, the GPUs, the Python or the wheel's version.
_STRAY = re.compile(
    r"OS|ROCM_VERSION|ROCM_DISTRO_\w+|TF_ROCM_\w+|JAXCI_\w+|ML_WHEEL_\w+|WHEEL_VERSION_SUFFIX"
    r"|JAX(LIB)?_(RELEASE|NIGHTLY)|HERMETIC_\w+|LOCAL_\w+_PATH|BAZELRC|TEST_TMPDIR"
    r"|USE_BAZEL_VERSION|LLVM_PATH|PYTHONHOME"
    # Builtin's hip exports these. XLA pastes them into hipcc's command, some releases unquoted.
    r"|HIPCC_\w+_FLAGS_APPEND|HIP_PATH|(HIP_)?DEVICE_LIB_PATH"
)

#: A line that says why a build failed: Bazel's own, its rules', a compiler's or a shell's.
_CAUSE = re.compile(r"^ERROR:|^Error in |\berror: |: (command )?not found$")
_COLOUR = re.compile(r"\x1b\[[0-9;]*[A-Za-z]")
_SHOWN_CAUSES, _SHOWN_COLUMNS = 12, 400


def _setting(name: str) -> str:
    value = os.environ.get(name, "")
    return value if not value or "_REMOTE_" in name else files.as_given(value)


def startup_options(stage: str) -> List[str]:
    options = ["--nohome_rc", "--nosystem_rc", f"--output_user_root={stage}/bazel"]
    return options + [f"--bazelrc={rc}" for rc in [_setting(SITE_RC)] if rc]


def build_options(jobs: int) -> List[str]:
    site = {option: _setting(name) for name, option in SITE_OPTIONS.items()}
    options = [f"--jobs={jobs}", *(f"{option}={value}" for option, value in site.items() if value)]
    # JAX's .bazelrc keeps every action on this machine unless told otherwise.
    return options + ["--spawn_strategy=remote,local"] * bool(site["--remote_executor"])


def environment(settings: Mapping[str, str]) -> Dict[str, str]:
    kept = {name: value for name, value in os.environ.items() if not _STRAY.fullmatch(name)}
    return {**kept, **settings}


class Build:
    """One run of build.py, from the folder that holds `build/`."""

    def __init__(self, folder: str, stage: str, bazel: str, env: Dict[str, str]) -> None:
        self._folder, self._stage, self._bazel, self._env = Path(folder), stage, bazel, env
        self.output = Path(stage, "dist")
        self.log = Path(stage, "build-py.log")

    def _fault(self, fault: str, *details: str) -> JaxSetupError:
        return JaxSetupError(fault, *details, f"the log is {self.log}")

    def _call(self, command: Sequence[str]) -> int:
        with self.log.open("ab") as log, subprocess.Popen(
            command,
            cwd=self._folder,
            env=self._env,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
        ) as process:
            log.write(os.fsencode(f"$ {' '.join(command)}\n"))
            for line in process.stdout or ():
                log.write(line)
                log.flush()
                sys.stdout.write(line.decode("ascii", "replace").replace("\ufffd", "?"))
        return process.returncode

    def make_git_checkout(self) -> None:
        identity = ["-c", "user.name=Spack", "-c", "user.email=spack@localhost"]
        commit = [*identity, "commit", "--quiet", "--allow-empty", "--no-gpg-sign", "-nm", "Spack"]
        if (self._folder / ".git").exists():
            return
        if self._call(["git", "init", "--quiet"]) or self._call(["git", *commit]):
            raise self._fault("git could not make a checkout, which this build.py needs")

    def run(self, python: str, arguments: Sequence[str]) -> None:
        shutil.rmtree(self.output, ignore_errors=True)
        # build.py answers a Bazel that does not run by downloading another.
        if not os.access(self._bazel, os.X_OK) or self._call([self._bazel, "--version"]):
            raise self._fault(f"{self._bazel} does not run", "correct Spack's bazel package")
        start = self.log.stat().st_size
        try:
            status = self._call([python, "build/build.py", *arguments])
        finally:
            startup = [a.partition("=")[2] for a in arguments if a.startswith("--bazel_startup")]
            self._call([self._bazel, *(option.strip("'") for option in startup), "shutdown"])
        if status:
            lines = (f"| {line}" for line in self._causes(start))
            raise self._fault(f"build.py failed with status {status}", *lines)

    def _causes(self, start: int) -> List[str]:
        """The errors in the log from an offset on, or else build.py's last words.

        build.py ends with a traceback that says only that Bazel failed.
        """
        causes: List[str] = []
        last: Deque[str] = collections.deque(maxlen=5)
        with self.log.open(encoding="utf-8", errors="replace") as log:
            log.seek(start)
            next(log)  # the command
            for line in (_COLOUR.sub("", raw).rstrip() for raw in log):
                if line.startswith(f"$ {self._bazel} "):  # the shutdown
                    break
                last.append(line[:_SHOWN_COLUMNS])
                if _CAUSE.search(line) and last[-1] not in causes and len(causes) < _SHOWN_CAUSES:
                    causes.append(last[-1])
        return causes or list(last)

    def wheel(self, name: str, version: str) -> Path:
        """The wheel that the build was for. Some releases leave it in Bazel's own folder."""
        folders = self.output, self._folder / "bazel-bin" / "jaxlib" / "tools" / "dist"
        built = [path for folder in folders for path in sorted(folder.glob("*.whl"))]
        named = [path for path in built if path.name.split("-")[0] == name]
        for path in named:
            if re.sub(r"\.post\d+", "", path.name.split("-")[1]) == version:
                return path
        faults = (naming.misnaming(path.name.split("-")[0]) for path in built)
        raise self._fault(
            f"build.py ended well but made no {name} wheel"
            + f" of version {version}" * bool(named),
            *layout.unique(f"found: {path.name}" for path in built),
            *layout.unique(f"misnamed: {fault}" for fault in faults if fault),
        )

    def keep(self, path: Path, name: str) -> None:
        """Copy a wheel or a log into the site's wheelhouse, if it has one."""
        folder = _setting(WHEELHOUSE)
        if not folder or not path.exists():
            return
        target = Path(folder, name)
        target.parent.mkdir(parents=True, exist_ok=True)
        if target.suffix == ".whl" and target.exists():
            progress(f"keeping the earlier {target}, whose checksum a release table may hold")
            return
        with files.replacing(target) as scratch:
            shutil.copyfile(path, scratch)


def is_local_version(value: str) -> bool:
    return versions.is_normalized(f"0+{value.lstrip('+')}") and "+" not in value[1:]
