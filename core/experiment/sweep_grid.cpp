#include "experiment/sweep_grid.hpp"

#include <numeric>
#include <set>

#include "experiment/checkpoint.hpp"
#include "host/error.hpp"

namespace tandem {
namespace {

constexpr size_t kMostSweepRuns = 10'000;

std::pair<std::string, Json> parse_axis(const std::string& text) {
  const size_t equals = text.find('=');
  const std::string origin = fmt::format("--vary {:.80}", text);
  const bool is_list = equals != std::string::npos &&
                       text.find('[') == text.find_first_not_of(' ', equals + 1) &&
                       text.find('[') != std::string::npos;
  const Json values = is_list ? parse_json(text.substr(equals + 1), origin) : Json();
  if (values.empty()) {
    throw bad_input("{}: write FIELD=JSON_LIST, such as 'algorithm.gamma=[0.95,0.99]'", origin);
  }
  if (std::set<Json>(values.begin(), values.end()).size() < values.size()) {
    throw bad_input("{}: a value is repeated; for several runs of each, use --seeds", origin);
  }
  Request().set("--vary", text.substr(0, equals), "0");
  return {text.substr(0, equals), values};
}

// As in "algorithm.gamma=0.95,seed=1". If that loses anything, a checksum keeps it distinct.
std::string folder_name(const Json& settings) {
  std::string whole;
  for (const auto& [field, value] : settings.items()) {
    const bool is_word = value.is_string() && !Json::accept(value.get<std::string>());
    whole += fmt::format("{}{}={}", whole.empty() ? "" : ",", field,
                         is_word ? value.get<std::string>() : one_line(value));
  }
  std::string name = whole.substr(0, 160);
  const auto is_special = [](unsigned char letter) {
    return std::isalnum(letter) == 0 &&
           std::string_view("._-=,").find(static_cast<char>(letter)) == std::string_view::npos;
  };
  std::replace_if(name.begin(), name.end(), is_special, '_');
  return name == whole ? name : fmt::format("{}-{:08x}", name, crc32(whole));
}

}  // namespace

std::vector<SweepRun> sweep_grid(const Request& base, const std::vector<std::string>& varied,
                                 int seeds) {
  Json axes = Json::object();
  for (const std::string& text : varied) {
    const auto [field, values] = parse_axis(text);
    if (!axes.emplace(field, Json(values)).second)
      throw bad_input("--vary {}: give it once, with all of its values", field);
  }
  if (axes.contains("seed") && seeds > 0) throw bad_input("give --seeds or --vary seed, not both");
  if (!axes.contains("seed")) {
    Config chosen(user_layers(base));
    std::vector<int64_t> all(std::max(seeds, 1));
    std::iota(all.begin(), all.end(), chosen.root().long_integer("seed", 1, sdk::kNotNegative));
    axes["seed"] = all;
  }

  std::vector<SweepRun> runs{{"", Json::object()}};
  for (const auto& [field, values] : axes.items()) {
    if (runs.size() * values.size() > kMostSweepRuns) {
      throw bad_input("--vary and --seeds make more than {} runs; give fewer values",
                      kMostSweepRuns);
    }
    for (const SweepRun& partial : std::exchange(runs, {})) {
      for (const Json& value : values) runs.emplace_back(partial).settings[field] = value;
    }
  }
  for (SweepRun& run : runs) run.name = folder_name(run.settings);
  return runs;
}

}  // namespace tandem
