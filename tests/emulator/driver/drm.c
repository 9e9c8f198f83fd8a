// The few functions of libdrm that ROCr calls to learn about a GPU.
#define _GNU_SOURCE
#include <fcntl.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "settings.h"

enum { DRM_MAJOR = 3, DRM_MINOR = 57, AMDGPU_FAMILY_AI = 141 };

// The start of libdrm's amdgpu_gpu_info.
struct gpu_info {
  uint32_t asic_id, chip_revision, external_revision, family_id;
  uint64_t flags, max_engine_clock, max_memory_clock;
  uint32_t shader_layout[8];
  uint32_t counter_kilohertz;
};

int drmOpenRender(int minor) {
  char path[32];
  snprintf(path, sizeof path, "/dev/dri/renderD%d", minor);
  return open(path, O_RDWR | O_CLOEXEC);
}

int drmClose(int descriptor) { return close(descriptor); }

// A device's handle is the address of a descriptor that is never closed.
int amdgpu_device_initialize(int, uint32_t* major, uint32_t* minor, int** device) {
  *major = DRM_MAJOR;
  *minor = DRM_MINOR;
  *device = malloc(sizeof **device);
  **device = drmOpenRender(FIRST_RENDER_MINOR);
  return 0;
}

int amdgpu_device_deinitialize(int*) { return 0; }

int amdgpu_device_get_fd(int* device) { return *device; }

const char* amdgpu_get_marketing_name(int*) { return "Emulated AMD Instinct"; }

int amdgpu_query_gpu_info(int*, struct gpu_info* info) {
  *info = (struct gpu_info){.family_id = AMDGPU_FAMILY_AI,
                            .counter_kilohertz = 1000000 / NANOSECONDS_PER_GPU_TICK};
  return 0;
}

int amdgpu_query_info(int*, unsigned, unsigned size, void* answer) {
  memset(answer, 0, size);
  return 0;
}
