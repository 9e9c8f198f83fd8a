// The ioctls of /dev/kfd, as <linux/kfd_ioctl.h> declares them.
#include <linux/kfd_ioctl.h>
#include <sys/ioctl.h>

#include <cerrno>
#include <chrono>
#include <map>
#include <mutex>

#include "../isa/wave.h"
#include "driver.h"
#include "events.h"
#include "queues.h"
#include "settings.h"

namespace {

constexpr u32 KFD_MAJOR = 1, KFD_MINOR = 13;
constexpr u64 GPU_MEMORY_BYTES = 8ull << 30;
constexpr u64 LOWEST_ADDRESS = 1 << 16, HIGHEST_ADDRESS = (1ull << 47) - 1;

// ROCr maps these from the device. Every such mapping is fresh memory, so any offset will do.
constexpr u64 MAPPABLE_OFFSET = 1 << 20;
constexpr u32 EVENT_SLOTS = 4096;

// Newer than some kernels' headers.
constexpr unsigned EXPORT_DMABUF = 0x24, DEBUG_TRAP = 0x26;

struct Allocation {
  u64 start, size;
};

// Never destroyed, since ROCr's threads outlive static objects.
std::mutex allocations_lock;
auto& allocations = *new std::map<u64, Allocation>;

void get_version(kfd_ioctl_get_version_args& call) {
  call.major_version = KFD_MAJOR;
  call.minor_version = KFD_MINOR;
}

void get_apertures(kfd_ioctl_get_process_apertures_new_args& call) {
  call.num_of_nodes = gpu_count();
  auto* gpus =
      reinterpret_cast<kfd_process_device_apertures*>(call.kfd_process_device_apertures_ptr);
  for (int i = 0; gpus && i < gpu_count(); i++) {
    gpus[i].lds_base = LDS_APERTURE;
    gpus[i].lds_limit = LDS_APERTURE + APERTURE_BYTES - 1;
    gpus[i].scratch_base = SCRATCH_APERTURE;
    gpus[i].scratch_limit = SCRATCH_APERTURE + APERTURE_BYTES - 1;
    gpus[i].gpuvm_base = LOWEST_ADDRESS;
    gpus[i].gpuvm_limit = HIGHEST_ADDRESS;
    gpus[i].gpu_id = FIRST_GPU_ID + i;
  }
}

void get_clocks(kfd_ioctl_get_clock_counters_args& call) {
  call.cpu_clock_counter = call.system_clock_counter = nanoseconds_now();
  call.gpu_clock_counter = call.cpu_clock_counter / NANOSECONDS_PER_GPU_TICK;
  call.system_clock_freq = std::nano::den;
}

void allocate(kfd_ioctl_alloc_memory_of_gpu_args& call) {
  static u32 count;
  // The caller has only reserved the addresses, unless it lends memory of its own.
  if (call.va_addr && !(call.flags & KFD_IOC_ALLOC_MEM_FLAGS_USERPTR))
    map_fresh_memory(reinterpret_cast<void*>(call.va_addr), call.size);
  std::lock_guard guard(allocations_lock);
  call.handle = u64{call.gpu_id} << 32 | ++count;
  call.mmap_offset = count * MAPPABLE_OFFSET;
  allocations[call.handle] = {call.va_addr, call.size};
}

void release(kfd_ioctl_free_memory_of_gpu_args& call) {
  std::lock_guard guard(allocations_lock);
  allocations.erase(call.handle);
}

// Every GPU sees all of the process's memory already.
void map_to_gpus(kfd_ioctl_map_memory_to_gpu_args& call) { call.n_success = call.n_devices; }
void unmap(kfd_ioctl_unmap_memory_from_gpu_args& call) { call.n_success = call.n_devices; }

void get_free_memory(kfd_ioctl_get_available_memory_args& call) {
  call.available = GPU_MEMORY_BYTES;
}

void set_xnack(kfd_ioctl_set_xnack_mode_args& call) {
  bool only_asks = call.xnack_enabled < 0;
  if (only_asks) call.xnack_enabled = false;
}

void create_event(kfd_ioctl_create_event_args& call) {
  call.event_id = call.event_trigger_data =
      events::create(call.event_type != KFD_IOC_EVENT_SIGNAL);
  call.event_slot_index = call.event_id % EVENT_SLOTS;
  call.event_page_offset = MAPPABLE_OFFSET;
}

void set_event(kfd_ioctl_set_event_args& call) { events::set(call.event_id); }

void wait_for_events(kfd_ioctl_wait_events_args& call) {
  auto* wanted = reinterpret_cast<kfd_event_data*>(call.events_ptr);
  std::vector<u32> ids;
  for (u32 i = 0; i < call.num_events; i++) ids.push_back(wanted[i].event_id);
  events::wait(ids, std::chrono::milliseconds(call.timeout));
  call.wait_result = KFD_IOC_WAIT_RESULT_COMPLETE;
}

void create_queue(kfd_ioctl_create_queue_args& call) {
  call.queue_id = queues::start(call.ring_base_address, call.ring_size, call.read_pointer_address,
                                call.write_pointer_address);
  call.doorbell_offset = MAPPABLE_OFFSET + sizeof(u64) * call.queue_id;
}

void destroy_queue(kfd_ioctl_destroy_queue_args& call) { queues::stop(call.queue_id); }

template <class Call>
int answer(void (*handler)(Call&), void* arguments) {
  handler(*static_cast<Call*>(arguments));
  return 0;
}

int refuse() {
  errno = EINVAL;
  return -1;
}

bool is_compute_queue(void* arguments) {
  auto& call = *static_cast<kfd_ioctl_create_queue_args*>(arguments);
  return call.queue_type == KFD_IOC_QUEUE_TYPE_COMPUTE_AQL;
}

// ROCm uses these where the driver has them: copy engines, virtual memory, and sharing by dmabuf.
__attribute__((constructor)) void switch_off_what_is_not_emulated() {
  const bool overwrite = false;
  setenv("HSA_ENABLE_SDMA", "0", overwrite);
  setenv("DEBUG_HIP_MEM_POOL_VMHEAP", "0", overwrite);
  setenv("HSA_ENABLE_IPC_MODE_LEGACY", "1", overwrite);
  // On gfx942 RCCL demands this, or else a firmware version that it reads through ROCm SMI.
  setenv("HSA_NO_SCRATCH_RECLAIM", "1", overwrite);
}

}  // namespace

