// The host's whole loop, with the C99 learner and device.
#include "experiment/evaluation.hpp"
#include "support/runs.hpp"

namespace tandem {
namespace {

TEST_F(Runs, AStoppedRunResumesToTheSameEnd) {
  train("whole", request({"threads=1"}));
  train("half", request({"iterations=2"}));
  const auto stop_after_two = [&](const Json& line) { stop = line.at("iteration") == 2; };
  EXPECT_EQ(Training(request({"threads=2"}), path("cut"), controls).run(stop_after_two),
            Ending::kStopped);
  EXPECT_EQ(policy("cut"), policy("half"));
  EXPECT_NE(policy("cut"), policy("whole"));

  stop = false;
  resume("cut");
  EXPECT_EQ(policy("cut"), policy("whole"));
  EXPECT_EQ(logged("cut", "reward"), logged("whole", "reward"));
}

TEST_F(Runs, ResumingFromAnEarlierCheckpointRepeatsNoLine) {
  train("run", request());
  const std::string expected = policy("run");
  std::ofstream(path("run/metrics.jsonl"), std::ios::app) << "{\"iteration\": 5, \"env_";
  resume("run/checkpoints/000000002.ckpt");
  EXPECT_EQ(policy("run"), expected);
  EXPECT_THAT(logged("run", "iteration"), testing::ElementsAre(1, 2, 3, 4));
  EXPECT_TRUE(fs::exists(path("run/checkpoints/000000004.ckpt.superseded")));
}

TEST_F(Runs, TheManifestRepeatsTheRun) {
  train("first", request({"seed=9", "task.rewards.pose=null", "task.events.mass.add=[0, 1]"}));
  train("again", {path("first/manifest.json")});
  EXPECT_EQ(policy("again"), policy("first"));
  EXPECT_EQ(read_file(path("again/manifest.json")), read_file(path("first/manifest.json")));
}

TEST_F(Runs, InitFromStartsAtTheOtherRunsWeights) {
  train("source", request());
  train("copy", request({"iterations=0", "envs=3", "init_from=" + path("source").string()}));
  EXPECT_EQ(policy("copy"), policy("source"));
}

TEST_F(Runs, EvaluationCountsEpisodesUnderChangedSettings) {
  train("run", request());
  const StoredPolicy stored(
      path("run"),
      request_with({"accelerator.plugin=staged", "task.terminations.low_base.height=1"}).flags, "");
  const Json result = evaluate(stored, 3, stop);
  EXPECT_EQ(result.at("terminated"), 3 * 10);
  EXPECT_EQ(result.at("episode_seconds"), 0.02);
}

TEST_F(Runs, WhatCannotFitIsRefusedBeforeAFolderIsMade) {
  EXPECT_THAT(refusal([&] { train("host", request({"envs=1e9"})); }), HasSubstr("is available"));
  EXPECT_THAT(refusal([&] { train("device", request({"algorithm.steps=1e4"})); }),
              HasSubstr("on staged"));
  EXPECT_TRUE(fs::is_empty(folder.path()));
}

TEST_F(Runs, MostlyDivergingEndsTheRunWithItsCheckpointWhole) {
  try {
    train("run", request({"task.events.reset_base.linear_velocity=1e12"}));
    FAIL();
  } catch (const sdk::Error& error) {
    EXPECT_THAT(error.what(), AllOf(HasSubstr("96 of 96 steps diverged"), HasSubstr("--resume")));
  }
  EXPECT_EQ(RunFolder::open(path("run")).read_checkpoint("").progress.iteration, 0);
}

}  // namespace
}  // namespace tandem
