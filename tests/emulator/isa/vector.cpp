// Arithmetic that each active lane does on its own registers.
#include <algorithm>
#include <limits>

#include "operands.h"

namespace {

template <class T>
T next_source(const Wave& wave, const Operand*& next, int lane) {
  return read<T>(wave, *next++, lane);
}

template <class Result, class... Sources>
Execute from_function(Result (*function)(Sources...)) {
  return [=](Wave& wave, const Instruction& in) {
    u64 mask = 0;
    wave.for_each_active_lane([&](int lane) {
      const Operand* next = in.operands.data() + in.operands.size() - sizeof...(Sources);
      Result result = std::apply(function, std::tuple{next_source<Sources>(wave, next, lane)...});
      if constexpr (std::is_same_v<Result, bool>) {
        mask |= u64{result} << lane;
      } else if constexpr (has_carry<Result>) {
        write(wave, in.operands[0], result.value, lane);
        mask |= u64{result.carry} << lane;
      } else {
        write(wave, in.operands[0], result, lane);
      }
    });
    if (std::is_same_v<Result, bool>) write(wave, in.operands[0], mask);
    if (has_carry<Result>) write(wave, in.operands[1], mask);
  };
}

// The function's parameters are the instruction's last operands, so one more than it has sources
// takes in the old destination. A bool, as parameter, result or carry, is a lane's bit of a mask.
template <class Function>
Execute each_lane(Function function) {
  return from_function(+function);
}

// Comparisons

template <class T>
void add_comparisons(Table& table, const std::string& type) {
  auto add = [&](const std::string& relation, bool (*holds)(T, T)) {
    Execute compare = table["v_cmp_" + relation + "_" + type] = each_lane(holds);
    table["v_cmpx_" + relation + "_" + type] = [=](Wave& wave, const Instruction& in) {
      compare(wave, in);
      wave.set_pair(EXEC, read<u64>(wave, in.operands[0]));
    };
  };
  for_each_comparison<T>(add);
  if constexpr (std::is_integral_v<T>) {
    add("ne", [](T a, T b) { return a != b; });
  } else {  // These differ from the opposite comparison where a source is NaN.
    add("neq", [](T a, T b) { return !(a == b); });
    add("nlt", [](T a, T b) { return !(a < b); });
    add("nle", [](T a, T b) { return !(a <= b); });
    add("ngt", [](T a, T b) { return !(a > b); });
    add("nge", [](T a, T b) { return !(a >= b); });
    add("lg", [](T a, T b) { return std::islessgreater(a, b); });
    add("nlg", [](T a, T b) { return !std::islessgreater(a, b); });
    add("o", [](T a, T b) { return !std::isunordered(a, b); });
    add("u", [](T a, T b) { return std::isunordered(a, b); });
  }
}

// `classes` has two bits for NaNs, then one for each class from -inf to -0, then from +0 to +inf.
template <class T>
bool is_of_class(T a, u32 classes) {
  constexpr int QUIET_NAN = 1, NEGATIVE_ZERO = 5, POSITIVE_ZERO = 6;
  if (std::isnan(a)) return bit(classes, QUIET_NAN);
  int from_zero = std::isinf(a) ? 3 : std::isnormal(a) ? 2 : a != 0 ? 1 : 0;
  return bit(classes, std::signbit(a) ? NEGATIVE_ZERO - from_zero : POSITIVE_ZERO + from_zero);
}

// Floating point

template <class Integer, class T>
Integer saturate(T a) {
  using Limits = std::numeric_limits<Integer>;
  return std::isnan(a) ? 0 : std::clamp<f64>(a, Limits::min(), Limits::max());
}

template <class T>
i32 exponent(T a) {
  int result = 0;
  if (std::isfinite(a)) std::frexp(a, &result);
  return result;
}

// One segment of 53 bits from the fraction 2/pi, with which sin and cos reduce a large argument.
f64 segment_of_two_over_pi(u64 argument_bits, u32 segment) {
  static const std::string HEX_DIGITS =
      "A2F9836E4E441529FC2757D1F534DDC0DB6295993C439041FE5163ABDEBBC561B7246E3A424DD2E006492EEA"
      "09D1921CFE1DEB1CB129A73EE88235F52EBB4484E99C7026B45F7E413991D639835339F49C845F8BBDF9283B"
      "1FF897FFDE05980FEF2F118B5A0A6D1F6D367ECF27CB09B74F463F669E5FEA2D7527BAC7EBE5F17B3D0739F7"
      "8A5292EA6BFB5FB11F8D5D0856033046FC7B6BABF0CFBC209AF4361D";
  constexpr int SEGMENT_BITS = 53, SKIPS_BITS_FROM = 1077, SCALES_FROM = 1968, SCALE = 128;
  int biased_exponent = argument_bits >> 52 & low_bits(11);
  int start = (segment & 31) * SEGMENT_BITS + std::max(biased_exponent - SKIPS_BITS_FROM, 0);
  u64 bits = 0;
  for (size_t i = start; i < start + size_t{SEGMENT_BITS}; i++) {
    int digit =
        i / 4 < HEX_DIGITS.size() ? std::stoi(HEX_DIGITS.substr(i / 4, 1), nullptr, 16) : 0;
    bits = bits << 1 | bit(digit, 3 - i % 4);
  }
  return std::ldexp(bits, (biased_exponent >= SCALES_FROM ? SCALE : 0) - SEGMENT_BITS - start);
}

template <class T>
void add_floating_point(Table& table, const std::string& type) {
  add_comparisons<T>(table, type);
  Execute fused = each_lane([](T a, T b, T c) { return std::fma(a, b, c); });
  table.insert({
      {"v_add_" + type, each_lane([](T a, T b) { return a + b; })},
      {"v_sub_" + type, each_lane([](T a, T b) { return a - b; })},
      {"v_mul_" + type, each_lane([](T a, T b) { return a * b; })},
      {"v_min_" + type, each_lane([](T a, T b) { return std::fmin(a, b); })},
      {"v_max_" + type, each_lane([](T a, T b) { return std::fmax(a, b); })},
      {"v_mad_" + type, each_lane([](T a, T b, T c) { return a * b + c; })},
      {"v_mac_" + type, each_lane([](T old, T a, T b) { return a * b + old; })},
      {"v_fma_" + type, fused},
      {"v_fmaak_" + type, fused},
      {"v_fmamk_" + type, fused},
      {"v_fmac_" + type, each_lane([](T old, T a, T b) { return std::fma(a, b, old); })},

      // A division is a sequence that ends in v_div_fixup. That one divides exactly here, so the
      // steps before it need not scale their values.
      {"v_div_scale_" + type, each_lane([](T a, T, T) { return WithCarry<T>{a, false}; })},
      {"v_div_fmas_" + type, fused},
      {"v_div_fixup_" + type, each_lane([](T, T divisor, T a) { return a / divisor; })},

      {"v_rcp_" + type, each_lane([](T a) { return 1 / a; })},
      {"v_rcp_iflag_" + type, each_lane([](T a) { return 1 / a; })},
      {"v_sqrt_" + type, each_lane([](T a) { return std::sqrt(a); })},
      {"v_rsq_" + type, each_lane([](T a) -> T { return 1 / std::sqrt(f64{a}); })},
      {"v_exp_" + type, each_lane([](T a) { return std::exp2(a); })},
      {"v_log_" + type, each_lane([](T a) { return std::log2(a); })},

      {"v_trunc_" + type, each_lane([](T a) { return std::trunc(a); })},
      {"v_rndne_" + type, each_lane([](T a) { return std::rint(a); })},
      {"v_ldexp_" + type, each_lane([](T a, i32 power) { return std::ldexp(a, power); })},
      {"v_frexp_mant_" + type, each_lane([](T a) { return std::ldexp(a, -exponent(a)); })},
      {"v_frexp_exp_i32_" + type, each_lane(exponent<T>)},
      {"v_cmp_class_" + type, each_lane(is_of_class<T>)},

      {"v_cvt_i32_" + type, each_lane(saturate<i32, T>)},
      {"v_cvt_u32_" + type, each_lane(saturate<u32, T>)},
      {"v_cvt_" + type + "_i32", each_lane([](i32 a) -> T { return a; })},
      {"v_cvt_" + type + "_u32", each_lane([](u32 a) -> T { return a; })},
  });
}

// Packed arithmetic: a pair of registers holds two floats, and op_sel picks one for each result.

u32 half_of(const Wave& wave, const Operand& operand, int lane, bool upper) {
  if (operand.kind == Operand::REAL) return upper ? 0 : read<u32>(wave, operand);
  return read<u64>(wave, operand, lane) >> (upper ? 32 : 0);
}

Execute packed(f32 (*function)(f32, f32, f32)) {
  return [=](Wave& wave, const Instruction& in) {
    const u32 selected[] = {in.list("op_sel"), in.list("op_sel_hi", ~0u)};
    const u32 negated[] = {in.list("neg_lo"), in.list("neg_hi")};
    wave.for_each_active_lane([&](int lane) {
      u32 results[2];
      for (int half : {0, 1}) {
        f32 sources[3] = {};
        for (size_t i = 0; i + 1 < in.operands.size(); i++) {
          sources[i] =
              from_bits<f32>(half_of(wave, in.operands[i + 1], lane, bit(selected[half], i)));
          if (bit(negated[half], i)) sources[i] = -sources[i];
        }
        results[half] = to_bits(function(sources[0], sources[1], sources[2]));
      }
      write(wave, in.operands[0], join(results[0], results[1]), lane);
    });
  };
}

void packed_move(Wave& wave, const Instruction& in) {
  u32 selected = in.list("op_sel");
  wave.for_each_active_lane([&](int lane) {
    u32 low = half_of(wave, in.operands[1], lane, bit(selected, 0));
    u32 high = half_of(wave, in.operands[2], lane, bit(selected, 1));
    write(wave, in.operands[0], join(low, high), lane);
  });
}

// Integers and bits

template <class T>
void add_integers(Table& table, const std::string& type) {
  add_comparisons<T>(table, type);
  table.insert({
      {"v_add_" + type, each_lane([](T a, T b) -> T { return i64{a} + b; })},
      {"v_sub_" + type, each_lane([](T a, T b) -> T { return i64{a} - b; })},
      {"v_subrev_" + type, each_lane([](T a, T b) -> T { return i64{b} - a; })},
      {"v_mul_lo_" + type, each_lane([](T a, T b) -> T { return u64(a) * u64(b); })},
      {"v_min_" + type, each_lane([](T a, T b) { return std::min(a, b); })},
      {"v_max_" + type, each_lane([](T a, T b) { return std::max(a, b); })},
  });
}

u32 unsigned_24(u32 a) { return a & low_bits(24); }
u32 signed_24(i32 a) { return a << 8 >> 8; }

i32 median(i32 a, i32 b, i32 c) { return std::clamp(c, std::min(a, b), std::max(a, b)); }

// Where one of them is not a number, it is the least of the others.
f32 median_of_floats(f32 a, f32 b, f32 c) {
  if (std::isnan(a) || std::isnan(b) || std::isnan(c)) return std::fmin(std::fmin(a, b), c);
  return std::clamp(c, std::min(a, b), std::max(a, b));
}

i32 saturating_add(i32 a, i32 b) {
  using Limits = std::numeric_limits<i32>;
  return std::clamp<i64>(i64{a} + b, Limits::min(), Limits::max());
}

u32 unsigned_field(u32 a, u32 first, u32 width) {
  return a >> (first & 31) & low_bits(width & 31);
}

i32 signed_field(i32 a, u32 first, u32 width) {
  int above = 32 - (width & 31);
  return above == 32 ? 0 : a >> (first & 31) << above >> above;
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

WithCarry<u64> multiply_and_add_wide(u32 a, u32 b, u64 c) {
  return add_with_carry(u64{a} * b, c, false);
}

WithCarry<i64> multiply_and_add_wide_signed(i32 a, i32 b, i64 c) {
  return add_with_carry(i64{a} * b, c, false);
}

}  // namespace

void add_vector_instructions(Table& table) {
  add_floating_point<f32>(table, "f32");
  add_floating_point<f64>(table, "f64");
  add_integers<u16>(table, "u16");
  add_integers<u32>(table, "u32");
  add_integers<i32>(table, "i32");
  add_comparisons<u64>(table, "u64");
  add_comparisons<i64>(table, "i64");

  Execute move = each_lane([](u32 a) { return a; });
  table.insert({
      {"v_mov_b32", move},
      {"v_accvgpr_read_b32", move},
      {"v_accvgpr_write_b32", move},
      {"v_mov_b64", each_lane([](u64 a) { return a; })},
      {"v_cndmask_b32", each_lane([](u32 a, u32 b, bool takes_b) { return takes_b ? b : a; })},

      {"v_cvt_f32_f64", each_lane([](f64 a) -> f32 { return a; })},
      {"v_cvt_f64_f32", each_lane([](f32 a) -> f64 { return a; })},
      {"v_cvt_f32_ubyte0", each_lane([](u8 a) -> f32 { return a; })},
      {"v_trig_preop_f64", each_lane(segment_of_two_over_pi)},

      {"v_pk_mov_b32", packed_move},
      {"v_pk_add_f32", packed([](f32 a, f32 b, f32) { return a + b; })},
      {"v_pk_mul_f32", packed([](f32 a, f32 b, f32) { return a * b; })},
      {"v_pk_fma_f32", packed([](f32 a, f32 b, f32 c) { return std::fma(a, b, c); })},

      {"v_add3_u32", each_lane([](u32 a, u32 b, u32 c) { return a + b + c; })},
      {"v_sub_u32 clamp", each_lane([](u32 a, u32 b) { return a > b ? a - b : 0; })},
      {"v_add_i32 clamp", each_lane(saturating_add)},
      {"v_med3_i32", each_lane(median)},
      {"v_med3_f32", each_lane(median_of_floats)},
      {"v_add_co_u32", each_lane([](u32 a, u32 b) { return add_with_carry(a, b, false); })},
      {"v_addc_co_u32", each_lane(add_with_carry<u32>)},
      {"v_sub_co_u32", each_lane([](u32 a, u32 b) { return subtract_with_borrow(a, b, false); })},
      {"v_subrev_co_u32",
       each_lane([](u32 b, u32 a) { return subtract_with_borrow(a, b, false); })},
      {"v_subb_co_u32", each_lane(subtract_with_borrow<u32>)},
      {"v_subbrev_co_u32",
       each_lane([](u32 b, u32 a, bool c) { return subtract_with_borrow(a, b, c); })},

      {"v_mul_hi_u32", each_lane([](u32 a, u32 b) -> u32 { return u64{a} * b >> 32; })},
      {"v_mul_hi_i32", each_lane([](i32 a, i32 b) -> i32 { return i64{a} * b >> 32; })},
      {"v_mul_u32_u24", each_lane([](u32 a, u32 b) { return unsigned_24(a) * unsigned_24(b); })},
      {"v_mul_i32_i24", each_lane([](i32 a, i32 b) { return signed_24(a) * signed_24(b); })},
      {"v_mad_u32_u24",
       each_lane([](u32 a, u32 b, u32 c) { return unsigned_24(a) * unsigned_24(b) + c; })},
      {"v_mad_i32_i24",
       each_lane([](i32 a, i32 b, u32 c) { return signed_24(a) * signed_24(b) + c; })},
      {"v_mad_legacy_u16", each_lane([](u16 a, u16 b, u16 c) -> u16 { return u32{a} * b + c; })},
      {"v_mad_u64_u32", each_lane(multiply_and_add_wide)},
      {"v_mad_i64_i32", each_lane(multiply_and_add_wide_signed)},

      {"v_not_b32", each_lane([](u32 a) { return ~a; })},
      {"v_and_b32", each_lane([](u32 a, u32 b) { return a & b; })},
      {"v_or_b32", each_lane([](u32 a, u32 b) { return a | b; })},
      {"v_xor_b32", each_lane([](u32 a, u32 b) { return a ^ b; })},
      {"v_or3_b32", each_lane([](u32 a, u32 b, u32 c) { return a | b | c; })},
      {"v_and_or_b32", each_lane([](u32 a, u32 b, u32 c) { return (a & b) | c; })},
      {"v_xad_u32", each_lane([](u32 a, u32 b, u32 c) { return (a ^ b) + c; })},
      {"v_bfi_b32", each_lane([](u32 mask, u32 a, u32 b) { return (a & mask) | (b & ~mask); })},
      {"v_bfe_u32", each_lane(unsigned_field)},
      {"v_bfe_i32", each_lane(signed_field)},
      {"v_bfrev_b32", each_lane(reverse_bits)},
      {"v_bcnt_u32_b32", each_lane([](u32 a, u32 b) { return std::popcount(a) + b; })},
      {"v_perm_b32", each_lane(permute_bytes)},

      {"v_lshlrev_b32", each_lane([](u32 by, u32 a) { return a << (by & 31); })},
      {"v_lshlrev_b64", each_lane([](u32 by, u64 a) { return a << (by & 63); })},
      {"v_lshrrev_b16", each_lane([](u16 by, u16 a) -> u16 { return a >> (by & 15); })},
      {"v_lshrrev_b32", each_lane([](u32 by, u32 a) { return a >> (by & 31); })},
      {"v_lshrrev_b64", each_lane([](u32 by, u64 a) { return a >> (by & 63); })},
      {"v_ashrrev_i32", each_lane([](u32 by, i32 a) { return a >> (by & 31); })},
      {"v_lshl_add_u32", each_lane([](u32 a, u32 by, u32 b) { return (a << (by & 31)) + b; })},
      {"v_lshl_add_u64", each_lane([](u64 a, u32 by, u64 b) { return (a << (by & 7)) + b; })},
      {"v_lshl_or_b32", each_lane([](u32 a, u32 by, u32 b) { return a << (by & 31) | b; })},
      {"v_add_lshl_u32", each_lane([](u32 a, u32 b, u32 by) { return (a + b) << (by & 31); })},
      {"v_alignbit_b32",
       each_lane([](u32 high, u32 low, u32 by) -> u32 { return join(low, high) >> (by & 31); })},
  });
}
