#include "host/loader.hpp"

#include <algorithm>
#include <boost/dll/shared_library.hpp>
#include <mutex>

#include "host/error.hpp"
#include "host/runtime.hpp"

namespace tandem {
namespace {

constexpr unsigned kChildSeconds = 60;

Error unusable(const PluginManifest& plugin, const std::string& reason) {
  return bad_input("{}: {}", plugin.path.string(), reason);
}

TandemPlugin load_library(const PluginManifest& plugin, boost::dll::shared_library& library) {
  load_runtime(plugin);
  try {
    library.load(plugin.library, boost::dll::load_mode::rtld_now);
  } catch (const std::exception& error) {
    const std::string need = plugin.runtime.empty() ? "" : "; it was built for " + plugin.runtime;
    throw unusable(plugin, fmt::format("cannot load its library: {}{}", error.what(), need));
  }
  if (!library.has("tandem_plugin")) {
    throw unusable(plugin, plugin.library.string() + " does not export tandem_plugin");
  }
  static const TandemHost kHost{sizeof(kHost), TANDEM_ABI_MAJOR, TANDEM_ABI_MINOR,
                                [](const char* message) { warn(message); },
                                python_program().c_str()};
  TandemError error{};
  const TandemPlugin* entry = library.get<decltype(tandem_plugin)>("tandem_plugin")(&kHost, &error);
  if (entry == nullptr) {
    throw Error(TANDEM_UNSUPPORTED, fmt::format("{}: {}", plugin.path.string(), error.message));
  }
  const TandemPlugin table = sdk::upgrade(entry);
  if (const auto problem = abi_problem(table.abi_major, table.abi_minor); !problem.empty()) {
    throw unusable(plugin, "its library was " + problem);
  }
  if (table.find == nullptr) throw unusable(plugin, "its library has no find function");
  return table;
}

// Loads each library once, however many kinds it offers.
TandemPlugin entry_of(const PluginManifest& plugin) {
  struct Loaded {
    boost::dll::shared_library library;
    TandemPlugin entry{};
  };
  // Never destroyed: runtimes keep threads and pointers inside their libraries.
  static auto& libraries = *new std::map<std::filesystem::path, Loaded>;
  static std::mutex mutex;
  const std::lock_guard lock(mutex);
  Loaded& loaded = libraries[plugin.library];
  if (loaded.entry.find == nullptr) loaded.entry = load_library(plugin, loaded.library);
  return loaded.entry;
}

template <class Api, class... Member>
Api load(const Provider& provider, Member... required) {
  const auto& [plugin, offer] = provider;
  const void* table = entry_of(*plugin).find(offer->kind.c_str(), offer->name.c_str());
  if (table == nullptr) {
    throw unusable(*plugin, fmt::format("lists the {} \"{}\", which its library lacks", offer->kind,
                                        offer->name));
  }
  const Api api = sdk::upgrade(static_cast<const Api*>(table));
  if (((api.*required == nullptr) || ...)) {
    throw unusable(
        *plugin, fmt::format("the {} \"{}\" lacks a required function", offer->kind, offer->name));
  }
  return api;
}

void load_all_offers(const PluginManifest& plugin) {
  for (const Offer& offer : plugin.offers) {
    const Provider provider{&plugin, &offer};
    if (offer.kind == "physics") load_physics(provider);
    if (offer.kind == "algorithm") load_algorithm(provider);
    if (is_term_kind(offer.kind)) load_term(provider);
    if (offer.kind == "scene" || offer.kind == "draft") load_writer(provider);
    if (offer.kind == "viewer") load_viewer(provider);
    if (offer.kind == "actor") load_actor(provider);
    if (offer.kind == "comm") load_comm(provider);
    if (offer.kind == "accelerator") {
      int32_t devices = 0;
      sdk::call(load_accelerator(provider).probe, &devices);
    }
  }
}

}  // namespace

TandemPhysicsApi load_physics(const Provider& provider) {
  using Api = TandemPhysicsApi;
  return load<Api>(provider, &Api::load_model, &Api::destroy_model, &Api::describe, &Api::nominal,
                   &Api::create_batch, &Api::destroy_batch, &Api::reset, &Api::step, &Api::save,
                   &Api::restore);
}

TandemAcceleratorApi load_accelerator(const Provider& provider) {
  using Api = TandemAcceleratorApi;
  return load<Api>(provider, &Api::probe, &Api::open, &Api::close, &Api::describe, &Api::allocate,
                   &Api::release, &Api::create_stream, &Api::destroy_stream, &Api::bind_thread,
                   &Api::copy, &Api::gather, &Api::create_event, &Api::destroy_event, &Api::record,
                   &Api::wait, &Api::synchronize);
}

TandemAlgorithmApi load_algorithm(const Provider& provider) {
  using Api = TandemAlgorithmApi;
  return load<Api>(provider, &Api::create, &Api::destroy, &Api::plan, &Api::start, &Api::update,
                   &Api::snapshot, &Api::release, &Api::act, &Api::save, &Api::load,
                   &Api::export_onnx);
}

TandemTermApi load_term(const Provider& provider) {
  using Api = TandemTermApi;
  return load<Api>(provider, &Api::create, &Api::destroy, &Api::describe);
}

TandemWriterApi load_writer(const Provider& provider) {
  return load<TandemWriterApi>(provider, &TandemWriterApi::write);
}

TandemViewerApi load_viewer(const Provider& provider) {
  using Api = TandemViewerApi;
  return load<Api>(provider, &Api::open, &Api::close, &Api::show, &Api::finish);
}

TandemActorApi load_actor(const Provider& provider) {
  using Api = TandemActorApi;
  return load<Api>(provider, &Api::open, &Api::close, &Api::act);
}

TandemCommApi load_comm(const Provider& provider) {
  using Api = TandemCommApi;
  return load<Api>(provider, &Api::join, &Api::leave, &Api::abort, &Api::describe, &Api::split,
                   &Api::sum, &Api::broadcast, &Api::send, &Api::receive);
}

Outcome try_in_child(const PluginManifest& plugin) {
  if (!plugin.problem.empty()) return {TANDEM_BAD_INPUT, plugin.problem};
  Outcome outcome = run_in_child(
      [&] {
        load_all_offers(plugin);
        return "";
      },
      kChildSeconds);
  if (outcome.crashed) {
    outcome.message = fmt::format("{}: its library failed while loading: {}", plugin.path.string(),
                                  outcome.message);
  }
  return outcome;
}

}  // namespace tandem
