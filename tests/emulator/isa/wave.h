// A wave: 64 lanes that run a kernel in step, with their registers.
#pragma once

#include <bit>
#include <cstdint>

using u8 = uint8_t;
using u16 = uint16_t;
using u32 = uint32_t;
using u64 = uint64_t;
using i8 = int8_t;
using i16 = int16_t;
using i32 = int32_t;
using i64 = int64_t;
using f32 = float;
using f64 = double;

constexpr int LANES = 64;

// The local data share (LDS) is a workgroup's memory, and scratch a lane's stack. A flat address
// reaches either through a window, its aperture.
constexpr u32 LDS_BYTES = 64 << 10, SCRATCH_BYTES_PER_LANE = 64 << 10;
constexpr u64 LDS_APERTURE = 1ull << 48, SCRATCH_APERTURE = 2ull << 48,
              APERTURE_BYTES = 1ull << 32;

// The flag, in the last word of a buffer's descriptor, that makes it each lane's scratch.
constexpr u32 BUFFER_IS_SCRATCH = 1 << 23;

// The scalar registers that have names. Those from SHARED_BASE on are read-only on a real GPU.
enum ScalarRegister {
  FLAT_SCRATCH = 102,
  VCC = 106,
  M0 = 124,
  EXEC = 126,
  SHARED_BASE = 128,
  PRIVATE_BASE = 130,
  SCALAR_REGISTERS = 132,
};

// The vector registers are v0 to v255, a0 to a255, and one that only the emulator uses.
enum VectorRegister { FIRST_ACCUMULATOR = 256, SPARE_REGISTER = 512, VECTOR_REGISTERS };

constexpr u64 join(u32 low, u32 high) { return u64{high} << 32 | low; }

// A mask of the lowest bits.
constexpr u64 low_bits(int count) { return count >= 64 ? ~0ull : (1ull << count) - 1; }

constexpr bool bit(u64 mask, int index) { return mask >> index & 1; }

struct Wave {
  enum State { RUNNING, SLEEPING, AT_BARRIER, ENDED };

  u32 scalars[SCALAR_REGISTERS];
  u32 vectors[VECTOR_REGISTERS][LANES];
  bool scc;  // the scalar condition code
  u64 pc;    // the address of the next instruction
  State state;
  u8* lds;
  u8* scratch;

  u64 pair(int first) const { return join(scalars[first], scalars[first + 1]); }

  void set_pair(int first, u64 value) {
    scalars[first] = value;
    scalars[first + 1] = value >> 32;
  }

  // A bit for each lane that takes part in vector instructions.
  u64 exec() const { return pair(EXEC); }

  template <class Action>
  void for_each_active_lane(Action action) const {
    for (u64 left = exec(); left; left &= left - 1) action(std::countr_zero(left));
  }
};
