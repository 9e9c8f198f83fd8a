// Conversions between number formats, in each lane.
#include "lanes.h"

namespace {

// Floats round to nearest. Integers round toward zero, and saturate.
template <class To, class From>
To convert(From a) {
  if constexpr (std::is_integral_v<To>) return saturate<To>(a);
  else return To(f64(a));
}

template <class A, class B>
void add_both_ways(Table& table, const std::string& a, const std::string& b) {
  table.add("v_cvt_" + a + "_" + b, each_lane(convert<A, B>));
  table.add("v_cvt_" + b + "_" + a, each_lane(convert<B, A>));
}

template <auto function, class From>
auto both(From a, From b) {
  return Pair<decltype(function(a))>{function(a), function(b)};
}

template <class To, class From>
Pair<To> convert_pair(Pair<From> a) {
  return {convert<To>(a.low), convert<To>(a.high)};
}

f16 toward_zero(f32 a) {
  f16 nearest = f64{a};
  return std::abs(f64{nearest}) > std::abs(a) ? from_bits<f16>(nearest.bits - 1) : nearest;
}

// The integer's largest value stands for 1.
template <class Integer>
Integer normalized(f64 a) {
  return saturate<Integer>(std::rint(std::max(a, -1.0) * std::numeric_limits<Integer>::max()));
}

template <class Integer>
void add_normalizing(Table& table, const char* type) {
  table.add(type,
            {
                {"v_cvt_norm_*_f16", each_lane([](f16 a) { return normalized<Integer>(a); })},
                {"v_cvt_pknorm_*_f16", on_halves(both<normalized<Integer>, f16>)},
                {"v_cvt_pknorm_*_f32", each_lane(both<normalized<Integer>, f32>)},
            });
}

template <class T>
void add_float8(Table& table, const char* type) {
  table.add(type, {
                      {"v_cvt_f32_*", each_lane(convert<f32, T>)},
                      {"v_cvt_pk_f32_*", each_lane(convert_pair<f32, T>)},
                      {"v_cvt_pk_*_f32", on_halves(both<convert<T, f32>, f32>)},
                  });
}

template <int INDEX>
f32 from_byte(u32 a) {
  return static_cast<u8>(a >> 8 * INDEX);
}

}  // namespace

void add_conversion_instructions(Table& table) {
  add_both_ways<f16, i16>(table, "f16", "i16");
  add_both_ways<f16, u16>(table, "f16", "u16");
  add_both_ways<f32, i32>(table, "f32", "i32");
  add_both_ways<f32, u32>(table, "f32", "u32");
  add_both_ways<f64, i32>(table, "f64", "i32");
  add_both_ways<f64, u32>(table, "f64", "u32");
  add_both_ways<f32, f16>(table, "f32", "f16");
  add_both_ways<f32, f64>(table, "f32", "f64");
  add_normalizing<i16>(table, "i16");
  add_normalizing<u16>(table, "u16");
  add_float8<fp8>(table, "fp8");
  add_float8<bf8>(table, "bf8");
  table.add({
      {"v_cvt_flr_i32_f32", each_lane([](f32 a) { return saturate<i32>(std::floor(a)); })},
      {"v_cvt_rpi_i32_f32", each_lane([](f32 a) { return saturate<i32>(std::floor(a + 0.5)); })},
      {"v_cvt_off_f32_i4", each_lane([](u32 a) { return sign_extend(a, 4) / 16.0f; })},
      {"v_cvt_f32_ubyte0", each_lane(from_byte<0>)},
      {"v_cvt_f32_ubyte1", each_lane(from_byte<1>)},
      {"v_cvt_f32_ubyte2", each_lane(from_byte<2>)},
      {"v_cvt_f32_ubyte3", each_lane(from_byte<3>)},

      {"v_cvt_pkrtz_f16_f32", each_lane(both<toward_zero, f32>)},
      {"v_cvt_pk_i16_i32", each_lane(both<saturate<i16>, i32>)},
      {"v_cvt_pk_u16_u32", each_lane(both<saturate<u16>, u32>)},
      {"v_sat_pk_u8_i16", each_lane(convert_pair<u8, i16>)},
      {"v_pack_b32_f16", on_halves([](f16 a, f16 b) { return Pair<f16>{a, b}; })},
  });
}
