// The simulated GPU as an accelerator plugin. machine.hpp describes it.
#include "backend.hpp"

#include <fstream>

#include "machine.hpp"
#include "team.hpp"

namespace tandem::test {
namespace {

void log_line(const char* line) {
  std::ofstream(env_variable("LOG"), std::ios::app) << line << '\n';
}

class Graph : public TandemGraph {
 public:
  static std::unique_ptr<TandemGraph> capture(const std::function<void()>& body) {
    TORCH_CHECK(current_stream() != 0, "the default stream cannot be captured");
    auto graph = std::make_unique<Graph>();
    {
      const std::shared_ptr<void> end_capture(nullptr, [](void*) { recording() = nullptr; });
      recording() = &graph->recorded_;
      body();
    }
    log_line("capture");
    if (env_variable("FAULT") == "eager_capture") graph->replay();
    return graph;
  }

  void replay() override {
    log_line("replay");
    if (env_variable("FAULT") == "no_replay") return;
    for (const Work& work : recorded_.work) submit(work);
    for (const Work& work : recorded_.poison_scratch) submit(work);
  }

 private:
  Recording recorded_;
};

}  // namespace
}  // namespace tandem::test

const tandem::accel::Backend& tandem::accel::backend() {
  static const bool has_one_thread = !test::env_variable("ONE_THREAD").empty();
  static const Backend simulated{.type = test::kSimulated,
                                 .dlpack_type = kDLExtDev,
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
