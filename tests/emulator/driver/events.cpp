#include "events.h"

#include <algorithm>
#include <condition_variable>
#include <mutex>
#include <set>

namespace {

constexpr std::chrono::milliseconds LONGEST_SLEEP{50};

struct State {
  std::mutex lock;
  std::condition_variable changed;
  uint64_t interrupts = 0;
  uint32_t last_id = 0;
  std::set<uint32_t> reporting_faults, raised;
};

// Never destroyed, since ROCr's threads outlive static objects.
State& state = *new State;

}  // namespace

uint32_t events::create(bool reports_fault) {
  std::lock_guard guard(state.lock);
  state.last_id++;
  if (reports_fault) state.reporting_faults.insert(state.last_id);
  return state.last_id;
}

void events::set(uint32_t id) {
  {
    std::lock_guard guard(state.lock);
    state.raised.insert(id);
  }
  interrupt();
}

void events::interrupt() {
  std::lock_guard guard(state.lock);
  state.interrupts++;
  state.changed.notify_all();
}

void events::wait(const std::vector<uint32_t>& ids, std::chrono::milliseconds timeout) {
  auto any_of_them = [&](auto test) { return std::any_of(ids.begin(), ids.end(), test); };
  std::unique_lock guard(state.lock);
  if (any_of_them([](uint32_t id) { return state.reporting_faults.count(id); })) {
    // ROCr would take an early return for a fault, so this one waits until an event is set.
    state.changed.wait(
        guard, [&] { return any_of_them([](uint32_t id) { return state.raised.erase(id); }); });
    return;
  }
  static thread_local uint64_t seen;
  state.changed.wait_for(guard, std::min(timeout, LONGEST_SLEEP),
                         [] { return state.interrupts != seen; });
  seen = state.interrupts;
}
