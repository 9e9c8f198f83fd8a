// The driver's events, on which ROCr sleeps until a signal changes or a GPU faults.
#pragma once

#include <chrono>
#include <cstdint>
#include <vector>

namespace events {

uint32_t create(bool reports_fault);
void set(uint32_t id);

// Wakes those who wait for signals, as a GPU's interrupt does.
void interrupt();

// May return early, since ROCr looks at its signals again after every wake-up.
void wait(const std::vector<uint32_t>& ids, std::chrono::milliseconds timeout);

}  // namespace events
