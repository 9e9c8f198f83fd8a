// A decoded instruction, and the table that says what each one does.
#pragma once

#include <functional>
#include <map>
#include <string>
#include <vector>

#include "wave.h"

struct Operand {
  enum Kind { OTHER, SCALAR, VECTOR, INTEGER, LITERAL, REAL };
  // What lies around a selected part: in a source as it is read, or in the destination.
  enum Rest { ZEROS, SIGN, KEPT };

  Kind kind = OTHER;         // OTHER is `off`, or an argument that nothing reads
  int first = 0, count = 1;  // of its registers
  i64 integer = 0;           // a LITERAL is an integer that the disassembler prints in hex
  f64 real = 0;
  bool negated = false, absolute = false;
  int shift = 0, bits = 64;  // the byte or word that SDWA or op_sel selects
  Rest rest = ZEROS;
};

struct Instruction;
using Execute = std::function<void(Wave&, const Instruction&)>;

struct Instruction {
  std::string text, name;
  u64 encoding = 0;
  int size = 0;
  std::vector<Operand> operands;                 // the destination first
  std::map<std::string, std::string> modifiers;  // `offset:16`, or `glc` with no value
  i64 offset = 0;
  f32 scale = 1;
  bool clamps = false;
  Execute execute;

  bool has(const std::string& modifier) const { return modifiers.count(modifier); }

  // The value of a modifier such as `offset0:4`, or 0.
  i64 number(const std::string& modifier) const;

  // A list such as `op_sel:[0,1]`, with its first entry in the lowest bits.
  u32 list(const std::string& modifier, u32 otherwise = 0, int bits_per_entry = 1) const;
};

// The modifiers that change a result, and that only some instructions implement.
constexpr u32 CLAMP = 1, SCALE = 2, OP_SEL = 4, OP_SEL_HI = 8, NEGATE_HALVES = 16, BROADCAST = 32;

struct Entry {
  template <std::invocable<Wave&, const Instruction&> Function>
  Entry(Function execute, u32 takes = 0) : execute(execute), takes(takes) {}

  Execute execute;
  u32 takes;                                // those of the modifiers above that it implements
  void (*prepare)(Instruction&) = nullptr;  // runs once, after decoding
};

// By name, without the suffix that tells the encoding. An integer instruction that can saturate is
// listed again, with ` clamp` after its name.
class Table {
 public:
  struct Row {
    const char* name;
    Entry entry;
  };

  // Null if the emulator lacks it.
  static const Entry* find(const std::string& name);

  void add(const std::string& name, const Entry& entry);
  void add(std::initializer_list<Row> rows);
  // The type takes the place of each `*` in a name.
  void add(const char* type, std::initializer_list<Row> rows);

 private:
  Table();

  std::map<std::string, Entry> entries_;
};

void add_control_instructions(Table& table);
void add_scalar_instructions(Table& table);
void add_bit_instructions(Table& table);
void add_integer_instructions(Table& table);
void add_floating_point_instructions(Table& table);
void add_comparison_instructions(Table& table);
void add_conversion_instructions(Table& table);
void add_packed_instructions(Table& table);
void add_cross_lane_instructions(Table& table);
void add_memory_instructions(Table& table);
void add_atomic_instructions(Table& table);
void add_matrix_instructions(Table& table);

// Runs an instruction whose first source comes from another lane (DPP).
Execute with_source_from_another_lane(const Instruction& instruction);

// The instruction at an address. Throws Unsupported if the emulator lacks it.
const Instruction& decode(u64 address);

struct Unsupported {
  std::string what;
};
