// The GPU's number formats that C++ lacks, and arithmetic that several kinds of instruction share.
#pragma once

#include <algorithm>
#include <cmath>
#include <limits>
#include <type_traits>

#include "wave.h"

// Arithmetic on it is done in doubles, and rounded once, when the result becomes an f16 again.
struct f16 {
  f16() = default;
  f16(f64 value) : bits(std::bit_cast<u16>(static_cast<_Float16>(value))) {}
  operator f64() const { return std::bit_cast<_Float16>(bits); }

  u16 bits;
};

// The upper half of a float.
struct bf16 {
  bf16() = default;
  bf16(f32 value) {
    u32 all = std::bit_cast<u32>(value);
    bits = std::isnan(value) ? 0x7fc0 : (all + 0x7fff + bit(all, 16)) >> 16;
  }
  operator f32() const { return std::bit_cast<f32>(u32{bits} << 16); }

  u16 bits;
};

// The floats of 8 bits on gfx942. They have no infinity, and their one NaN has the place of -0.
template <int FRACTION_BITS>
struct Float8 {
  static constexpr int SIGN = 0x80, NOT_A_NUMBER = SIGN, ONE = 1 << FRACTION_BITS;
  static constexpr int LEAST_EXPONENT = 1 - (64 >> FRACTION_BITS);

  Float8() = default;
  Float8(f64 value) : bits(NOT_A_NUMBER) {
    if (!std::isfinite(value)) return;
    int exponent = std::max(value == 0 ? LEAST_EXPONENT : std::ilogb(value), LEAST_EXPONENT);
    int steps = std::rint(std::ldexp(std::abs(value), FRACTION_BITS - exponent));
    int magnitude = (exponent - LEAST_EXPONENT) * ONE + steps;
    if (magnitude < SIGN) bits = magnitude | (value < 0 && magnitude ? SIGN : 0);
  }
  operator f64() const {
    if (bits == NOT_A_NUMBER) return NAN;
    int magnitude = bits % SIGN, doublings = std::max(magnitude / ONE - 1, 0);
    int steps = magnitude - doublings * ONE;
    return std::ldexp(bits & SIGN ? -steps : steps, LEAST_EXPONENT + doublings - FRACTION_BITS);
  }

  u8 bits;
};

using fp8 = Float8<3>;
using bf8 = Float8<2>;

// Two values, side by side.
template <class T>
struct Pair {
  T low, high;
};

template <class T>
constexpr bool is_float = std::is_floating_point_v<T> || std::is_same_v<T, f16>;

// The unsigned integer of the same size.
template <class T>
using Bits = std::conditional_t<
    sizeof(T) == 1, u8,
    std::conditional_t<sizeof(T) == 2, u16, std::conditional_t<sizeof(T) == 4, u32, u64>>>;

template <class T>
u64 to_bits(T value) {
  return std::bit_cast<Bits<T>>(value);
}

template <class T>
T from_bits(u64 bits) {
  return std::bit_cast<T>(static_cast<Bits<T>>(bits));
}

// The lowest `count` bits, as a signed number.
constexpr i64 sign_extend(u64 bits, int count) {
  return count ? static_cast<i64>(bits << (64 - count)) >> (64 - count) : 0;
}

// A result that comes with a carry, a borrow or an overflow.
template <class T>
struct WithCarry {
  T value;
  bool carry;
};

template <class T>
constexpr bool has_carry = false;
template <class T>
constexpr bool has_carry<WithCarry<T>> = true;

template <class T>
WithCarry<T> add_with_carry(T a, T b, bool carry) {
  T sum;
  bool first = __builtin_add_overflow(a, b, &sum);
  bool second = __builtin_add_overflow(sum, carry, &sum);
  return {sum, first || second};
}

template <class T>
WithCarry<T> subtract_with_borrow(T a, T b, bool borrow) {
  T difference;
  bool first = __builtin_sub_overflow(a, b, &difference);
  bool second = __builtin_sub_overflow(difference, borrow, &difference);
  return {difference, first || second};
}

// The nearest value that an integer of up to 32 bits has, toward zero. NaN gives 0.
template <class Integer>
Integer saturate(f64 a) {
  using Limits = std::numeric_limits<Integer>;
  return std::isnan(a) ? 0 : std::clamp<f64>(a, Limits::min(), Limits::max());
}

template <class T>
T reverse_bits(T value) {
  T reversed = 0;
  for (size_t i = 0; i < 8 * sizeof(T); i++) reversed = reversed << 1 | bit(value, i);
  return reversed;
}

// These count the bits before the first 1, from either end, and give -1 if there is none.
template <class T>
i32 trailing_zeros(T a) {
  return a ? std::countr_zero(a) : -1;
}

template <class T>
i32 leading_zeros(T a) {
  return a ? std::countl_zero(a) : -1;
}

template <class T>
i32 leading_sign_bits(T a) {
  return leading_zeros<Bits<T>>(a < 0 ? ~a : a);
}

template <class T>
constexpr int FRACTION_BITS = sizeof(T) == 2 ? 10 : std::numeric_limits<T>::digits - 1;

template <class T>
bool is_signaling(T a) {
  return std::isnan(a) && !bit(to_bits(a), FRACTION_BITS<T> - 1);
}

// Of floats, -0 is less than +0, and a quiet NaN yields to the other value.
template <bool WANTS_LESS, class T>
T extreme(T a, T b) {
  if constexpr (is_float<T>) {
    if (is_signaling(a) || is_signaling(b)) return a + b;
    if (std::isnan(a) || std::isnan(b)) return std::isnan(a) ? b : a;
    if (a == b) return std::signbit(a) == WANTS_LESS ? a : b;
  }
  return (a < b) == WANTS_LESS ? a : b;
}

template <class T>
T minimum(T a, T b) {
  return extreme<true>(a, b);
}

template <class T>
T maximum(T a, T b) {
  return extreme<false>(a, b);
}

template <class T>
T fused_multiply_add(T a, T b, T c) {
  if constexpr (std::is_same_v<T, f16>) return a * b + c;
  else return std::fma(a, b, c);
}
