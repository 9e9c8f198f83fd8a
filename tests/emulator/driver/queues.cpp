// The packets are those of the HSA standard, and the signals those of ROCr's amd_hsa_signal.h.
#include "queues.h"

#include <algorithm>
#include <atomic>
#include <deque>
#include <mutex>
#include <thread>

#include "../isa/dispatch.h"
#include "driver.h"
#include "events.h"
#include "settings.h"

namespace {

using namespace std::chrono_literals;

// Nothing watches the doorbell. A queue is polled: often while in use, and seldom once idle.
constexpr auto BUSY_POLL = 100us, IDLE_POLL = 3000us;
constexpr int POLLS_UNTIL_IDLE = 50;

// How far into ROCr's amd_queue_t the read index lies. Kernels are given the address of the whole.
constexpr u64 READ_INDEX_OFFSET = 128;

struct Signal {
  i64 kind;
  std::atomic<i64> value;
  u64 event_mailbox;
  u32 event_id, reserved;
  u64 start_tick, end_tick;
};

enum PacketType : u8 { VENDOR = 0, INVALID = 1, DISPATCH = 2, BARRIER_AND = 3, BARRIER_OR = 5 };
constexpr u8 VENDOR_BARRIER_VALUE = 2;

struct Packet {
  PacketType type;
  u8 flags, vendor_type, body[53];
  Signal* completion;
};

struct BarrierPacket {
  u64 header;
  Signal* awaited[5];
  u64 rest[2];
};

struct BarrierValuePacket {
  enum Condition : u32 { EQUAL, NOT_EQUAL, LESS, NOT_LESS };
  u64 header;
  Signal* awaited;
  i64 value, mask;
  Condition condition;
  u32 rest[7];
};

bool is_met(const BarrierValuePacket& barrier) {
  if (!barrier.awaited) return true;
  i64 value = barrier.awaited->value & barrier.mask;
  switch (barrier.condition) {
    case BarrierValuePacket::EQUAL: return value == barrier.value;
    case BarrierValuePacket::NOT_EQUAL: return value != barrier.value;
    case BarrierValuePacket::LESS: return value < barrier.value;
    default: return value >= barrier.value;
  }
}

bool may_start(const Packet& packet) {
  if (packet.type == VENDOR && packet.vendor_type == VENDOR_BARRIER_VALUE)
    return is_met(std::bit_cast<BarrierValuePacket>(packet));
  auto barrier = std::bit_cast<BarrierPacket>(packet);
  if (packet.type == BARRIER_AND)
    return std::ranges::none_of(barrier.awaited, [](Signal* s) { return s && s->value != 0; });
  if (packet.type == BARRIER_OR)
    return std::ranges::any_of(barrier.awaited, [](Signal* s) { return s && s->value == 0; });
  return true;
}

void complete(Signal& signal, u64 started) {
  signal.start_tick = started / NANOSECONDS_PER_GPU_TICK;
  signal.end_tick = nanoseconds_now() / NANOSECONDS_PER_GPU_TICK;
  // The signal's owner may free it as soon as it changes.
  bool has_event = signal.event_mailbox != 0;
  signal.value--;
  if (has_event) events::interrupt();
}

class Queue {
 public:
  Queue(u64 ring, u32 ring_bytes, u64 read_index, u64 write_index)
      : ring_(reinterpret_cast<Packet*>(ring)),
        length_(ring_bytes / sizeof(Packet)),
        read_(*reinterpret_cast<std::atomic<u64>*>(read_index)),
        written_(*reinterpret_cast<std::atomic<u64>*>(write_index)),
        thread_(&Queue::serve, this) {}

  void stop() {
    is_stopping_ = true;
    thread_.join();
  }

 private:
  void serve() {
    for (int polls = 0; !is_stopping_;) {
      Packet& slot = ring_[read_ % length_];
      // The writer claims a slot first, and gives it a type once the rest is there.
      if (read_ < written_ && std::atomic_ref(slot.type) != INVALID) {
        process(slot);
        polls = 0;
      } else {
        std::this_thread::sleep_for(polls < POLLS_UNTIL_IDLE ? BUSY_POLL : IDLE_POLL);
        polls = std::min(polls + 1, POLLS_UNTIL_IDLE);
      }
    }
  }

  void process(Packet& slot) {
    const Packet packet = slot;
    u64 started = nanoseconds_now();
    while (!may_start(packet) && !is_stopping_) std::this_thread::sleep_for(BUSY_POLL);
    if (packet.type == DISPATCH) {
      u64 queue = reinterpret_cast<u64>(&read_) - READ_INDEX_OFFSET;
      dispatch(std::bit_cast<DispatchPacket>(packet), queue, read_);
    }
    std::atomic_ref(slot.type).store(INVALID);
    read_++;
    if (packet.completion) complete(*packet.completion, started);
  }

  Packet* ring_;
  u64 length_;
  std::atomic<u64>&read_, &written_;
  std::atomic<bool> is_stopping_ = false;
  std::thread thread_;
};

// Never destroyed, since a process may exit with its queues running.
std::mutex queues_lock;
auto& all_queues = *new std::deque<Queue>;

}  // namespace

uint32_t queues::start(u64 ring, u32 ring_bytes, u64 read_index, u64 write_index) {
  std::lock_guard guard(queues_lock);
  all_queues.emplace_back(ring, ring_bytes, read_index, write_index);
  return all_queues.size() - 1;
}

void queues::stop(u32 id) {
  std::lock_guard guard(queues_lock);
  all_queues.at(id).stop();
}
