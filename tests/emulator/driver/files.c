// Takes over libc's file functions, so that a process finds the driver under /sys and /dev.
#define _GNU_SOURCE
#include <dirent.h>
#include <dlfcn.h>
#include <fcntl.h>
#include <limits.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "driver.h"
#include "settings.h"

// libc's own function of that name.
#define LIBC(name) ((__typeof__(name)*)dlsym(RTLD_NEXT, #name))

enum { MAX_DESCRIPTORS = 1 << 16, KFD_IOCTL_TYPE = 'K' };

static const char* const DRIVER_PATHS[] = {
    "/dev/kfd",           "/dev/dri/renderD", "/sys/class/kfd", "/sys/devices/virtual/kfd",
    "/sys/module/amdgpu",
};

static bool opens_device[MAX_DESCRIPTORS];

static bool starts_with(const char* text, const char* start) {
  return strncmp(text, start, strlen(start)) == 0;
}

// libc says that no path is null, but callers probe with one. So this must not be inlined.
__attribute__((noipa)) static bool is_driver_path(const char* path) {
  if (!path || gpu_count() == 0) return false;
  for (size_t i = 0; i < sizeof DRIVER_PATHS / sizeof *DRIVER_PATHS; i++)
    if (starts_with(path, DRIVER_PATHS[i])) return true;
  // Python 3.12 follows a glob by listing each folder on the way.
  return strcmp(path, "/sys/class") == 0;
}

// The file that stands in for a path, which for most is the path itself.
static const char* redirect(const char* path) {
  static __thread char redirected[PATH_MAX];
  if (!is_driver_path(path)) return path;
  snprintf(redirected, sizeof redirected, "%s/%s-%d%s", TOPOLOGY_FOLDER, gpu_target(), gpu_count(),
           path);
  return redirected;
}

static bool is_device(int descriptor) {
  return descriptor >= 0 && descriptor < MAX_DESCRIPTORS && opens_device[descriptor];
}

int open(const char* path, int flags, ...) {
  va_list rest;
  va_start(rest, flags);
  int descriptor = LIBC(open)(redirect(path), flags, va_arg(rest, mode_t));
  va_end(rest);
  if (descriptor >= 0 && descriptor < MAX_DESCRIPTORS)
    opens_device[descriptor] = is_driver_path(path) && starts_with(path, "/dev/");
  return descriptor;
}

int open64(const char* path, int flags, ...) __attribute__((alias("open")));

int close(int descriptor) {
  if (is_device(descriptor)) opens_device[descriptor] = false;
  return syscall(SYS_close, descriptor);
}

FILE* fopen(const char* path, const char* mode) { return LIBC(fopen)(redirect(path), mode); }
FILE* fopen64(const char* path, const char* mode) { return LIBC(fopen64)(redirect(path), mode); }
DIR* opendir(const char* path) { return LIBC(opendir)(redirect(path)); }
int access(const char* path, int mode) { return LIBC(access)(redirect(path), mode); }
int stat(const char* path, struct stat* to) { return LIBC(stat)(redirect(path), to); }
int stat64(const char* path, struct stat64* to) { return LIBC(stat64)(redirect(path), to); }
int lstat(const char* path, struct stat* to) { return LIBC(lstat)(redirect(path), to); }
int lstat64(const char* path, struct stat64* to) { return LIBC(lstat64)(redirect(path), to); }

// What a Python that was built for a glibc before 2.33 calls, as conda-forge's does.
int __xstat64(int, const char* path, struct stat64* to) { return stat64(path, to); }
int __lxstat64(int, const char* path, struct stat64* to) { return lstat64(path, to); }

void* map_fresh_memory(void* address, size_t size) {
  int flags = MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | (address ? MAP_FIXED : 0);
  return (void*)syscall(SYS_mmap, address, size, PROT_READ | PROT_WRITE, flags, -1, 0);
}

void* mmap(void* address, size_t size, int protection, int flags, int descriptor, off_t offset) {
  if (is_device(descriptor) && !(flags & MAP_ANONYMOUS)) return map_fresh_memory(address, size);
  return (void*)syscall(SYS_mmap, address, size, protection, flags, descriptor, offset);
}

void* mmap64(void*, size_t, int, int, int, off64_t) __attribute__((alias("mmap")));

int ioctl(int descriptor, unsigned long request, ...) {
  va_list rest;
  va_start(rest, request);
  void* arguments = va_arg(rest, void*);
  va_end(rest);
  if (is_device(descriptor) && _IOC_TYPE(request) == KFD_IOCTL_TYPE)
    return kfd_ioctl(request, arguments);
  return syscall(SYS_ioctl, descriptor, request, arguments);
}
