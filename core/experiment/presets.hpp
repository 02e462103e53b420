// A task file's presets: parts of a run manifest that apply to some algorithms.
#pragma once

#include "host/catalog.hpp"
#include "host/config.hpp"

namespace tandem {

// The layers of a task's `files`, weakest first. After each come those parts of its preset `name`
// that apply to `algorithm`.
std::vector<Layer> with_preset(const Catalog& catalog, const std::vector<Layer>& files,
                               const std::string& name, const std::string& algorithm);
// The names of the presets that the files have, and of those that every task has.
sdk::Texts preset_names(const std::vector<Layer>& files);

// Makes paths of the form plugin://NAME/FILE resolve.
void add_plugin_folders(const Catalog& catalog, Config& config);

}  // namespace tandem
