// The runs of a sweep: every combination of the varied settings, with each seed.
#pragma once

#include "experiment/run_config.hpp"

namespace tandem {

struct SweepRun {
  std::string name;  // of its folder; it depends on its settings alone
  Json settings;     // by dotted field
};

// Each of `varied` is FIELD=JSON_LIST. The `seeds` count up from that of `base`; 0 is one run.
std::vector<SweepRun> sweep_grid(const Request& base, const std::vector<std::string>& varied,
                                 int seeds);

}  // namespace tandem
