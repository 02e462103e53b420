// The simulated GPU as an accelerator plugin. machine.hpp describes it.
#include "backend.hpp"

#include <fstream>

#include "machine.hpp"
#include "team.hpp"

namespace tandem::test {
namespace {

void note(const char* line) { std::ofstream(variable("LOG"), std::ios::app) << line << '\n'; }

class Graph : public TandemGraph {
 public:
  static std::unique_ptr<TandemGraph> capture(const std::function<void()>& body) {
    TORCH_CHECK(current_stream() != 0, "the default stream cannot be captured");
    auto graph = std::make_unique<Graph>();
    {
      const std::shared_ptr<void> ends(nullptr, [](void*) { recording() = nullptr; });
      recording() = &graph->recorded_;
      body();
    }
    note("capture");
    if (variable("FAULT") == "eager_capture") graph->replay();
    return graph;
  }

  void replay() override {
    note("replay");
    if (variable("FAULT") == "no_replay") return;
    for (const Work& work : recorded_.work) submit(work);
    for (const Work& work : recorded_.spoil_scratch) submit(work);
  }

 private:
  Recording recorded_;
};

}  // namespace
}  // namespace tandem::test

const tandem::accel::Backend& tandem::accel::backend() {
  static const bool has_one_thread = !test::variable("ONE_THREAD").empty();
  static const Backend simulated{.type = test::kSimulated,
                                 .label = kDLExtDev,
                                 .has_streams = !has_one_thread,
                                 .needs_one_thread = has_one_thread,
                                 .count = [] { return 1; },
                                 .inspect =
                                     [](c10::Device) {
                                       return Hardware{.name = "the simulated GPU",
                                                       .free_bytes = uint64_t{4} << 30,
                                                       .has_tf32 = true};
                                     },
                                 .allow_tf32 = test::allow_tf32,
                                 .capture = has_one_thread ? nullptr : test::Graph::capture,
                                 .make_team_key = test::Team::make_key,
                                 .join_team = test::Team::join};
  return simulated;
}
