// Moves, logic, shifts and bit fields, in each lane.
#include "lanes.h"

namespace {

u32 unsigned_field(u32 a, u32 first, u32 width) {
  return a >> (first & 31) & low_bits(width & 31);
}

i32 signed_field(i32 a, u32 first, u32 width) {
  return sign_extend(a >> (first & 31), width & 31);
}

// Each byte of `selectors` picks a byte of the two sources, the sign of a word, or a constant.
u32 permute_bytes(u32 high, u32 low, u32 selectors) {
  constexpr u8 FIRST_SIGN = 8, ZERO = 12;
  u64 bytes = join(low, high);
  u32 result = 0;
  for (int shift = 0; shift < 32; shift += 8) {
    u8 selector = selectors >> shift, picked = selector == ZERO ? 0 : 0xff;
    if (selector < FIRST_SIGN) picked = bytes >> 8 * selector;
    else if (selector < ZERO) picked = bit(bytes, 16 * (selector - FIRST_SIGN) + 15) ? 0xff : 0;
    result |= u32{picked} << shift;
  }
  return result;
}

void swap_registers(Wave& wave, const Instruction& in) {
  u32 *a = wave.vectors[in.operands[0].first], *b = wave.vectors[in.operands[1].first];
  wave.for_each_active_lane([&](int lane) { std::swap(a[lane], b[lane]); });
}

template <class T>
void add_shifts(Table& table, const char* size) {
  using Signed = std::make_signed_t<T>;
  constexpr u32 LAST_BIT = 8 * sizeof(T) - 1;
  table.add(size,
            {
                {"v_lshlrev_b*", each_lane([](u32 by, T a) -> T { return a << (by & LAST_BIT); })},
                {"v_lshrrev_b*", each_lane([](u32 by, T a) -> T { return a >> (by & LAST_BIT); })},
                {"v_ashrrev_i*",
                 each_lane([](u32 by, Signed a) -> Signed { return a >> (by & LAST_BIT); })},
            });
}

}  // namespace

void add_bit_instructions(Table& table) {
  add_shifts<u16>(table, "16");
  add_shifts<u32>(table, "32");
  add_shifts<u64>(table, "64");
  Entry move = each_lane([](u32 a) { return a; });
  table.add({
      {"v_mov_b32", move},
      {"v_accvgpr_mov_b32", move},
      {"v_accvgpr_read_b32", move},
      {"v_accvgpr_write_b32", move},
      {"v_mov_b64", each_lane([](u64 a) { return a; })},
      {"v_swap_b32", swap_registers},
      {"v_cndmask_b32", each_lane([](u32 a, u32 b, bool takes_b) { return takes_b ? b : a; })},

      {"v_not_b32", each_lane([](u32 a) { return ~a; })},
      {"v_and_b32", each_lane([](u32 a, u32 b) { return a & b; })},
      {"v_or_b32", each_lane([](u32 a, u32 b) { return a | b; })},
      {"v_xor_b32", each_lane([](u32 a, u32 b) { return a ^ b; })},
      {"v_xnor_b32", each_lane([](u32 a, u32 b) { return ~(a ^ b); })},
      {"v_or3_b32", each_lane([](u32 a, u32 b, u32 c) { return a | b | c; })},
      {"v_and_or_b32", each_lane([](u32 a, u32 b, u32 c) { return (a & b) | c; })},
      {"v_lshl_or_b32", each_lane([](u32 a, u32 by, u32 b) { return a << (by & 31) | b; })},

      {"v_bfi_b32", each_lane([](u32 mask, u32 a, u32 b) { return (a & mask) | (b & ~mask); })},
      {"v_bfm_b32", each_lane([](u32 width, u32 first) -> u32 {
         return low_bits(width & 31) << (first & 31);
       })},
      {"v_bfe_u32", each_lane(unsigned_field)},
      {"v_bfe_i32", each_lane(signed_field)},
      {"v_bfrev_b32", each_lane(reverse_bits<u32>)},
      {"v_perm_b32", each_lane(permute_bytes)},
      {"v_alignbit_b32",
       each_lane([](u32 high, u32 low, u32 by) -> u32 { return join(low, high) >> (by & 31); })},
      {"v_alignbyte_b32", each_lane([](u32 high, u32 low, u32 by) -> u32 {
         return join(low, high) >> 8 * (by & 3);
       })},

      {"v_bcnt_u32_b32", each_lane([](u32 a, u32 b) { return std::popcount(a) + b; })},
      {"v_ffbl_b32", each_lane(trailing_zeros<u32>)},
      {"v_ffbh_u32", each_lane(leading_zeros<u32>)},
      {"v_ffbh_i32", each_lane(leading_sign_bits<i32>)},
  });
}
