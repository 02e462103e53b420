// Learners on two ranks, through the host's peers and comm_mpi. tests/cli/test_clusters.py starts
// this under mpirun.
#include "cluster/cluster.hpp"
#include "pipeline/peers.hpp"
#include "support/test_learner.hpp"

namespace tandem::algos {
namespace {

// After one step, Adam's first moment is a tenth of the gradient, so the states compare gradients.
void expect_halves_to_equal_the_whole(const Group& all, const tandem::Peers& peers,
                                      TestLearner::Make make, const Json& settings) {
  const TestLearner alone(make, settings);
  const Batch whole = alone.collect(16, settings.at("steps"));
  const Batch half = whole.envs(8 * all.rank(), 8);
  alone.update(whole);
  const TestLearner together(make, settings, "default", peers.table());
  together.update(half);
  const TestLearner apart(make, settings);
  apart.update(half);

  TestLearner::State state = together.state();
  const std::string bits = Json(state).dump();
  EXPECT_EQ(all.broadcast(bits), bits);
  for (const auto& [name, expected] : alone.state()) {
    EXPECT_THAT(state[name], near(expected)) << name;
  }
  const char* gradient = "actor/adam/first_moment";
  EXPECT_THAT(apart.state().at(gradient), testing::Not(near(state.at(gradient))));
}

TEST(Ranks, AverageToTheGradientOfTheJoinedBatch) {
  const StopFlag never = false;
  Cluster cluster(never);
  ASSERT_EQ(cluster.all().ranks(), 2);
  const Catalog catalog;
  Config config({"", "", {{"plugin", "cpu"}}});
  const Device device(catalog, config.root());
  const tandem::Peers peers(cluster.all(), device, true);

  for (const int epochs : {1, 3}) {
    const Json settings{{"steps", 4},          {"epochs", epochs},  {"minibatches", 1},
                        {"actor_hidden", {8}}, {"kl_target", 0.01}, {"max_gradient_norm", 1e6}};
    expect_halves_to_equal_the_whole(cluster.all(), peers, make_ppo, settings);
    expect_halves_to_equal_the_whole(cluster.all(), peers, make_appo, settings);
  }
  // The one off-policy algorithm whose step can do without noise, which differs between ranks.
  expect_halves_to_equal_the_whole(cluster.all(), peers, make_fasttd3,
                                   {{"steps", 1},
                                    {"batch_rows", 16},
                                    {"smoothing", 0},
                                    {"actor_hidden", {8}},
                                    {"critic_hidden", {8}},
                                    {"normalize_reward", false}});
  cluster.leave();
}

}  // namespace
}  // namespace tandem::algos