int kfd_ioctl(unsigned long request, void* arguments) {
  switch (_IOC_NR(request)) {
    case _IOC_NR(AMDKFD_IOC_GET_VERSION): return answer(get_version, arguments);
    case _IOC_NR(AMDKFD_IOC_GET_PROCESS_APERTURES_NEW): return answer(get_apertures, arguments);
    case _IOC_NR(AMDKFD_IOC_GET_CLOCK_COUNTERS): return answer(get_clocks, arguments);
    case _IOC_NR(AMDKFD_IOC_ALLOC_MEMORY_OF_GPU): return answer(allocate, arguments);
    case _IOC_NR(AMDKFD_IOC_FREE_MEMORY_OF_GPU): return answer(release, arguments);
    case _IOC_NR(AMDKFD_IOC_MAP_MEMORY_TO_GPU): return answer(map_to_gpus, arguments);
    case _IOC_NR(AMDKFD_IOC_UNMAP_MEMORY_FROM_GPU): return answer(unmap, arguments);
    case _IOC_NR(AMDKFD_IOC_AVAILABLE_MEMORY): return answer(get_free_memory, arguments);
    case _IOC_NR(AMDKFD_IOC_SET_XNACK_MODE): return answer(set_xnack, arguments);
    case _IOC_NR(AMDKFD_IOC_CREATE_EVENT): return answer(create_event, arguments);
    case _IOC_NR(AMDKFD_IOC_SET_EVENT): return answer(set_event, arguments);
    case _IOC_NR(AMDKFD_IOC_WAIT_EVENTS): return answer(wait_for_events, arguments);
    case _IOC_NR(AMDKFD_IOC_CREATE_QUEUE):
      return is_compute_queue(arguments) ? answer(create_queue, arguments) : refuse();
    case _IOC_NR(AMDKFD_IOC_DESTROY_QUEUE): return answer(destroy_queue, arguments);
    case _IOC_NR(AMDKFD_IOC_GET_DMABUF_INFO):
    case _IOC_NR(AMDKFD_IOC_IMPORT_DMABUF):
    case EXPORT_DMABUF:
    case DEBUG_TRAP: return refuse();
    default: return 0;  // The others set policies that mean nothing here.
  }
}

uint64_t allocation_start(uint64_t address) {
  std::lock_guard guard(allocations_lock);
  for (const auto& [handle, allocation] : allocations)
    if (address - allocation.start < allocation.size) return allocation.start;
  return 0;
}

uint64_t nanoseconds_now() {
  return std::chrono::nanoseconds(std::chrono::steady_clock::now().time_since_epoch()).count();
}
