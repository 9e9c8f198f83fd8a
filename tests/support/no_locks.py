"""A library for LD_PRELOAD under which no file can be locked, as on some Lustre mounts."""

from support import cached, run

_SOURCE = """
#define _GNU_SOURCE
#include <dlfcn.h>
#include <errno.h>

static int refuse(void) { errno = ENOSYS; return -1; }

int flock(int descriptor, int operation) { return refuse(); }

/* Python's lockf calls this, with F_SETLK or F_SETLKW. */
int fcntl64(int descriptor, int command, void *argument) {
    int (*real)(int, int, ...) = dlsym(RTLD_NEXT, "fcntl64");
    return command == 6 || command == 7 ? refuse() : real(descriptor, command, argument);
}
"""


def library():
    def build(folder):
        run("gcc", "-shared", "-fPIC", "-xc", "-", "-o", folder / "library.so", input=_SOURCE)

    return cached("no-locks", build) / "library.so"
