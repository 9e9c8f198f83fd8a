// Arithmetic in each lane on values that lie side by side: pairs, mixed sizes and dot products.
#include "lanes.h"

namespace {

// A constant that is a float fills only the lower half.
template <class T>
T half_of(const Wave& wave, const Operand& operand, int lane, bool upper) {
  Pair<T> pair = read<Pair<T>>(wave, operand, lane);
  return upper ? pair.high : pair.low;
}

// op_sel picks each source's half for the lower result, and op_sel_hi for the upper one.
template <class T>
[[gnu::noinline]] Entry packed(T (*function)(T, T, T)) {
  auto execute = [=](Wave& wave, const Instruction& in) {
    const u32 selected[] = {in.list("op_sel"), in.list("op_sel_hi", ~0u)};
    const u32 negated[] = {in.list("neg_lo"), in.list("neg_hi")};
    wave.for_each_active_lane([&](int lane) {
      T results[2];
      for (int half : {0, 1}) {
        T sources[3] = {};
        for (size_t i = 0; i + 1 < in.operands.size(); i++) {
          sources[i] = half_of<T>(wave, in.operands[i + 1], lane, bit(selected[half], i));
          if (bit(negated[half], i)) sources[i] = -sources[i];
        }
        results[half] = scaled(in, function(sources[0], sources[1], sources[2]));
      }
      write(wave, in.operands[0], Pair<T>{results[0], results[1]}, lane);
    });
  };
  return {execute, OP_SEL | OP_SEL_HI | (is_float<T> ? NEGATE_HALVES | CLAMP : 0)};
}

void packed_move(Wave& wave, const Instruction& in) {
  u32 selected = in.list("op_sel");
  wave.for_each_active_lane([&](int lane) {
    u32 low = half_of<u32>(wave, in.operands[1], lane, bit(selected, 0));
    u32 high = half_of<u32>(wave, in.operands[2], lane, bit(selected, 1));
    write(wave, in.operands[0], join(low, high), lane);
  });
}

template <class T>
void add_floats(Table& table, const char* type) {
  table.add(type, {
                      {"v_pk_add_*", packed<T>([](T a, T b, T) -> T { return a + b; })},
                      {"v_pk_mul_*", packed<T>([](T a, T b, T) -> T { return a * b; })},
                      {"v_pk_fma_*", packed<T>(fused_multiply_add<T>)},
                  });
}

template <class T>
void add_extremes(Table& table, const char* type) {
  table.add(type, {
                      {"v_pk_min_*", packed<T>([](T a, T b, T) { return minimum(a, b); })},
                      {"v_pk_max_*", packed<T>([](T a, T b, T) { return maximum(a, b); })},
                  });
}

template <class T>
void add_integers(Table& table, const char* type) {
  add_extremes<T>(table, type);
  table.add(type,
            {
                {"v_pk_add_*", packed<T>([](T a, T b, T) -> T { return a + b; })},
                {"v_pk_sub_*", packed<T>([](T a, T b, T) -> T { return a - b; })},
                {"v_pk_mad_*", packed<T>([](T a, T b, T c) -> T { return i64{a} * b + c; })},
                {"v_pk_add_* clamp", packed<T>([](T a, T b, T) { return saturate<T>(a + b); })},
                {"v_pk_sub_* clamp", packed<T>([](T a, T b, T) { return saturate<T>(a - b); })},
                {"v_pk_mad_* clamp",
                 packed<T>([](T a, T b, T c) { return saturate<T>(i64{a} * b + c); })},
            });
}

// A multiply-add in f32. op_sel_hi says which sources are f16, and op_sel in which half they lie.
template <class Result, int RESULT_SHIFT = 0>
Entry mixed() {
  auto execute = [](Wave& wave, const Instruction& in) {
    wave.for_each_active_lane([&](int lane) {
      auto source = [&](int i) -> f32 {
        const Operand& operand = in.operands[i];
        return operand.bits == 16 ? f64{read<f16>(wave, operand, lane)}
                                  : read<f32>(wave, operand, lane);
      };
      Result result = std::fma(source(1), source(2), source(3));
      write(wave, in.operands[0], scaled(in, result), lane);
    });
  };
  Entry entry{execute, OP_SEL | OP_SEL_HI | CLAMP};
  entry.prepare = [](Instruction& in) {
    for (int i = 0; i < 3; i++) {
      if (!bit(in.list("op_sel_hi"), i)) continue;
      in.operands[i + 1].bits = 16;
      in.operands[i + 1].shift = 16 * bit(in.list("op_sel"), i);
    }
    in.operands[0].bits = 8 * sizeof(Result);
    in.operands[0].shift = RESULT_SHIFT;
    in.operands[0].rest = Operand::KEPT;
  };
  return entry;
}

// The sources' parts are signed if the sum is.
template <class T, int COUNT>
i64 dot(u32 a, u32 b, T start) {
  constexpr int BITS = 32 / COUNT;
  auto part = [](u32 bits) -> i64 {
    return std::is_signed_v<T> ? sign_extend(bits, BITS) : bits & low_bits(BITS);
  };
  i64 sum = start;
  for (int first = 0; first < 32; first += BITS) sum += part(a >> first) * part(b >> first);
  return sum;
}

f32 dot_of_floats(Pair<f16> a, Pair<f16> b, f32 start) {
  return a.low * b.low + a.high * b.high + start;
}

template <int COUNT>
void add_dots(Table& table) {
  std::string name = "v_dot" + std::to_string(COUNT), bits = std::to_string(32 / COUNT);
  auto add = [&]<class T>(T, const std::string& types) {
    table.add(name + types + bits,
              each_lane([](u32 a, u32 b, T c) -> T { return dot<T, COUNT>(a, b, c); }));
    table.add(name + types + bits + " clamp",
              each_lane([](u32 a, u32 b, T c) { return saturate<T>(dot<T, COUNT>(a, b, c)); }));
  };
  add(i32{}, "_i32_i");
  add(u32{}, "_u32_u");
  table.add(name + "c_i32_i" + bits,
            each_lane([](i32 old, u32 a, u32 b) -> i32 { return dot<i32, COUNT>(a, b, old); }));
}

// Refuses `clamp` and `mul:2`.
Entry unscaled(Entry entry) { return {entry.execute, 0}; }

}  // namespace

