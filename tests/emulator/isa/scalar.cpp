// Arithmetic that a wave does once, for all its lanes.
#include "operands.h"

namespace {

template <class T>
T next_source(const Wave& wave, const Operand*& next) {
  if constexpr (std::is_same_v<T, bool>) return wave.scc;
  else return read<T>(wave, *next++);
}

template <class Result, class... Sources>
Execute from_function(Result (*function)(Sources...)) {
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
Execute scalar(Function function) {
  return from_function(+function);
}

// Most logic sets SCC to whether its result is other than zero.
template <class T>
WithCarry<T> tested(T result) {
  return {result, result != 0};
}

template <class T>
void add_bitwise(Table& table, const std::string& type) {
  constexpr u32 LAST_BIT = 8 * sizeof(T) - 1;
  table.insert({
      {"s_mov_" + type, scalar([](T a) { return a; })},
      {"s_cmov_" + type, scalar([](T old, T a, bool scc) { return scc ? a : old; })},
      {"s_cselect_" + type, scalar([](T a, T b, bool scc) { return scc ? a : b; })},
      {"s_not_" + type, scalar([](T a) { return tested(~a); })},
      {"s_and_" + type, scalar([](T a, T b) { return tested(a & b); })},
      {"s_andn2_" + type, scalar([](T a, T b) { return tested(a & ~b); })},
      {"s_or_" + type, scalar([](T a, T b) { return tested(a | b); })},
      {"s_orn2_" + type, scalar([](T a, T b) { return tested(a | ~b); })},
      {"s_nor_" + type, scalar([](T a, T b) { return tested(~(a | b)); })},
      {"s_xor_" + type, scalar([](T a, T b) { return tested(a ^ b); })},
      {"s_lshl_" + type, scalar([](T a, u32 by) { return tested(a << (by & LAST_BIT)); })},
      {"s_lshr_" + type, scalar([](T a, u32 by) { return tested(a >> (by & LAST_BIT)); })},
      {"s_bitcmp0_" + type, scalar([](T a, u32 index) { return !bit(a, index & LAST_BIT); })},
      {"s_bitcmp1_" + type, scalar([](T a, u32 index) { return bit(a, index & LAST_BIT); })},
      {"s_bcnt1_i32_" + type, scalar([](T a) { return tested(std::popcount(a)); })},
      {"s_ff1_i32_" + type, scalar([](T a) { return a ? std::countr_zero(a) : -1; })},
      {"s_flbit_i32_" + type, scalar([](T a) { return a ? std::countl_zero(a) : -1; })},
  });
}

// s_cmpk compares with a constant of 16 bits, which is signed if the type is.
template <class T>
void add_comparisons(Table& table, const std::string& type) {
  using Constant = std::conditional_t<std::is_signed_v<T>, i16, u16>;
  auto add = [&](const std::string& relation, bool (*holds)(T, T)) {
    table["s_cmp_" + relation + "_" + type] = scalar(holds);
    table["s_cmpk_" + relation + "_" + type] = [=](Wave& wave, const Instruction& in) {
      wave.scc = holds(read<T>(wave, in.operands[0]), read<Constant>(wave, in.operands[1]));
    };
  };
  for_each_comparison<T>(add);
  add("lg", [](T a, T b) { return a != b; });
}

template <int SHIFT>
WithCarry<u32> shift_and_add(u32 a, u32 b) {
  u64 sum = (u64{a} << SHIFT) + b;
  return {static_cast<u32>(sum), sum >> 32 != 0};
}

// The field's first bit is in the low half of `field`, and its width in the high half.
WithCarry<u32> extract_field(u32 a, u32 field) {
  return tested<u32>(a >> (field & 31) & low_bits(field >> 16 & 127));
}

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
  add_bitwise<u32>(table, "b32");
  add_bitwise<u64>(table, "b64");
  add_comparisons<i32>(table, "i32");
  add_comparisons<u32>(table, "u32");
  add_comparisons<u64>(table, "u64");
  table.insert({
      {"s_movk_i32", scalar([](i16 a) -> i32 { return a; })},
      {"s_sext_i32_i16", scalar([](i16 a) -> i32 { return a; })},

      {"s_add_u32", scalar([](u32 a, u32 b) { return add_with_carry(a, b, false); })},
      {"s_add_i32", scalar([](i32 a, i32 b) { return add_with_carry(a, b, false); })},
      {"s_addk_i32", scalar([](i32 old, i16 a) { return add_with_carry<i32>(old, a, false); })},
      {"s_addc_u32", scalar(add_with_carry<u32>)},
      {"s_sub_u32", scalar([](u32 a, u32 b) { return subtract_with_borrow(a, b, false); })},
      {"s_sub_i32", scalar([](i32 a, i32 b) { return subtract_with_borrow(a, b, false); })},
      {"s_subb_u32", scalar(subtract_with_borrow<u32>)},
      {"s_lshl1_add_u32", scalar(shift_and_add<1>)},
      {"s_lshl2_add_u32", scalar(shift_and_add<2>)},

      {"s_mul_i32", scalar([](u32 a, u32 b) { return a * b; })},
      {"s_mul_hi_u32", scalar([](u32 a, u32 b) -> u32 { return u64{a} * b >> 32; })},
      {"s_mul_hi_i32", scalar([](i32 a, i32 b) -> i32 { return i64{a} * b >> 32; })},

      {"s_abs_i32", scalar([](i32 a) { return tested<u32>(std::abs(i64{a})); })},
      {"s_min_i32", scalar(smaller<i32>)},
      {"s_min_u32", scalar(smaller<u32>)},
      {"s_max_i32", scalar(larger<i32>)},
      {"s_max_u32", scalar(larger<u32>)},

      {"s_ashr_i32", scalar([](i32 a, u32 by) { return tested(a >> (by & 31)); })},
      {"s_bfe_u32", scalar(extract_field)},
      {"s_brev_b32", scalar(reverse_bits)},
  });
}
