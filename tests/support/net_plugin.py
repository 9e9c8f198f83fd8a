"""A stand-in for RCCL's network plugin. RCCL loads it, and it then finds no network."""

from support import run

NAME = "Stand-in"

_SOURCE = f"""
static int init(void *log) {{ return 2; }}  /* ncclSystemError */
struct {{ const char *name; void *functions[32]; }} ncclNetPlugin_v6 = {{"{NAME}", {{init}}}};
"""


def build(prefix):
    library = prefix / "lib/librccl-net.so"
    library.parent.mkdir(parents=True)
    run("gcc", "-shared", "-fPIC", "-xc", "-", "-o", library, input=_SOURCE)
    return library
