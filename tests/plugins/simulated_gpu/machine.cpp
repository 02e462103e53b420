#include "machine.hpp"

#include <ATen/ops/from_blob.h>

#include <map>

namespace tandem::test {
namespace {

using Memory = std::shared_ptr<std::vector<char>>;

struct Block {
  Memory memory;
  c10::StreamId stream;
  bool is_scratch;
};

// Never destroyed, since tensors may be freed while the process ends.
struct Machine {
  Fault fault;
  std::mutex mutex;
  std::deque<Queue> queues;
  std::map<uintptr_t, Block> blocks;
  uintptr_t last_handle = uintptr_t{1} << 63;  // no address that a process can have
  size_t used = 0;
  const size_t capacity = env_variable("MEGABYTES").empty()
                              ? size_t{4} << 30
                              : std::stoul(env_variable("MEGABYTES")) << 20;
  const bool has_one_thread = !env_variable("ONE_THREAD").empty();
  const std::thread::id first_thread = std::this_thread::get_id();

  Machine() { queues.emplace_back(fault); }
};

Machine& machine() {
  static auto& instance = *new Machine;
  return instance;
}

Work poison(const Memory& memory) {
  return [memory] { std::memset(memory->data(), 0xff, memory->size()); };
}

// As with LibTorch's caching allocators, freed memory stays valid only for work already queued in
// the stream that allocated it.
void free_block(void* handle) {
  std::unique_lock lock(machine().mutex);
  const Block block = machine().blocks.extract(reinterpret_cast<uintptr_t>(handle)).mapped();
  machine().used -= block.memory->size();
  if (!block.is_scratch) machine().queues[block.stream].push(poison(block.memory));
}

class Allocator : public c10::Allocator {
  c10::DataPtr allocate(size_t bytes) override {
    Machine& gpu = machine();
    const std::lock_guard lock(gpu.mutex);
    TORCH_CHECK_WITH(OutOfMemoryError, gpu.used + bytes <= gpu.capacity,
                     "the simulated GPU is full");
    gpu.used += bytes;
    const auto memory = std::make_shared<std::vector<char>>(bytes + 1);
    memory->pop_back();  // so that an empty one has an address
    poison(memory)();
    if (recording() != nullptr) recording()->poison_scratch.push_back(poison(memory));
    gpu.last_handle += uintptr_t{1} << 32;
    gpu.blocks[gpu.last_handle] = {memory, current_stream(), recording() != nullptr};
    auto* handle = reinterpret_cast<void*>(gpu.last_handle);
    return {handle, handle, free_block, {kSimulated, 0}};
  }
  void copy_data(void* /*to*/, const void* /*from*/, size_t /*bytes*/) const override {
    TORCH_CHECK(false, "the simulated GPU has no copy-on-write");
  }
};

}  // namespace

std::string env_variable(const char* name) {
  const char* value = std::getenv((std::string("SIMULATED_") + name).c_str());
  return value != nullptr ? value : "";
}

c10::StreamId new_stream() {
  if (machine().has_one_thread) return 0;
  const std::lock_guard lock(machine().mutex);
  machine().queues.emplace_back(machine().fault);
  return std::ssize(machine().queues) - 1;
}

c10::StreamId& current_stream() {
  thread_local c10::StreamId stream = 0;
  return stream;
}

Queue& queue_of(c10::StreamId stream) {
  TORCH_CHECK(!machine().has_one_thread || std::this_thread::get_id() == machine().first_thread,
              "a second thread used the simulated GPU");
  const std::lock_guard lock(machine().mutex);
  return machine().queues[stream];
}

void synchronize(const Event& event) {
  require_no_capture("waiting");
  event.waiter()();
  machine().fault.report();
}

void drain(c10::StreamId stream) {
  const Event done;
  done.record(queue_of(stream));
  synchronize(done);
}

void submit(Work work, double delay_ms) {
  if (recording() == nullptr) return queue_of(current_stream()).push(std::move(work), delay_ms);
  recording()->work.push_back(std::move(work));
}

Recording*& recording() {
  thread_local Recording* current = nullptr;
  return current;
}

void require_no_capture(const std::string& what) {
  TORCH_CHECK(recording() == nullptr, what, " is not allowed during a capture");
}

c10::Allocator& allocator() {
  static auto& instance = *new Allocator;
  return instance;
}

at::Tensor host_view(const at::Tensor& tensor) {
  std::unique_lock lock(machine().mutex);
  const auto block = machine().blocks.find(reinterpret_cast<uintptr_t>(tensor.storage().data()));
  TORCH_CHECK(block != machine().blocks.end(), "a tensor's data is no handle of the simulated GPU");
  const Memory memory = block->second.memory;
  lock.unlock();
  const auto elements = static_cast<int64_t>(memory->size()) / tensor.element_size();
  return at::from_blob(
             memory->data(), {elements}, [memory](void*) {}, tensor.scalar_type())
      .as_strided(tensor.sizes(), tensor.strides(), tensor.storage_offset());
}

}  // namespace tandem::test
