"""Whether RCCL or NCCL can use the node's fast network. If not, it takes sockets in silence."""

from __future__ import annotations

import contextlib
import ctypes
import os
from collections.abc import Mapping, Sequence
from pathlib import Path

from ..common.errors import Fault

COLLECTIVES = {"rocm": "RCCL", "cuda": "NCCL"}


def fast_network() -> str:
    if any(Path("/sys/class/cxi").glob("cxi*")):
        return "Slingshot"
    for state in Path("/sys/class/infiniband").glob("*/ports/*/state"):
        with contextlib.suppress(OSError):
            if b"ACTIVE" in state.read_bytes():
                return "InfiniBand"
    return ""


def _load_error(names: Sequence[str]) -> str | None:
    """None if one of these libraries loads. Empty if none of them is there."""
    errors = []
    for name in names:
        try:
            ctypes.CDLL(name)
            return None
        except OSError as error:
            if not str(error).startswith(f"{name}: cannot open"):
                errors.append(f"{name} does not load: {error}")
    return "".join(errors[:1])


def _without_plugin(folders: Sequence[str], env: Mapping[str, str]) -> str:
    named = env.get("NCCL_NET_PLUGIN", "")
    if named:
        forms = ("{}", "librccl-net-{}.so", "libnccl-net-{}.so")
        error = _load_error([form.format(each) for each in named.split(",") for form in forms])
        return "" if error is None else error or f"NCCL_NET_PLUGIN={named} names no library"
    names = ("librccl-net.so", "libnccl-net.so")
    error = _load_error([os.path.join(each, name) for each in ("", *folders) for name in names])
    return "" if error is None else error or "it has no network plugin"


def _without_verbs(env: Mapping[str, str]) -> Fault | None:
    if env.get("NCCL_IB_DISABLE", "0") not in ("", "0"):
        return f"NCCL_IB_DISABLE={env['NCCL_IB_DISABLE']} is set", "unset it"
    if not any(os.access(path, os.W_OK) for path in Path("/dev/infiniband").glob("uverbs*")):
        return "it cannot open /dev/infiniband", "in a container, pass that in"
    if _load_error(["libibverbs.so.1"]) is not None:
        return "libibverbs.so.1 does not load", "install rdma-core"
    return None


def unused_network(
    gpu: str, folders: Sequence[str], env: Mapping[str, str] = os.environ
) -> Fault | None:
    """`folders` hold the toolkit's libraries, and a plugin may lie among them."""
    title = fast_network()
    if not title or env.get("NCCL_NET", "").lower() == "socket":
        return None
    without_verbs = _without_verbs(env) if title == "InfiniBand" else None
    if title == "InfiniBand" and not without_verbs:
        return None
    without_plugin = _without_plugin(folders, env)
    if not without_plugin:
        return None
    cure = "use a JAX that has aws-ofi-nccl, or set NCCL_NET_PLUGIN to that library"
    cause, cure = without_verbs or (without_plugin, cure)
    return f"{COLLECTIVES[gpu]} takes slow sockets between nodes, and not {title}: {cause}", cure
