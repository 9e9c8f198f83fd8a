// What the emulated machine has. topology.py describes the same machine in the driver's files.
#pragma once

#include <stdlib.h>

enum { FIRST_GPU_ID = 1000, FIRST_RENDER_MINOR = 128, NANOSECONDS_PER_GPU_TICK = 10 };

static inline const char* gpu_target(void) {
  const char* target = getenv("EMULATOR_TARGET");
  return target ? target : "gfx90a";
}

static inline int gpu_count(void) {
  const char* count = getenv("EMULATOR_GPUS");
  return count ? atoi(count) : 1;
}
