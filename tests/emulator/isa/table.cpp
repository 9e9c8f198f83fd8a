// Gathers the instructions of every kind.
#include "instruction.h"

void Table::add(const std::string& name, const Entry& entry) { entries_.emplace(name, entry); }

void Table::add(std::initializer_list<Row> rows) { add("", rows); }

void Table::add(const char* type, std::initializer_list<Row> rows) {
  for (const Row& row : rows) {
    std::string name = row.name;
    for (size_t star; (star = name.find('*')) != std::string::npos;) name.replace(star, 1, type);
    add(name, row.entry);
  }
}

Table::Table() {
  add_control_instructions(*this);
  add_scalar_instructions(*this);
  add_bit_instructions(*this);
  add_integer_instructions(*this);
  add_floating_point_instructions(*this);
  add_comparison_instructions(*this);
  add_conversion_instructions(*this);
  add_packed_instructions(*this);
  add_cross_lane_instructions(*this);
  add_memory_instructions(*this);
  add_atomic_instructions(*this);
  add_matrix_instructions(*this);
}

const Entry* Table::find(const std::string& name) {
  static const Table& table = *new Table;
  auto found = table.entries_.find(name);
  return found == table.entries_.end() ? nullptr : &found->second;
}
