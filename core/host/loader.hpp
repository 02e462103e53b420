// Loading plugin libraries, and checking the tables that they offer.
#pragma once

#include <memory>

#include "host/catalog.hpp"
#include "host/child.hpp"
#include "tandem/abi/actor.h"
#include "tandem/abi/algorithm.h"
#include "tandem/abi/comm.h"
#include "tandem/abi/terms.h"
#include "tandem/abi/viewer.h"
#include "tandem/abi/writer.h"

namespace tandem {

// Each returns a table of the host's own size in which every required function is present.
// A library is loaded once and never unloaded.
TandemPhysicsApi load_physics(const Provider& provider);
TandemAcceleratorApi load_accelerator(const Provider& provider);
TandemAlgorithmApi load_algorithm(const Provider& provider);
TandemTermApi load_term(const Provider& provider);
TandemWriterApi load_writer(const Provider& provider);
TandemViewerApi load_viewer(const Provider& provider);
TandemActorApi load_actor(const Provider& provider);
TandemCommApi load_comm(const Provider& provider);

// Loads everything that the plugin provides and probes its devices, in a child process. The status
// is TANDEM_UNSUPPORTED if the plugin is valid but lacks something here, such as a device.
Outcome try_in_child(const PluginManifest& plugin);

// Owns an object of a plugin's.
template <class Object>
using Handle = std::unique_ptr<Object, void (*)(Object*)>;

// Calls an ABI function whose last result is a new object.
template <class Object, class Create, class... Args>
Handle<Object> create(void (*destroy)(Object*), Create function, Args... args) {
  Object* object = nullptr;
  sdk::call(function, args..., &object);
  return {object, destroy};
}

}  // namespace tandem
