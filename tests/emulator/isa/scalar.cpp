// Arithmetic that a wave does once, for all its lanes.
#include <tuple>

#include "operands.h"

namespace {

template <class T>
T next_source(const Wave& wave, const Operand*& next) {
  if constexpr (std::is_same_v<T, bool>) return wave.scc;
  else return read<T>(wave, *next++);
}

template <class Result, class... Sources>
[[gnu::noinline]] Entry from_function(Result (*function)(Sources...)) {
  return [=](Wave& wave, const Instruction& in) {
    constexpr int count = (!std::is_same_v<Sources, bool> + ...);
    const Operand* next = in.operands.data() + in.operands.size() - count;
    Result result =
        std::apply(function, std::tuple<Sources...>{next_source<Sources>(wave, next)...});
    if constexpr (std::is_same_v<Result, bool>) {
      wave.scc = result;
    } else if constexpr (has_carry<Result>) {
      write(wave, in.operands[0], result.value);
      wave.scc = result.carry;
    } else {
      write(wave, in.operands[0], result);
    }
  };
}

// The function's parameters are the instruction's last operands, so one more than it has sources
// takes in the old destination. A bool, as parameter, result or carry, is SCC.
template <class Function>
Entry scalar(Function function) {
  return from_function(+function);
}

// Most logic sets SCC to whether its result is other than zero.
template <class T>
WithCarry<T> tested(T result) {
  return {result, result != 0};
}

// The field's first bit is in the low half of `field`, and its width in the high half.
template <class T>
WithCarry<T> extract_field(T a, u32 field) {
  constexpr u32 BITS = 8 * sizeof(T);
  u32 width = std::min(field >> 16 & 127, BITS);
  a >>= field % BITS;
  return tested<T>(std::is_signed_v<T> ? sign_extend(a, width) : a & low_bits(width));
}

template <class T>
void add_bitwise(Table& table, const char* size) {
  using Signed = std::make_signed_t<T>;
  constexpr u32 LAST_BIT = 8 * sizeof(T) - 1;
  table.add(
      size,
      {
          {"s_mov_b*", scalar([](T a) { return a; })},
          {"s_cmov_b*", scalar([](T old, T a, bool scc) { return scc ? a : old; })},
          {"s_cselect_b*", scalar([](T a, T b, bool scc) { return scc ? a : b; })},

          {"s_not_b*", scalar([](T a) { return tested(~a); })},
          {"s_and_b*", scalar([](T a, T b) { return tested(a & b); })},
          {"s_andn2_b*", scalar([](T a, T b) { return tested(a & ~b); })},
          {"s_nand_b*", scalar([](T a, T b) { return tested(~(a & b)); })},
          {"s_or_b*", scalar([](T a, T b) { return tested(a | b); })},
          {"s_orn2_b*", scalar([](T a, T b) { return tested(a | ~b); })},
          {"s_nor_b*", scalar([](T a, T b) { return tested(~(a | b)); })},
          {"s_xor_b*", scalar([](T a, T b) { return tested(a ^ b); })},
          {"s_xnor_b*", scalar([](T a, T b) { return tested(~(a ^ b)); })},

          {"s_lshl_b*", scalar([](T a, u32 by) { return tested(a << (by & LAST_BIT)); })},
          {"s_lshr_b*", scalar([](T a, u32 by) { return tested(a >> (by & LAST_BIT)); })},
          {"s_ashr_i*", scalar([](Signed a, u32 by) { return tested(a >> (by & LAST_BIT)); })},
          {"s_bfe_u*", scalar(extract_field<T>)},
          {"s_bfe_i*", scalar(extract_field<Signed>)},
          {"s_bfm_b*", scalar([](u32 width, u32 first) -> T {
             return low_bits(width & LAST_BIT) << (first & LAST_BIT);
           })},
          {"s_brev_b*", scalar(reverse_bits<T>)},

          {"s_bitcmp0_b*", scalar([](T a, u32 index) { return !bit(a, index & LAST_BIT); })},
          {"s_bitcmp1_b*", scalar([](T a, u32 index) { return bit(a, index & LAST_BIT); })},
          {"s_bitset0_b*",
           scalar([](T old, u32 index) { return old & ~(T{1} << (index & LAST_BIT)); })},
          {"s_bitset1_b*",
           scalar([](T old, u32 index) { return old | T{1} << (index & LAST_BIT); })},
          {"s_bcnt0_i32_b*", scalar([](T a) { return tested(std::popcount(~a)); })},
          {"s_bcnt1_i32_b*", scalar([](T a) { return tested(std::popcount(a)); })},
          {"s_ff0_i32_b*", scalar([](T a) { return trailing_zeros(~a); })},
          {"s_ff1_i32_b*", scalar(trailing_zeros<T>)},
          {"s_flbit_i32_b*", scalar(leading_zeros<T>)},
      });
}

// s_cmpk compares with a constant of 16 bits, which is signed if the type is.
template <class T>
void add_comparisons(Table& table, const std::string& type) {
  using Constant = std::conditional_t<std::is_signed_v<T>, i16, u16>;
  auto add = [&](const std::string& relation, bool (*holds)(T, T)) {
    table.add("s_cmp_" + relation + "_" + type, scalar(holds));
    table.add("s_cmpk_" + relation + "_" + type, [=](Wave& wave, const Instruction& in) {
      wave.scc = holds(read<T>(wave, in.operands[0]), read<Constant>(wave, in.operands[1]));
    });
  };
  for_each_comparison<T>(add);
  add("lg", [](T a, T b) { return a != b; });
}

template <int SHIFT>
WithCarry<u32> shift_and_add(u32 a, u32 b) {
  u64 sum = (u64{a} << SHIFT) + b;
  return {static_cast<u32>(sum), sum >> 32 != 0};
}

WithCarry<u32> absolute(i32 a) { return tested<u32>(std::abs(i64{a})); }

template <class T>
WithCarry<T> smaller(T a, T b) {
  return {std::min(a, b), a < b};
}

template <class T>
WithCarry<T> larger(T a, T b) {
  return {std::max(a, b), a > b};
}

}  // namespace

