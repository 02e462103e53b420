#include "conformance/device_checks.hpp"

#include <future>

#include "conformance/check.hpp"
#include "conformance/workbench.hpp"
#include "host/machine.hpp"
#include "pipeline/ring.hpp"

namespace tandem::conformance {
namespace {

constexpr TandemMemory kHostMemory = TANDEM_MEMORY_HOST;
constexpr TandemMemory kDeviceMemory = TANDEM_MEMORY_DEVICE;
constexpr std::array kElementTypes{sdk::dtype_of<float>(), sdk::dtype_of<uint8_t>(),
                                   sdk::dtype_of<int64_t>()};

std::string name_of(TandemMemory memory) { return memory == kHostMemory ? "host" : "device"; }

std::string check_allocation(const Device& device) {
  Workbench bench(device);
  for (const TandemMemory memory : {kHostMemory, kDeviceMemory}) {
    // The second round is likely to get the first one's memory.
    for (int round = 0; round < 2; ++round) {
      const Buffer buffer(device, memory, sdk::dtype_of<float>(), {100, 3});
      expect(buffer.tensor().device.device_type ==
                 (memory == kHostMemory ? kDLCPU : device.info().device.device_type),
             name_of(memory) + " memory has the wrong DLPack device");
      expect(bench.read(buffer).find_first_not_of('\0') == std::string::npos,
             "new " + name_of(memory) + " memory is not zero");
      bench.write(buffer, pattern(buffer, 1));
    }
    bench.read(bench.buffer(memory, sdk::dtype_of<float>(), {8, 0}));
  }
  return "";
}

std::string check_exhaustion(const Device& device) {
  TandemError error{};
  const TandemStatus status = sdk::guard(&error, [&] {
    const Buffer petabyte(device, kDeviceMemory, sdk::dtype_of<uint8_t>(), {int64_t{1} << 50});
  });
  expect(status == TANDEM_OUT_OF_MEMORY,
         fmt::format("a petabyte gave status {}, not TANDEM_OUT_OF_MEMORY: {}", status,
                     error.message));
  return check_allocation(device);
}

std::string check_copies(const Device& device) {
  Workbench bench(device);
  for (const DLDataType dtype : kElementTypes) {
    for (const TandemMemory source : {kHostMemory, kDeviceMemory}) {
      for (const TandemMemory target : {kHostMemory, kDeviceMemory}) {
        const Buffer& from = bench.buffer(source, dtype);
        const Buffer& to = bench.buffer(target, dtype);
        std::string expected = pattern(to, 2);
        bench.write(from, pattern(from, 1));
        bench.write(to, expected);
        device.copy(device.stream(), *from.rows(3, 10), *to.rows(21, 10));
        const size_t row = to.row_bytes();
        expected.replace(21 * row, 10 * row, pattern(from, 1), 3 * row, 10 * row);
        expect(
            bench.read(to) == expected,
            fmt::format("some rows of {}-bit values, copied from {} to {} memory, came out wrong",
                        dtype.bits, name_of(source), name_of(target)));
      }
    }
  }
  return "";
}

std::string check_rows(const Device& device) {
  Workbench bench(device);
  // The gather skips the first index, to test byte offsets.
  const std::vector<int64_t> places{1, 63, 0, 17, 5, 17};
  const Buffer& indices = bench.indices(places);
  for (const DLDataType dtype : kElementTypes) {
    for (const int64_t width : {Workbench::kWidth, int64_t{0}}) {
      const auto rows = [&](int64_t count) -> const Buffer& {
        return bench.buffer(kDeviceMemory, dtype, {count, width});
      };
      const Buffer& table = rows(Workbench::kRows);
      const Buffer& packed = rows(6);
      const std::string values = pattern(table, 1);
      bench.write(table, values);
      sdk::call(device.api().gather, device.stream(), &table.tensor(), indices.rows(1, 5).get(),
                packed.rows(1, 5).get());

      const size_t row = table.row_bytes();
      std::string gathered(row, 0);
      for (size_t i = 1; i < places.size(); ++i) {
        gathered += values.substr(places[i] * row, row);
      }
      expect(bench.read(packed) == gathered, "gather gave wrong rows");
    }
  }
  return "";
}

std::string check_stream_order(const Device& device) {
  Workbench bench(device);
  TandemStream* stream = bench.stream();
  TandemEvent* done = bench.event();
  std::vector<const Buffer*> chain;
  for (const TandemMemory memory :
       {kHostMemory, kDeviceMemory, kDeviceMemory, kHostMemory, kHostMemory}) {
    chain.push_back(&bench.buffer(memory));
  }
  const std::string values = pattern(*chain.front(), 1);
  poke(*chain.front(), values);
  bench.delay(stream);
  for (size_t i = 1; i < chain.size(); ++i) bench.copy(stream, *chain[i - 1], *chain[i]);
  bench.record(stream, done);
  bench.synchronize(done);
  expect(peek(*chain.back()) == values, "a chain of copies in one stream did not run in order");
  return "";
}

std::string check_events(const Device& device) {
  Workbench bench(device);
  TandemStream* writer = bench.stream();
  TandemStream* reader = bench.stream();
  TandemEvent* written = bench.event();
  TandemEvent* taken = bench.event();
  const Buffer& input = bench.buffer(kHostMemory);
  const Buffer& shared = bench.buffer(kDeviceMemory);
  const Buffer& output = bench.buffer(kHostMemory);
  // Never recorded, so neither may block.
  bench.wait(reader, written);
  bench.synchronize(written);

  // Later rounds show that an event can be recorded anew.
  for (int round = 0; round < 3; ++round) {
    poke(input, pattern(input, round));
    bench.delay(writer);
    bench.copy(writer, input, shared);
    bench.record(writer, written);
    bench.wait(reader, written);
    bench.copy(reader, shared, output);
    bench.record(reader, taken);
    bench.synchronize(taken);
    expect(peek(output) == pattern(input, round),
           "a stream went on, or `synchronize` returned, before the event was complete");
  }

  const Buffer& last = bench.buffer(kHostMemory);
  {
    const Handle<TandemStream> brief = device.create_stream();
    bench.delay(brief.get());
    bench.copy(brief.get(), shared, last);
  }
  expect(peek(last) == peek(output), "`destroy_stream` did not wait for the stream's work");
  return "";
}

// As in training: a thread refills two slots in turn, while the learner's reads them.
std::string check_reuse(const Device& device) {
  constexpr int kRounds = 8;
  struct Slot {
    explicit Slot(Workbench* bench)
        : input(bench->buffer(kHostMemory)),
          on_device(bench->buffer(kDeviceMemory)),
          arrived(bench->event()),
          taken(bench->event()) {}
    const Buffer &input, &on_device;
    TandemEvent *arrived, *taken;
  };
  Workbench bench(device);
  TandemStream* transfers = bench.stream();
  Ring<Slot> ring(2, &bench);
  std::vector<const Buffer*> outputs(kRounds);
  for (const Buffer*& output : outputs) output = &bench.buffer(kHostMemory);

  const auto fill = [&](int round) {
    const Slot& slot = ring.begin_write();
    bench.synchronize(slot.arrived);
    poke(slot.input, pattern(slot.input, round));
    bench.wait(transfers, slot.taken);
    bench.copy(transfers, slot.input, slot.on_device);
    bench.record(transfers, slot.arrived);
    ring.end_write();
  };
  const StopFlag never = false;
  const auto take = [&](int round) {
    const Slot& slot = ring.begin_read(never);
    bench.wait(device.stream(), slot.arrived);
    bench.delay(device.stream());
    bench.copy(device.stream(), slot.on_device, *outputs[round]);
    bench.record(device.stream(), slot.taken);
    ring.end_read();
  };
  const auto every_round = [&](const std::function<void(int)>& work) {
    try {
      for (int round = 0; round < kRounds; ++round) work(round);
    } catch (...) {
      ring.close(std::current_exception());
      throw;
    }
  };
  if (device.needs_one_thread()) {
    every_round([&](int round) {
      fill(round);
      take(round);
    });
  } else {
    std::future<void> filling = std::async(std::launch::async, every_round, fill);
    every_round(take);
    filling.get();
  }
  device.synchronize();
  for (int round = 0; round < kRounds; ++round) {
    expect(
        peek(*outputs[round]) == pattern(*outputs[round], round),
        fmt::format("round {} read a slot before it was filled, or after it was refilled", round));
  }
  return "";
}

std::string check_graphs(const Device& device) {
  const TandemAcceleratorApi& api = device.api();
  if (api.capture == nullptr) throw not_offered();
  Workbench bench(device);
  const auto capture = [&](std::function<void()> work) {
    const auto body = [](void* context, TandemError* error) {
      return sdk::guard(error, *static_cast<std::function<void()>*>(context));
    };
    return create(api.destroy_graph, api.capture, device.stream(), +body, &work);
  };
  const Buffer& from = bench.buffer(kDeviceMemory);
  const Buffer& to = bench.buffer(kDeviceMemory);
  const auto work = [&] { bench.copy(device.stream(), from, to); };
  bench.write(from, pattern(from, 0));
  bench.write(to, pattern(to, 1));

  TandemError error{};
  const TandemStatus status = sdk::guard(&error, [&] {
    capture([&] {
      work();
      throw Error(TANDEM_STOPPED, "stopped");
    });
  });
  expect(status == TANDEM_STOPPED, "`capture` did not pass on its body's status");
  const Handle<TandemGraph> graph = capture(work);
  expect(bench.read(to) == pattern(to, 1), "`capture` ran the work");
  for (int round = 2; round < 5; ++round) {
    bench.write(from, pattern(from, round));
    sdk::call(api.replay, device.stream(), graph.get());
    expect(bench.read(to) == pattern(to, round), "a replay did not work on the present contents");
  }
  return "";
}

// With one process, this only checks that the calls succeed.
std::string check_team(const Device& device) {
  const TandemAcceleratorApi& api = device.api();
  if (api.join_team == nullptr) throw not_offered();
  expect(api.make_team_key != nullptr && api.leave_team != nullptr && api.sum != nullptr,
         "it has only some of a team's four functions");
  TandemTeamKey key{};
  sdk::call(api.make_team_key, device.handle(), &key);
  const Handle<TandemTeam> team =
      create(api.leave_team, api.join_team, device.handle(), &key, 0, 1);
  Workbench bench(device);
  const Buffer& values = bench.buffer(kDeviceMemory);
  bench.write(values, pattern(values, 0));
  sdk::call(api.sum, device.stream(), team.get(), &values.tensor());
  expect(bench.read(values) == pattern(values, 0), "a sum over one rank changed its values");
  return "";
}

}  // namespace

std::string check_description(const Device& device) {
  const TandemDeviceInfo& info = device.info();
  expect(info.description != nullptr && info.runtime_device != nullptr, "it has no name");
  if (device.shares_host_memory()) return info.description;
  expect(
      info.free_bytes > 0 && info.device.device_type != kDLCPU,
      "a device with its own memory must state its size, and a DLPack device other than the CPU");
  return fmt::format("{}, {} free", info.description,
                     format_bytes(static_cast<double>(info.free_bytes)));
}

std::vector<DeviceCheck> device_checks() {
  return {{"allocation", check_allocation},
          {"running out of memory", check_exhaustion},
          {"copies", check_copies},
          {"gathering rows", check_rows},
          {"order in a stream", check_stream_order},
          {"events", check_events},
          {"buffer reuse under delay", check_reuse},
          {"graphs", check_graphs},
          {"a team of one", check_team}};
}

}  // namespace tandem::conformance
