#include "env/term_options.hpp"

#include "host/config.hpp"
#include "host/error.hpp"

namespace tandem {
namespace {

constexpr int kMaxHistory = 1000;

void read_delay(const Section& entry, double control_dt, Term& term) {
  if (entry.was_read("delay_seconds")) return;
  const auto [low, high] =
      entry.interval("delay_seconds", sdk::Numbers{0, 0}, {0, kMaxDelaySteps * control_dt});
  term.delay_steps = {low / control_dt, high / control_dt};
}

// One number c stands for [-c, c], and an empty list for no limit.
void read_clip(const Section& entry, Term& term) {
  if (entry.was_read("clip")) return;
  sdk::Numbers ends = entry.numbers("clip", sdk::Numbers{});
  if (ends.empty()) return;
  if (ends.size() == 1) ends = {-ends[0], ends[0]};
  if (ends.size() != 2 || ends[0] >= ends[1]) {
    entry.reject("clip", "write one positive limit, or [low, high] with low below high");
  }
  term.clip = {ends[0], ends[1]};
  term.published["clip_range"] = Json(ends).dump();
}

// One number, a list, or for a term of joints, an object of patterns.
sdk::Numbers read_per_value(const Section& entry, const char* key, double fallback,
                            sdk::Bounds bounds, const Term& term) {
  const size_t width = term.info.width;
  const Json* given = entry.given(key);
  sdk::Numbers values(width, fallback);
  if (given == nullptr || !given->is_structured()) {
    values.assign(width, entry.number(key, fallback, bounds));
    return values;
  }
  if (term.joints != nullptr && term.joints->joint_names.size() == width) {
    return entry.numbers_for(key, term.joints->joint_names, values, bounds);
  }
  return entry.numbers(key, values, width, bounds);
}

// A list of signs, or an object with "source" and "sign": value i becomes sign[i] *
// value[source[i]].
void read_mirror(const Section& entry, Term& term) {
  if (entry.was_read("mirror")) return;
  const int width = term.info.width;
  const Json* given = entry.given("mirror");
  if (given == nullptr || *given == Json::array()) {
    entry.numbers("mirror", sdk::Numbers{});
    return;
  }
  sdk::Mirror mirror = sdk::Mirror::in_place(std::vector<float>(width));
  sdk::Numbers signs;
  if (given->is_object()) {
    const Section parts = entry.section("mirror");
    mirror.source = parts.integers("source", sdk::kRequired, {0, width - 1.0});
    signs = parts.numbers("sign", sdk::Numbers(width, 1), width);
    parts.finish();
  } else {
    signs = entry.numbers("mirror", sdk::kRequired, width);
  }
  mirror.sign.assign(signs.begin(), signs.end());
  for (int i = 0; i < width; ++i) {
    if (std::ssize(mirror.source) != width || std::abs(signs[i]) != 1 ||
        mirror.source[mirror.source[i]] != i || signs[mirror.source[i]] != signs[i]) {
      entry.reject("mirror", fmt::format("give {} signs of 1 or -1, and sources that exchange "
                                         "values of equal sign in pairs",
                                         width));
    }
  }
  term.mirror = mirror;
}

// Whether the scales and the clip treat a value and its image alike.
bool keeps_symmetry(const Term& term) {
  const sdk::Mirror& mirror = term.mirror;
  for (size_t i = 0; i < mirror.source.size(); ++i) {
    if (!term.scale.empty() && term.scale[i] != term.scale[mirror.source[i]]) return false;
    if (term.clip && mirror.sign[i] < 0 && term.clip->low != -term.clip->high) return false;
  }
  return true;
}

}  // namespace

void read_term_options(const Section& entry, const std::string& list, double control_dt,
                       Term& term) {
  term.mirror = sdk::Mirror::part_of(term.info.mirror, 0, term.info.width);
  if (list == "rewards") term.weight = entry.number("weight", sdk::kRequired);
  if (list == "scores") term.at_end = entry.flag("at_end", false);
  if (list == "terminations") {
    term.is_time_limit = entry.flag("time_limit", false);
    term.in_training = entry.flag("in_training", true);
  }
  if (list == "observations") {
    term.scale = read_per_value(entry, "scale", 1, {}, term);
    term.noise = read_per_value(entry, "noise", 0, sdk::kNotNegative, term);
    term.history = entry.integer("history", 1, {1, kMaxHistory});
  }
  if (list == "observations" || list == "actions") {
    read_clip(entry, term);
    read_delay(entry, control_dt, term);
  }
  if (list == "actions") {
    term.delays_in_substeps = entry.flag("delay_in_substeps", false) && term.delay_steps.high > 0;
  }
  if (!keeps_symmetry(term)) term.mirror = {};
  if (list == "observations" || list == "commands") read_mirror(entry, term);
}

Json common_settings(const std::string& list) {
  Config config({"", "", {{"weight", 0}}});
  const Section entry = config.root();
  Term term;
  read_term_options(entry, list, 1, term);
  return entry.defaults();
}

}  // namespace tandem
