// A GPU's command processor: a thread for each queue, which works through its AQL packets.
#pragma once

#include <cstdint>

namespace queues {

// The arguments are addresses, but for the size. Returns the queue's id.
uint32_t start(uint64_t ring, uint32_t ring_bytes, uint64_t read_index, uint64_t write_index);

void stop(uint32_t id);

}  // namespace queues
