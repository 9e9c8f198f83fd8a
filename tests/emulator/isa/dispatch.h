// Runs a kernel over its grid.
#pragma once

#include "wave.h"

struct KernelDescriptor;

// HSA's kernel dispatch packet. The grid's size counts lanes, not workgroups.
struct DispatchPacket {
  u16 header, dimensions;
  u16 workgroup_size[3], reserved;
  u32 grid_size[3];
  u32 scratch_bytes, lds_bytes;
  const KernelDescriptor* kernel;
  u64 arguments;
  u64 rest[2];
};

// Returns when the kernel has ended. `queue` is the address of ROCr's amd_queue_t.
void dispatch(const DispatchPacket& packet, u64 queue, u64 packet_index);

// Searches the loaded code for the symbol of a descriptor. ROCr's own kernels have none.
const char* name_of(const KernelDescriptor* kernel);
