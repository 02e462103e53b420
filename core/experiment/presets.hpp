// A task file's presets: parts of a run manifest that apply to some algorithms.
#pragma once

#include "host/catalog.hpp"
#include "host/config.hpp"

namespace tandem {

// Appends the layers of the file's preset `name` that apply to `algorithm`, weakest first.
void append_preset(const Catalog& catalog, const Layer& task_file, const std::string& name,
                   const std::string& algorithm, std::vector<Layer>& layers);

// Makes paths of the form plugin://NAME/FILE resolve.
void add_plugin_folders(const Catalog& catalog, Config& config);

}  // namespace tandem
