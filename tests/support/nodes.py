"""Machines as their GPU drivers show them, and ways to break what is installed on one."""

import contextlib
import hashlib
import json
import sys
from pathlib import Path

from support import HERE, cached, environment, in_process, layouts, run

_SHIM = HERE / "fake_node.c"
_AMD = "sys/class/kfd/kfd/topology/nodes/{}/properties"
_CPU = {_AMD.format(0): "simd_count 0\ngfx_target_version 0\n"}
_DRIVER = "sys/module/amdgpu/version"

_MI250 = {**_CPU, _AMD.format(1): "simd_count 416\ngfx_target_version 90010\n", "dev/kfd": ""}
_PORT = "sys/class/infiniband/mlx5_0/ports/1/state"

_FILES = {
    "login": {},
    "amd": _MI250,
    "two amd": {**_MI250, _AMD.format(2): _MI250[_AMD.format(1)]},
    "slingshot": {**_MI250, "sys/class/cxi/cxi0/dev": ""},
    "infiniband": {**_MI250, _PORT: "4: ACTIVE\n"},
    "unplugged": {**_MI250, _PORT: "1: DOWN\n"},
    "others gpu": {**_MI250, _AMD.format(1): f"{_MI250[_AMD.format(1)]}drm_render_minor 128\n"},
    "mi300": {**_CPU, _AMD.format(1): "simd_count 912\ngfx_target_version 90402\n", "dev/kfd": ""},
    # With no GPU, on which the doctor would wait for the stand-in ROCm to compute.
    "old driver": {_DRIVER: "6.8.5\n"},
    "new driver": {_DRIVER: "6.14.14\n"},
    "container": {**_CPU, _AMD.format(1): "simd_count 416\ngfx_target_version 90010\n"},
    "nvidia": {"dev/nvidia0": "", "dev/nvidiactl": ""},
    "one of nvidias": {"dev/nvidia3": ""},
    "wsl": {"dev/dxg": ""},
}


def variables(name):
    """With these, a Python finds that node's files under /sys and /dev."""

    def make(folder):
        run("gcc", "-w", "-shared", "-fPIC", _SHIM, "-ldl", "-o", folder / "shim.so")
        for node, files in _FILES.items():
            layouts.write(folder / node, {"dev/null": "", "sys/class/none": "", **files})

    digest = hashlib.sha256(f"{_SHIM.read_text()}{_FILES}".encode()).hexdigest()
    folder = cached(f"nodes-{digest[:12]}", make)
    return {"LD_PRELOAD": folder / "shim.so", "FAKE_NODE": folder / name}


@contextlib.contextmanager
def removed(path):
    aside = Path(path).with_name("set-aside")
    Path(path).rename(aside)
    try:
        yield
    finally:
        aside.replace(path)


@contextlib.contextmanager
def replaced(path, content):
    with removed(path):
        path.write_bytes(content)
        yield


def doctor(*sites, python=sys.executable, node="login", options=(), **changes):
    """The exit status, and the text of the findings under keys such as `failed rocm`."""
    path = f"{Path(python).parent}:/usr/bin:/bin"
    env = environment(PATH=path, PYTHONPATH=":".join(map(str, sites)), **variables(node))
    env.update({name: str(value) for name, value in changes.items()})
    # The checks run under the `python` on PATH, which is a process of its own.
    done = in_process.spack_jax("doctor", "--json", *options, env=env, ok=None)
    found = {"status": done.returncode}
    for each in json.loads(done.stdout)["findings"]:
        key = f"{each['status']} {each['check']}"
        found[key] = f"{found.get(key, '')}{each['message']}\n{each['cure']}\n"
    return found
