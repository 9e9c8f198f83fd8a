// Floating-point arithmetic in each lane. It rounds to nearest, and keeps denormal numbers.
#include <numbers>

#include "lanes.h"

namespace {

template <class T>
i32 exponent(T a) {
  int result = 0;
  if (std::isfinite(a)) std::frexp(a, &result);
  return result;
}

// It stays below 1, even where that is nearer.
template <class T>
T fraction(T a) {
  T result = a - std::floor(a);
  return result == 1 ? from_bits<T>(to_bits(result) - 1) : result;
}

f64 radians(f64 turns) { return 2 * std::numbers::pi * std::remainder(turns, 1); }

// The product is rounded before the sum.
template <class T>
T multiply_then_add(T a, T b, T c) {
  return T(a * b) + c;
}

// A division is a sequence that ends in v_div_fixup. That one divides exactly here, so the steps
// before it need not scale their values.
template <class T>
T finish_division(T, T divisor, T a) {
  return a / divisor;
}

// Zero times anything is zero.
f32 legacy_product(f32 a, f32 b) { return a == 0 || b == 0 ? 0 : a * b; }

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
void add_for_every_size(Table& table, const char* type) {
  using Power = std::conditional_t<sizeof(T) == 2, i16, i32>;
  table.add(
      type,
      {
          {"v_add_*", each_lane([](T a, T b) -> T { return a + b; })},
          {"v_mul_*", each_lane([](T a, T b) -> T { return a * b; })},
          {"v_min_*", each_lane(minimum<T>)},
          {"v_max_*", each_lane(maximum<T>)},
          {"v_fma_*", on_halves(fused_multiply_add<T>)},
          {"v_div_fixup_*", on_halves(finish_division<T>)},

          {"v_rcp_*", each_lane([](T a) -> T { return 1 / a; })},
          {"v_sqrt_*", each_lane([](T a) -> T { return std::sqrt(a); })},
          {"v_rsq_*", each_lane([](T a) -> T { return 1 / std::sqrt(f64{a}); })},

          {"v_floor_*", each_lane([](T a) -> T { return std::floor(a); })},
          {"v_ceil_*", each_lane([](T a) -> T { return std::ceil(a); })},
          {"v_trunc_*", each_lane([](T a) -> T { return std::trunc(a); })},
          {"v_rndne_*", each_lane([](T a) -> T { return std::rint(a); })},
          {"v_fract_*", each_lane(fraction<T>)},

          {"v_ldexp_*", each_lane([](T a, Power power) -> T { return std::ldexp(a, power); })},
          {"v_frexp_mant_*", each_lane([](T a) -> T { return std::ldexp(a, -exponent(a)); })},
          {sizeof(T) == 2 ? "v_frexp_exp_i16_*" : "v_frexp_exp_i32_*",
           each_lane([](T a) -> Power { return exponent(a); })},
      });
}

template <class T>
void add_for_f16_and_f32(Table& table, const char* type) {
  add_choices_of_three<T>(table, type);
  Entry unfused = on_halves(multiply_then_add<T>);
  table.add(type, {
                      {"v_sub_*", each_lane([](T a, T b) -> T { return a - b; })},
                      {"v_subrev_*", each_lane([](T b, T a) -> T { return a - b; })},
                      {"v_mad_*", unfused},
                      {"v_madak_*", unfused},
                      {"v_madmk_*", unfused},
                      {"v_mac_*",
                       on_halves([](T old, T a, T b) { return multiply_then_add(a, b, old); })},

                      {"v_exp_*", each_lane([](T a) -> T { return std::exp2(a); })},
                      {"v_log_*", each_lane([](T a) -> T { return std::log2(a); })},
                      {"v_sin_*", each_lane([](T a) -> T { return std::sin(radians(a)); })},
                      {"v_cos_*", each_lane([](T a) -> T { return std::cos(radians(a)); })},
                  });
}

template <class T>
void add_for_f32_and_f64(Table& table, const char* type) {
  table.add(type,
            {
                {"v_fmac_*", each_lane([](T old, T a, T b) { return std::fma(a, b, old); })},
                {"v_div_scale_*", each_lane([](T a, T, T) { return WithCarry<T>{a, false}; })},
                {"v_div_fmas_*", each_lane(fused_multiply_add<T>)},
            });
}

}  // namespace

void add_floating_point_instructions(Table& table) {
  add_for_every_size<f16>(table, "f16");
  add_for_every_size<f32>(table, "f32");
  add_for_every_size<f64>(table, "f64");
  add_for_f16_and_f32<f16>(table, "f16");
  add_for_f16_and_f32<f32>(table, "f32");
  add_for_f32_and_f64<f32>(table, "f32");
  add_for_f32_and_f64<f64>(table, "f64");
  table.add({
      {"v_fma_legacy_f16", each_lane(fused_multiply_add<f16>)},
      {"v_mad_legacy_f16", each_lane(multiply_then_add<f16>)},
      {"v_div_fixup_legacy_f16", each_lane(finish_division<f16>)},

      {"v_fmaak_f32", each_lane(fused_multiply_add<f32>)},
      {"v_fmamk_f32", each_lane(fused_multiply_add<f32>)},
      {"v_mul_legacy_f32", each_lane(legacy_product)},
      {"v_mad_legacy_f32",
       each_lane([](f32 a, f32 b, f32 c) { return legacy_product(a, b) + c; })},
      {"v_rcp_iflag_f32", each_lane([](f32 a) { return 1 / a; })},

      {"v_trig_preop_f64", each_lane(segment_of_two_over_pi)},
  });
}
