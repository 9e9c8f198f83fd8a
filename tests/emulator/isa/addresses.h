// Where a lane's load, store or atomic goes, in each of the ways that an address can be given.
//
// Out of range, a pointer is null: a load then gives 0, and a store does nothing.
#pragma once

#include <mutex>

#include "operands.h"

inline u8* in_lds(const Wave& wave, u32 address) {
  return address < LDS_BYTES ? wave.lds + address : nullptr;
}

inline u8* in_scratch(const Wave& wave, u32 address, int lane) {
  if (address >= SCRATCH_BYTES_PER_LANE) throw Unsupported{"a stack of this size"};
  return wave.scratch + lane * SCRATCH_BYTES_PER_LANE + address;
}

// Finds the part of a lane's transfer that lies `offset` bytes past the address in an operand.
using Locate = u8* (*)(const Wave&, const Instruction&, const Operand& address, int lane,
                       i64 offset);

inline u8* locate_lds(const Wave& wave, const Instruction&, const Operand& address, int lane,
                      i64 offset) {
  return in_lds(wave, read<u32>(wave, address, lane) + offset);
}

inline u8* locate_flat(const Wave& wave, const Instruction&, const Operand& address, int lane,
                       i64 offset) {
  u64 flat = read<u64>(wave, address, lane) + offset;
  if (flat - LDS_APERTURE < APERTURE_BYTES) return in_lds(wave, flat);
  if (flat - SCRATCH_APERTURE < APERTURE_BYTES) return in_scratch(wave, flat, lane);
  return reinterpret_cast<u8*>(flat);
}

// The last operand is `off`, or a base to which the lane's address adds 32 bits.
inline u8* locate_global(const Wave& wave, const Instruction& in, const Operand& address, int lane,
                         i64 offset) {
  const Operand& base = in.operands.back();
  if (base.kind != Operand::SCALAR) return locate_flat(wave, in, address, lane, offset);
  return reinterpret_cast<u8*>(read<u64>(wave, base) + read<u32>(wave, address, lane) + offset);
}

// Either part of the address may be `off`, which reads as 0.
inline u8* locate_scratch(const Wave& wave, const Instruction& in, const Operand& address,
                          int lane, i64 offset) {
  u32 base = read<u32>(wave, in.operands.back());
  return in_scratch(wave, base + read<u32>(wave, address, lane) + offset, lane);
}

// The last two operands are the buffer's descriptor, and an offset for the whole wave.
inline u8* locate_buffer(const Wave& wave, const Instruction& in, const Operand& address, int lane,
                         i64 offset) {
  const u32* descriptor = &wave.scalars[in.operands[2].first];
  u64 base = join(descriptor[0], descriptor[1]) & low_bits(48);
  u32 size = descriptor[2], flags = descriptor[3];
  u64 for_wave = read<u32>(wave, in.operands[3]);
  u64 for_lane = read<u32>(wave, address, lane) + offset;
  if (flags & BUFFER_IS_SCRATCH) return in_scratch(wave, for_wave / LANES + for_lane, lane);
  if (for_wave + for_lane >= size) return nullptr;
  return reinterpret_cast<u8*>(base + for_wave + for_lane);
}

// Each queue runs on a thread of its own. This makes every memory instruction atomic among them,
// which RCCL relies on when it writes data and its flag in one store. The host's threads ignore
// it.
inline std::mutex memory_lock;

template <class Action>
Entry in_memory(Action action) {
  return [=](Wave& wave, const Instruction& in) {
    std::lock_guard guard(memory_lock);
    wave.for_each_active_lane([&](int lane) { action(wave, in, lane); });
  };
}
