// The matrix cores: D = A B + C, with each matrix spread over the registers of all 64 lanes.
//
// A is size x depth, B is depth x size, and C and D are square. An instruction may multiply
// several such blocks at once. The layouts are those of AMD's CDNA instruction set manual.
#include "operands.h"

namespace {

constexpr int MOST_FACTORS_PER_LANE = 8, MOST_SUMS_PER_LANE = 32;

// A float of which only the upper 10 bits of the fraction count.
struct xf32 {
  operator f32() const { return from_bits<f32>(bits & ~low_bits(13)); }

  u32 bits;
};

// One of the values that lie side by side in a lane's registers. A constant fills every register.
template <class T>
[[gnu::always_inline]] inline f64 element(const Wave& wave, Operand operand, int lane, int index) {
  int byte = index * sizeof(T);
  if (operand.kind == Operand::VECTOR) operand.first += byte / sizeof(u32);
  else if (sizeof(T) < sizeof(u32)) throw Unsupported{"a constant as a matrix of small values"};
  operand.shift = byte % sizeof(u32) * 8;
  return read<T>(wave, operand, lane);
}

using ReadElement = f64 (*)(const Wave&, Operand, int lane, int index);

struct Shape {
  int size, depth, blocks = 1;
};

// `blgp` lets a lane use another's part of B.
int lane_of_b(int pattern, int lane) {
  constexpr int HALF = LANES / 2, QUARTER = LANES / 4;
  if (pattern == 0) return lane;
  if (pattern <= 2) return lane % HALF + (pattern - 1) * HALF;
  if (pattern == 3) return (lane + QUARTER) % LANES;
  return lane % QUARTER + (pattern - 4) * QUARTER;
}

struct Place {
  int block, row;
};

// A group of `size` lanes holds a lane for each column of C and D. The rows of one block after
// another are dealt to the groups in turn, by fours. Doubles go singly, the same row of each
// block.
template <class Sum>
Place place_of_sum(Shape shape, int lane, int index) {
  constexpr int ROWS_PER_TURN = sizeof(Sum) == sizeof(f64) ? 1 : 4;
  int turn = index / ROWS_PER_TURN * (LANES / shape.size) + lane / shape.size;
  if (ROWS_PER_TURN == 1) return {turn % shape.blocks, turn / shape.blocks};
  int row = turn * ROWS_PER_TURN + index % ROWS_PER_TURN;
  return {row / shape.size, row % shape.size};
}

template <class Sum>
Entry multiply(Shape shape, ReadElement read_a, ReadElement read_b) {
  // There is a lane for each row of A and column of B, in each block. Further lanes go deeper.
  int width = shape.size * shape.blocks, factors_per_lane = shape.depth * width / LANES;
  int sums_per_lane = shape.size * width / LANES;

  std::vector<Place> places;
  for (int lane = 0; lane < LANES; lane++)
    for (int index = 0; index < sums_per_lane; index++)
      places.push_back(place_of_sum<Sum>(shape, lane, index));

  auto execute = [=](Wave& wave, const Instruction& in) {
    // Each 2^cbsz blocks all use the A of the one that abid names.
    int sharing = 1 << in.number("cbsz"), shared = in.number("abid"), pattern = in.number("blgp");
    if (sharing > shape.blocks || shared >= sharing) throw Unsupported{"`" + in.text + "`"};

    f64 a[LANES][MOST_FACTORS_PER_LANE], b[LANES][MOST_FACTORS_PER_LANE];
    for (int lane = 0; lane < LANES; lane++) {
      for (int k = 0; k < factors_per_lane; k++) {
        a[lane][k] = read_a(wave, in.operands[1], lane, k);
        b[lane][k] = read_b(wave, in.operands[2], lane_of_b(pattern, lane), k);
      }
    }
    // D may overlap C in any way, so nothing is written until all is read.
    Sum sums[LANES][MOST_SUMS_PER_LANE];
    for (int lane = 0; lane < LANES; lane++) {
      int column = lane % shape.size;
      for (int index = 0; index < sums_per_lane; index++) {
        auto [block, row] = places[lane * sums_per_lane + index];
        int in_a = ((block & -sharing) + shared) * shape.size + row;
        int in_b = block * shape.size + column;
        f64 sum = element<Sum>(wave, in.operands[3], lane, index);
        for (int deeper = 0; deeper < LANES; deeper += width)
          for (int k = 0; k < factors_per_lane; k++)
            sum += a[in_a + deeper][k] * b[in_b + deeper][k];
        if constexpr (is_float<Sum>) sums[lane][index] = sum;
        else sums[lane][index] = static_cast<i64>(sum);
      }
    }
    Operand destination = in.operands[0];
    destination.count = sizeof(Sum) / sizeof(u32);
    for (int index = 0; index < sums_per_lane; index++, destination.first += destination.count)
      for (int lane = 0; lane < LANES; lane++) write(wave, destination, sums[lane][index], lane);
  };
  return {execute, sizeof(Sum) == sizeof(f64) ? 0 : BROADCAST};
}

// The two GPUs spell the same instruction differently.
enum Targets { GFX90A = 1, GFX942 = 2, BOTH = GFX90A | GFX942 };

template <class Sum, class A, class B = A>
void add(Table& table, Targets targets, const std::string& type,
         std::initializer_list<Shape> shapes) {
  std::string sum = !is_float<Sum> ? "i32" : sizeof(Sum) == sizeof(f64) ? "f64" : "f32";
  for (Shape shape : shapes) {
    std::string size = std::to_string(shape.size) + "x";
    std::string name = "v_mfma_" + sum + "_" + size + size + std::to_string(shape.depth);
    std::string blocks = shape.blocks > 1 ? "_" + std::to_string(shape.blocks) + "b" : "";
    Entry entry = multiply<Sum>(shape, element<A>, element<B>);
    if (targets & GFX90A) table.add(name + type, entry);
    if (targets & GFX942) table.add(name + blocks + "_" + type, entry);
  }
}

}  // namespace

