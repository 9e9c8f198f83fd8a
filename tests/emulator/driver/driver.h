// The stand-in for the amdgpu kernel driver. It lives in the process, and GPU memory is the
// host's.
#pragma once

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

// Answers an ioctl on /dev/kfd, as the system call would.
int kfd_ioctl(unsigned long request, void* arguments);

// Zeroed memory, at the address if one is given.
void* map_fresh_memory(void* address, size_t size);

// Where the GPU allocation that holds an address begins; 0 if none holds it.
uint64_t allocation_start(uint64_t address);

uint64_t nanoseconds_now(void);

#ifdef __cplusplus
}
#endif
