// Overlapped runs as a whole, with the C99 learner, whose one weight shows any difference.
#include <set>

#include "support/runs.hpp"

namespace tandem {
namespace {

using testing::ElementsAre;

class Overlapped : public Runs, public testing::WithParamInterface<int> {
 protected:
  // One collector thread, since ThreadSanitizer cannot see oneTBB's synchronisation.
  static Request with(sdk::Texts settings = {}) {
    settings.insert(settings.begin(),
                    {std::string("task=") + TEST_DATA + "/arm.json", "accelerator.plugin=delayed",
                     "envs=4", "iterations=6", "pipeline.collector_threads=1", "algorithm.steps=2",
                     "algorithm.cycles=3", "algorithm.schedule=" + std::to_string(GetParam())});
    return request(settings);
  }
  std::string failure_of(const std::string& name, const Request& request) {
    try {
      train(name, request);
    } catch (const sdk::Error& error) {
      return error.what();
    }
    return "nothing failed";
  }
};

INSTANTIATE_TEST_SUITE_P(Schedules, Overlapped,
                         testing::Values(TANDEM_SCHEDULE_ASYNC_ON_POLICY,
                                         TANDEM_SCHEDULE_OFF_POLICY),
                         [](const auto& info) { return info.index == 0 ? "Staged" : "Drawn"; });

TEST_P(Overlapped, NoDelayOrPlaceOfReplayChangesTheResultOrTheRatio) {
  train("turns", with({"pipeline.overlap=false"}));
  const bool warms_up = GetParam() == TANDEM_SCHEDULE_OFF_POLICY;
  EXPECT_EQ(logged("turns", "updates"),
            warms_up ? std::vector<double>({2, 6, 6, 6, 6, 6}) : std::vector<double>(6, 3));
  int count = 0;
  for (const char* place : {"pipeline.replay=host", "pipeline.replay=device"}) {
    for (const char* delay :
         {"accelerator.copy_ms=0.2", "accelerator.work_ms=3", "accelerator.one_thread=true"}) {
      const std::string name = std::to_string(++count);
      train(name, with({place, delay}));
      EXPECT_EQ(policy(name), policy("turns")) << place << ", " << delay;
      EXPECT_EQ(logged(name, "updates"), logged("turns", "updates"));
      EXPECT_EQ(logged(name, "reward"), logged("turns", "reward"));
    }
  }
}

TEST_P(Overlapped, ARunStoppedMidIterationResumesToTheSameEndAtAnyLag) {
  std::set<std::string> policies;
  for (const int lag : {0, 1, 4}) {
    const std::string name = "lag" + std::to_string(lag);
    const Request request = with({"pipeline.lag=" + std::to_string(lag), "accelerator.work_ms=2",
                                  "checkpoint.every_seconds=1000"});
    train(name, request);
    EXPECT_EQ(logged(name, "policy_lag").back(), lag);
    policies.insert(policy(name));

    {
      std::jthread stopper;
      Training cut(request, path(name + "cut"), controls);
      const auto stop_soon = [&](const Json& line) {
        if (line.at("iteration") != 1 + lag / 2) return;
        stopper = std::jthread([&] {
          std::this_thread::sleep_for(std::chrono::milliseconds(3));
          stop = true;
        });
      };
      cut.run(stop_soon);
    }
    stop = false;
    resume(name + "cut");
    EXPECT_EQ(policy(name + "cut"), policy(name));
    EXPECT_EQ(logged(name + "cut", "reward"), logged(name, "reward"));
  }
  EXPECT_EQ(policies.size(), 3);
}

TEST_P(Overlapped, EveryKeptCheckpointHasItsReplayAndNoMoreIsKept) {
  train("run", with({"iterations=12"}));
  const std::string expected = policy("run");
  EXPECT_LE(std::distance(fs::directory_iterator(path("run/replay")), {}), 4);
  resume("run/checkpoints/000000010.ckpt");
  EXPECT_EQ(policy("run"), expected);
}

TEST_P(Overlapped, ASecondSignalSkipsReplayAndTheRunStillResumes) {
  train("whole", with());
  const auto stop_twice = [&](const Json& line) { skip_replay = stop = line.at("iteration") == 3; };
  Training(with(), path("cut"), controls).run(stop_twice);
  skip_replay = stop = false;
  fs::copy(path("cut"), path("named"), fs::copy_options::recursive);
  resume("cut");
  EXPECT_THAT(logged("cut", "iteration"), ElementsAre(1, 2, 3, 4, 5, 6));
  EXPECT_EQ(policy("cut"), policy("whole"));
  resume("named/checkpoints/000000003.ckpt");
  EXPECT_NE(policy("named"), policy("whole"));
}

TEST_P(Overlapped, IfEitherSideFailsBothEndAndTheCheckpointStands) {
  train("whole", with());
  for (const auto& [setting, cause] :
       {std::pair{"algorithm.failing_update=8", "the learner gave up"},
        {"accelerator.copies_until_failure=90", "fell off the bus"}}) {
    EXPECT_THAT(failure_of(cause, with({setting})), AllOf(HasSubstr(cause), HasSubstr("--resume")));
    const int64_t saved = RunFolder::open(path(cause)).read_checkpoint("").progress.iteration;
    EXPECT_GT(saved, 0);
    resume(cause, {"algorithm.failing_update=0", "accelerator.copies_until_failure=0"});
    EXPECT_EQ(policy(cause), policy("whole"));
  }
}

TEST_P(Overlapped, ReplayGoesToTheHostUnlessItFitsOnTheDevice) {
  const sdk::Texts large{"envs=1000", "algorithm.replay_steps=100", "accelerator.megabytes=1"};
  EXPECT_TRUE(Session(with()).feed_layout().replay.on_device);
  EXPECT_FALSE(Session(with(large)).feed_layout().replay.on_device);
  sdk::Texts forced = large;
  forced.emplace_back("pipeline.replay=device");
  EXPECT_THAT(refusal([&] { train("run", with(forced)); }), HasSubstr("pipeline.replay to host"));
}

}  // namespace
}  // namespace tandem
