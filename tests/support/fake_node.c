// Shows a process the GPU drivers' files from the folder $FAKE_NODE, in place of the machine's.
#define _GNU_SOURCE
#include <dirent.h>
#include <dlfcn.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const char *moved(const char *path) {
  static __thread char other[PATH_MAX];
  const char *starts[] = {"/sys/class/kfd", "/dev/kfd", "/dev/nvidia", "/dev/dxg",
                          "/sys/module/amdgpu", "/dev/dri", "/sys/class/cxi",
                          "/sys/class/infiniband", "/dev/infiniband"};
  for (int i = 0; path && i < sizeof starts / sizeof *starts; i++)
    if (!strncmp(path, starts[i], strlen(starts[i]))) {
      snprintf(other, sizeof other, "%s%s", getenv("FAKE_NODE"), path);
      return other;
    }
  return path;
}

#define LIBC(name) ((long (*)())dlsym(RTLD_NEXT, #name))
#define PATH_FIRST(name) \
  long name(const char *path, long a, long b) { return LIBC(name)(moved(path), a, b); }
#define PATH_SECOND(name) \
  long name(long a, const char *path, long b) { return LIBC(name)(a, moved(path), b); }

PATH_FIRST(open64)
PATH_FIRST(access)
PATH_FIRST(stat64)
PATH_FIRST(lstat64)
PATH_SECOND(__xstat64)
PATH_SECOND(__lxstat64)

DIR *opendir(const char *path) {
  char other[PATH_MAX];
  snprintf(other, sizeof other, "%s%s", getenv("FAKE_NODE"), path);
  int is_above = !strcmp(path, "/dev") || !strcmp(path, "/sys/class");
  return (DIR *)LIBC(opendir)(is_above ? other : moved(path));
}