void add_packed_instructions(Table& table) {
  add_floats<f16>(table, "f16");
  add_floats<f32>(table, "f32");
  add_extremes<f16>(table, "f16");
  add_integers<i16>(table, "i16");
  add_integers<u16>(table, "u16");
  add_dots<2>(table);
  add_dots<4>(table);
  add_dots<8>(table);
  table.add({
      {"v_pk_mov_b32", {packed_move, OP_SEL | OP_SEL_HI}},
      {"v_pk_mul_lo_u16", packed<u16>([](u16 a, u16 b, u16) -> u16 { return u32{a} * b; })},
      {"v_pk_lshlrev_b16", packed<u16>([](u16 by, u16 a, u16) -> u16 { return a << (by & 15); })},
      {"v_pk_lshrrev_b16", packed<u16>([](u16 by, u16 a, u16) -> u16 { return a >> (by & 15); })},
      {"v_pk_ashrrev_i16", packed<i16>([](i16 by, i16 a, i16) -> i16 { return a >> (by & 15); })},

      {"v_fma_mix_f32", mixed<f32>()},
      {"v_fma_mixlo_f16", mixed<f16>()},
      {"v_fma_mixhi_f16", mixed<f16, 16>()},

      {"v_dot2_f32_f16", unscaled(each_lane(dot_of_floats))},
      {"v_dot2c_f32_f16", unscaled(each_lane([](f32 old, Pair<f16> a, Pair<f16> b) {
         return dot_of_floats(a, b, old);
       }))},
  });
}