void add_matrix_instructions(Table& table) {
  std::initializer_list<Shape> for_16_bits = {
      {32, 4, 2}, {16, 4, 4}, {4, 4, 16}, {32, 8}, {16, 16}};
  std::initializer_list<Shape> for_8_bits = {{32, 16}, {16, 32}};
  add<f64, f64>(table, BOTH, "f64", {{4, 4, 4}, {16, 4}});
  add<f32, f32>(table, BOTH, "f32", {{32, 1, 2}, {16, 1, 4}, {4, 1, 16}, {32, 2}, {16, 4}});
  add<f32, xf32>(table, GFX942, "xf32", {{32, 4}, {16, 8}});
  add<f32, f16>(table, BOTH, "f16", for_16_bits);
  add<f32, bf16>(table, GFX942, "bf16", for_16_bits);
  add<f32, bf16>(table, GFX90A, "bf16_1k", for_16_bits);
  add<f32, bf16>(table, GFX90A, "bf16", {{32, 2, 2}, {16, 2, 4}, {4, 2, 16}, {32, 4}, {16, 8}});
  add<i32, i8>(table, BOTH, "i8", {{32, 4, 2}, {16, 4, 4}, {4, 4, 16}});
  add<i32, i8>(table, GFX90A, "i8", {{32, 8}, {16, 16}});
  add<i32, i8>(table, GFX942, "i8", for_8_bits);
  add<f32, fp8, fp8>(table, GFX942, "fp8_fp8", for_8_bits);
  add<f32, fp8, bf8>(table, GFX942, "fp8_bf8", for_8_bits);
  add<f32, bf8, fp8>(table, GFX942, "bf8_fp8", for_8_bits);
  add<f32, bf8, bf8>(table, GFX942, "bf8_bf8", for_8_bits);
}