void add_scalar_instructions(Table& table) {
  add_bitwise<u32>(table, "32");
  add_bitwise<u64>(table, "64");
  add_comparisons<i32>(table, "i32");
  add_comparisons<u32>(table, "u32");
  table.add({
      {"s_cmp_eq_u64", scalar([](u64 a, u64 b) { return a == b; })},
      {"s_cmp_lg_u64", scalar([](u64 a, u64 b) { return a != b; })},

      {"s_movk_i32", scalar([](i16 a) -> i32 { return a; })},
      {"s_cmovk_i32", scalar([](i32 old, i16 a, bool scc) -> i32 { return scc ? a : old; })},
      {"s_sext_i32_i8", scalar([](i8 a) -> i32 { return a; })},
      {"s_sext_i32_i16", scalar([](i16 a) -> i32 { return a; })},
      {"s_pack_ll_b32_b16", scalar([](u32 a, u32 b) { return (a & 0xffff) | b << 16; })},
      {"s_pack_lh_b32_b16", scalar([](u32 a, u32 b) { return (a & 0xffff) | b >> 16 << 16; })},
      {"s_pack_hh_b32_b16", scalar([](u32 a, u32 b) { return a >> 16 | b >> 16 << 16; })},

      {"s_add_u32", scalar([](u32 a, u32 b) { return add_with_carry(a, b, false); })},
      {"s_add_i32", scalar([](i32 a, i32 b) { return add_with_carry(a, b, false); })},
      {"s_addk_i32", scalar([](i32 old, i16 a) { return add_with_carry<i32>(old, a, false); })},
      {"s_addc_u32", scalar(add_with_carry<u32>)},
      {"s_sub_u32", scalar([](u32 a, u32 b) { return subtract_with_borrow(a, b, false); })},
      {"s_sub_i32", scalar([](i32 a, i32 b) { return subtract_with_borrow(a, b, false); })},
      {"s_subb_u32", scalar(subtract_with_borrow<u32>)},
      {"s_lshl1_add_u32", scalar(shift_and_add<1>)},
      {"s_lshl2_add_u32", scalar(shift_and_add<2>)},
      {"s_lshl3_add_u32", scalar(shift_and_add<3>)},
      {"s_lshl4_add_u32", scalar(shift_and_add<4>)},

      {"s_mul_i32", scalar([](u32 a, u32 b) { return a * b; })},
      {"s_mulk_i32", scalar([](u32 old, i16 a) { return old * a; })},
      {"s_mul_hi_u32", scalar([](u32 a, u32 b) -> u32 { return u64{a} * b >> 32; })},
      {"s_mul_hi_i32", scalar([](i32 a, i32 b) -> i32 { return i64{a} * b >> 32; })},

      {"s_abs_i32", scalar(absolute)},
      {"s_absdiff_i32", scalar([](u32 a, u32 b) { return absolute(a - b); })},
      {"s_min_i32", scalar(smaller<i32>)},
      {"s_min_u32", scalar(smaller<u32>)},
      {"s_max_i32", scalar(larger<i32>)},
      {"s_max_u32", scalar(larger<u32>)},

      {"s_flbit_i32", scalar(leading_sign_bits<i32>)},
      {"s_flbit_i32_i64", scalar(leading_sign_bits<i64>)},
  });
}
