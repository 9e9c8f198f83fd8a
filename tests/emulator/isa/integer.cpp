// Integer arithmetic in each lane.
#include "lanes.h"

namespace {

template <class T>
void add_for_every_type(Table& table, const char* type) {
  // The signed sums came with gfx9.
  auto sum = [](T (*function)(T, T)) {
    return std::is_signed_v<T> ? on_halves(function) : each_lane(function);
  };
  add_choices_of_three<T>(table, type);
  table.add(type, {
                      {"v_add_*", sum([](T a, T b) -> T { return i64{a} + b; })},
                      {"v_sub_*", sum([](T a, T b) -> T { return i64{a} - b; })},
                      {"v_add_* clamp", sum([](T a, T b) { return saturate<T>(i64{a} + b); })},
                      {"v_sub_* clamp", sum([](T a, T b) { return saturate<T>(i64{a} - b); })},
                      {"v_min_*", each_lane(minimum<T>)},
                      {"v_max_*", each_lane(maximum<T>)},
                  });
}

template <class T>
void add_for_unsigned(Table& table, const char* type) {
  table.add(type,
            {
                {"v_subrev_*", each_lane([](T b, T a) -> T { return a - b; })},
                {"v_subrev_* clamp", each_lane([](T b, T a) { return saturate<T>(i64{a} - b); })},
                {"v_mul_lo_*", each_lane([](T a, T b) -> T { return u64{a} * b; })},
            });
}

template <class T>
i64 product_of_24_bits(T a, T b) {
  return i64{a << 8 >> 8} * (b << 8 >> 8);
}

// The type is `i` or `u`.
template <class Short, class T, class Long>
void add_products(Table& table, const char* type) {
  auto wrapping = [](Short a, Short b, Short c) -> Short { return i64{a} * b + c; };
  auto saturating = [](Short a, Short b, Short c) { return saturate<Short>(i64{a} * b + c); };
  table.add(
      type,
      {
          {"v_mad_*16", on_halves(wrapping)},
          {"v_mad_*16 clamp", on_halves(saturating)},
          {"v_mad_legacy_*16", each_lane(wrapping)},
          {"v_mad_legacy_*16 clamp", each_lane(saturating)},
          {"v_mad_*32_*16", on_halves([](Short a, Short b, T c) -> T { return i64{a} * b + c; })},
          {"v_mul_*32_*24", each_lane([](T a, T b) -> T { return product_of_24_bits(a, b); })},
          {"v_mul_hi_*32_*24",
           each_lane([](T a, T b) -> T { return product_of_24_bits(a, b) >> 32; })},
          {"v_mad_*32_*24",
           each_lane([](T a, T b, T c) -> T { return product_of_24_bits(a, b) + c; })},
          {"v_mul_hi_*32", each_lane([](T a, T b) -> T { return Long{a} * b >> 32; })},
          {"v_mad_*64_*32",
           each_lane([](T a, T b, Long c) { return add_with_carry(Long{a} * b, c, false); })},
      });
}

// Adds up how far each part of one source is from the same part of the other.
template <class Part, int SHIFT = 0>
u32 sum_of_distances(u32 a, u32 b, u32 sum) {
  for (size_t first = 0; first < 32; first += 8 * sizeof(Part))
    sum += std::abs(i64{Part(a >> first)} - Part(b >> first)) << SHIFT;
  return sum;
}

// The lowest bit of each byte of `rounding` says whether that mean rounds up.
u32 means_of_bytes(u32 a, u32 b, u32 rounding) {
  u32 means = 0;
  for (int first = 0; first < 32; first += 8)
    means |= (u8(a >> first) + u8(b >> first) + bit(rounding, first)) / 2u << first;
  return means;
}

}  // namespace

void add_integer_instructions(Table& table) {
  add_for_every_type<i16>(table, "i16");
  add_for_every_type<u16>(table, "u16");
  add_for_every_type<i32>(table, "i32");
  add_for_every_type<u32>(table, "u32");
  add_for_unsigned<u16>(table, "u16");
  add_for_unsigned<u32>(table, "u32");
  add_products<i16, i32, i64>(table, "i");
  add_products<u16, u32, u64>(table, "u");
  table.add({
      {"v_add3_u32", each_lane([](u32 a, u32 b, u32 c) { return a + b + c; })},
      {"v_add_co_u32", each_lane([](u32 a, u32 b) { return add_with_carry(a, b, false); })},
      {"v_addc_co_u32", each_lane(add_with_carry<u32>)},
      {"v_sub_co_u32", each_lane([](u32 a, u32 b) { return subtract_with_borrow(a, b, false); })},
      {"v_subrev_co_u32",
       each_lane([](u32 b, u32 a) { return subtract_with_borrow(a, b, false); })},
      {"v_subb_co_u32", each_lane(subtract_with_borrow<u32>)},
      {"v_subbrev_co_u32",
       each_lane([](u32 b, u32 a, bool c) { return subtract_with_borrow(a, b, c); })},

      {"v_xad_u32", each_lane([](u32 a, u32 b, u32 c) { return (a ^ b) + c; })},
      {"v_lshl_add_u32", each_lane([](u32 a, u32 by, u32 b) { return (a << (by & 31)) + b; })},
      {"v_lshl_add_u64", each_lane([](u64 a, u32 by, u64 b) { return (a << (by & 7)) + b; })},
      {"v_add_lshl_u32", each_lane([](u32 a, u32 b, u32 by) { return (a + b) << (by & 31); })},

      {"v_sad_u8", each_lane(sum_of_distances<u8>)},
      {"v_sad_hi_u8", each_lane(sum_of_distances<u8, 16>)},
      {"v_sad_u16", each_lane(sum_of_distances<u16>)},
      {"v_sad_u32", each_lane(sum_of_distances<u32>)},
      {"v_lerp_u8", each_lane(means_of_bytes)},
  });
}
