#include "pipeline/device.hpp"

#include <dlfcn.h>

#include <algorithm>
#include <map>

#include "host/error.hpp"
#include "host/names.hpp"

namespace tandem {
namespace {

// Keyed by the path of the plugin's manifest.
std::map<std::filesystem::path, Outcome> early_probes;

// Loading a GPU's runtime takes half a second, and looking for its driver a millisecond.
Outcome probe(const PluginManifest& plugin) {
  if (!plugin.driver_library.empty()) {
    const auto find = [&] {
      if (::dlopen(plugin.driver_library.c_str(), RTLD_LAZY) == nullptr)
        throw Error(TANDEM_UNSUPPORTED, plugin.driver_missing);
      return "";
    };
    constexpr int kSeconds = 60;
    if (Outcome found = run_in_child(find, kSeconds); found.status == TANDEM_UNSUPPORTED)
      return found;
  }
  return try_in_child(plugin);
}

Provider choose(const Catalog& catalog, const Section& accelerator, sdk::Texts& skip_reasons) {
  const std::string name = accelerator.text("plugin", "auto");
  if (!equal_ignoring_case(name, "auto")) {
    return catalog.select("accelerator", name, accelerator, "plugin");
  }
  const std::vector<Provider> candidates = catalog.ranked("accelerator", skip_reasons);
  for (const Provider& candidate : candidates) {
    // The last one needs no probe: if it fails, its own error is the one to show.
    if (&candidate == &candidates.back()) return candidate;
    const auto early = early_probes.find(candidate.plugin->path);
    const Outcome trial = early != early_probes.end() ? early->second : probe(*candidate.plugin);
    if (trial.status == TANDEM_OK) return candidate;
    skip_reasons.push_back(candidate.offer->name + ": " + trial.message);
  }
  accelerator.reject("plugin", "no accelerator plugin can be used; run `tandem doctor`");
}

}  // namespace

void probe_devices_early(const Catalog& catalog) {
  sdk::Texts skip_reasons;
  const std::vector<Provider> candidates = catalog.ranked("accelerator", skip_reasons);
  for (size_t i = 0; i + 1 < candidates.size(); ++i) {
    const PluginManifest& plugin = *candidates[i].plugin;
    if ((early_probes[plugin.path] = probe(plugin)).status == TANDEM_OK) return;
  }
}

Device::Device(const Provider& provider, const Section& accelerator) : provider_(provider) {
  open(accelerator, 0);
}

Device::Device(const Catalog& catalog, const Section& accelerator, int taken)
    : provider_(choose(catalog, accelerator, skip_reasons_)) {
  open(accelerator, taken);
}

void Device::open(const Section& accelerator, int taken) {
  const std::string& name = provider_.offer->name;
  api_ = load_accelerator(provider_);
  accelerator.set_resolved("plugin", name);
  if (!accelerator.flag("graphs", true)) api_.capture = nullptr;
  try {
    int32_t devices = 0;
    sdk::call(api_.probe, &devices);
    const int index = accelerator.integer("index", 0, {0, devices - 1.0});
    const TandemDeviceArgs args{sizeof(args), (index + taken) % devices, accelerator.table()};
    handle_ = create(api_.close, api_.open, &args);
  } catch (const Error& problem) {
    if (problem.status() != TANDEM_UNSUPPORTED) throw;
    accelerator.reject(
        "plugin", fmt::format("\"{}\" cannot be used: {}. Or choose another with --device", name,
                              problem.what()));
  }
  accelerator.finish();
  info_ = sdk::upgrade(api_.describe(handle()));
  stream_ = create_stream();
  event_ = create_event();
}

void Device::synchronize() const {
  sdk::call(api_.record, stream(), event_.get());
  sdk::call(api_.synchronize, event_.get());
}

void Device::drain() const noexcept {
  TandemError ignored{};
  sdk::guard(&ignored, [&] { synchronize(); });
}

Buffer::Buffer(const Device& device, TandemMemory memory, DLDataType dtype,
               std::vector<int64_t> shape)
    : device_(device), view_(nullptr, dtype, std::move(shape)) {
  sdk::call(device.api().allocate, device.handle(), memory, view_.get());
}

Buffer::~Buffer() { device_.api().release(device_.handle(), view_.get()); }

sdk::TensorView Buffer::rows(int64_t first, int64_t count) const {
  std::vector<int64_t> shape = sdk::shape_of(tensor());
  shape[0] = count;
  sdk::TensorView view(tensor().data, tensor().dtype, std::move(shape), tensor().device);
  view.get()->byte_offset = tensor().byte_offset + first * row_bytes();
  return view;
}

}  // namespace tandem
