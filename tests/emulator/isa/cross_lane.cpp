// Instructions by which the lanes of a wave exchange values.
#include <algorithm>
#include <array>
#include <optional>
#include <utility>

#include "operands.h"

namespace {

// Lanes are grouped by 16 into rows, and by 4 into banks.
constexpr int ROW = 16, BANK = 4;

int from_same_bank(u32 pattern, int lane) {
  return lane - lane % BANK + (pattern >> 2 * (lane % BANK) & 3);
}

// The lane that a DPP instruction's first source comes from, if there is one.
std::optional<int> dpp_source(const Instruction& in, int lane) {
  int place = lane % ROW, row_start = lane - place;
  auto in_row = [&](int other) -> std::optional<int> {
    if (other < 0 || other >= ROW) return std::nullopt;
    return row_start + other;
  };
  if (in.has("quad_perm")) return from_same_bank(in.list("quad_perm", 0, 2), lane);
  if (in.has("row_shl")) return in_row(place + in.number("row_shl"));
  if (in.has("row_shr")) return in_row(place - in.number("row_shr"));
  if (in.has("row_ror")) return in_row((place + ROW - in.number("row_ror")) % ROW);
  if (in.has("row_mirror")) return in_row(ROW - 1 - place);
  if (in.has("row_half_mirror")) return lane ^ (ROW / 2 - 1);
  if (in.has("wave_shl")) return lane + 1 < LANES ? std::optional(lane + 1) : std::nullopt;
  if (in.has("wave_shr")) return lane > 0 ? std::optional(lane - 1) : std::nullopt;
  if (in.has("wave_rol")) return (lane + 1) % LANES;
  if (in.has("wave_ror")) return (lane + LANES - 1) % LANES;
  // row_bcast:15 gives each row the last lane of the row before. 31 does so for halves of a wave.
  int group = in.number("row_bcast") + 1;
  if (lane < group) return std::nullopt;
  return lane - lane % group - 1;
}

// Gives each active lane the value that another has, or 0 if that one is not active.
template <class Choose>
void gather(Wave& wave, const Operand& destination, const Operand& source, Choose other_lane) {
  u32 values[LANES] = {};
  wave.for_each_active_lane([&](int lane) {
    int other = other_lane(lane);
    if (bit(wave.exec(), other)) values[lane] = read<u32>(wave, source, other);
  });
  wave.for_each_active_lane([&](int lane) { write(wave, destination, values[lane], lane); });
}

void permute_backward(Wave& wave, const Instruction& in) {
  gather(wave, in.operands[0], in.operands[2], [&](int lane) {
    return (read<u32>(wave, in.operands[1], lane) + in.offset) / sizeof(u32) % LANES;
  });
}

// Each lane sends its value to another. Of several that send to the same one, the last wins.
void permute_forward(Wave& wave, const Instruction& in) {
  u32 values[LANES] = {};
  wave.for_each_active_lane([&](int lane) {
    int other = (read<u32>(wave, in.operands[1], lane) + in.offset) / sizeof(u32) % LANES;
    values[other] = read<u32>(wave, in.operands[2], lane);
  });
  wave.for_each_active_lane([&](int lane) { write(wave, in.operands[0], values[lane], lane); });
}

// The disassembler prints the pattern in several ways, so it is taken from the encoding.
void swizzle(Wave& wave, const Instruction& in) {
  constexpr int BY_BANK_BIT = 15, FIRST_ROTATION = 0xc000, HALF = LANES / 2;
  u32 pattern = in.encoding & low_bits(16);
  if (pattern >= FIRST_ROTATION) throw Unsupported{"`" + in.text + "`"};
  u32 keep = pattern % HALF, set = (pattern >> 5) % HALF, flip = (pattern >> 10) % HALF;
  gather(wave, in.operands[0], in.operands[1], [&](int lane) -> int {
    if (bit(pattern, BY_BANK_BIT)) return from_same_bank(pattern, lane);
    return (lane & HALF) + (((lane & keep) | set) ^ flip);
  });
}

void read_first_lane(Wave& wave, const Instruction& in) {
  int lane = wave.exec() ? std::countr_zero(wave.exec()) : 0;
  write(wave, in.operands[0], read<u32>(wave, in.operands[1], lane));
}

void read_lane(Wave& wave, const Instruction& in) {
  int lane = read<u32>(wave, in.operands[2]) % LANES;
  write(wave, in.operands[0], read<u32>(wave, in.operands[1], lane));
}

void write_lane(Wave& wave, const Instruction& in) {
  int lane = read<u32>(wave, in.operands[2]) % LANES;
  write(wave, in.operands[0], read<u32>(wave, in.operands[1]), lane);
}

// Counts the bits of the lanes before each lane, in the half of a mask that starts at
// `first_lane`.
Execute count_earlier_lanes(int first_lane) {
  return [=](Wave& wave, const Instruction& in) {
    wave.for_each_active_lane([&](int lane) {
      u64 mask = u64{read<u32>(wave, in.operands[1], lane)} << first_lane;
      u32 count = std::popcount(mask & low_bits(lane)) + read<u32>(wave, in.operands[2], lane);
      write(wave, in.operands[0], count, lane);
    });
  };
}

}  // namespace

// Copies the other lanes' values into the spare register, and runs the plain instruction on that.
Execute with_source_from_another_lane(const Instruction& in) {
  std::array<std::optional<int>, LANES> sources;
  u64 enabled = 0;
  for (int lane = 0; lane < LANES; lane++) {
    sources[lane] = dpp_source(in, lane);
    if (bit(in.number("row_mask"), lane / ROW) && bit(in.number("bank_mask"), lane % ROW / BANK))
      enabled |= 1ull << lane;
  }
  // A lane with no active source reads 0 under bound_ctrl, and else sits the instruction out.
  bool reads_zero = in.has("bound_ctrl");

  Instruction plain = in;
  auto is_vector = [](const Operand& operand) { return operand.kind == Operand::VECTOR; };
  Operand& source = *std::find_if(plain.operands.begin() + 1, plain.operands.end(), is_vector);
  int source_register = std::exchange(source.first, SPARE_REGISTER);

  return [=](Wave& wave, const Instruction&) {
    u64 active = wave.exec(), taking_part = active & enabled;
    wave.for_each_active_lane([&](int lane) {
      bool is_there = sources[lane] && bit(active, *sources[lane]);
      u32 value = is_there ? wave.vectors[source_register][*sources[lane]] : 0;
      wave.vectors[SPARE_REGISTER][lane] = value;
      if (!is_there && !reads_zero) taking_part &= ~(1ull << lane);
    });
    wave.set_pair(EXEC, taking_part);
    plain.execute(wave, plain);
    wave.set_pair(EXEC, active);
  };
}

void add_cross_lane_instructions(Table& table) {
  table.add({
      {"ds_permute_b32", permute_forward},
      {"ds_bpermute_b32", permute_backward},
      {"ds_swizzle_b32", swizzle},
      {"v_readfirstlane_b32", read_first_lane},
      {"v_readlane_b32", read_lane},
      {"v_writelane_b32", write_lane},
      {"v_mbcnt_lo_u32_b32", count_earlier_lanes(0)},
      {"v_mbcnt_hi_u32_b32", count_earlier_lanes(32)},
  });
}
