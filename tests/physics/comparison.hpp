// The simd plugin beside the mujoco plugin, and beside itself with other neighbours.
#pragma once

#include <cmath>

#include "physics/simulation.hpp"

namespace tandem {

inline Json with_simd(int most_lanes = 16) {
  return {{"plugin", "simd"}, {"most_lanes", most_lanes}};
}

inline double percentile(sdk::Numbers numbers, size_t percent) {
  std::sort(numbers.begin(), numbers.end());
  return numbers.at(numbers.size() * percent / 100);
}

// Random velocities; a free base is also raised and given a random orientation.
inline void randomise_state(const Simulation& sim, int env, sdk::Random& random) {
  const TandemModelInfo& info = sim.model.info();
  for (int i = 0; i < info.nv; ++i) row(sim.arrays.qvel, env)[i] = random.normal();
  if (info.joint_type[0] != TANDEM_JOINT_FREE) return;
  double* qpos = row(sim.arrays.qpos, env);
  qpos[2] += 0.2;
  for (int i = 3; i < 7; ++i) qpos[i] = random.normal();
  mju_normalize4(qpos + 3);
}

inline void draw_inputs(const Simulation& sim, int env, sdk::Random& random) {
  const double ctrl_noise = random.uniform() < 0.3 ? 2 : 0.2;
  for (int i = 0; i < sim.arrays.ctrl.width; ++i) {
    row(sim.arrays.ctrl, env)[i] = sim.model.info().home_ctrl[i] + ctrl_noise * random.normal();
  }
  for (int i = 0; i < sim.arrays.wrenches.width; ++i) {
    row(sim.arrays.wrenches, env)[i] = random.normal();
  }
}

// Errors of single steps, from states along the simd engine's own trajectories.
struct Comparison {
  void add(const std::string& path, const Json& physics, const BatchLayout& layout, int envs,
           int rounds) {
    const Simulation sim(path, layout, envs, physics);
    const Simulation reference(path, layout, envs);
    const bool has_activations = PlainMujoco(path).m->na > 0;
    sdk::Random random(1);
    for (int env = 0; env < envs; ++env) {
      if (env % 2 == 0) randomise_state(sim, env, random);
      for (int i = 0; i < sim.arrays.parameters.width; ++i) {
        row(sim.arrays.parameters, env)[i] *= random.uniform(0.5, 1.5);
      }
    }
    sim.reset();
    for (int round = 0; round < rounds; ++round) {
      for (int env = 0; env < envs; ++env) draw_inputs(sim, env, random);
      sim.batch.step(sim.all, static_cast<int>(0.06 / sim.model.info().timestep));
      using Arrays = TandemPhysicsArrays;
      for (const auto table :
           {&Arrays::qpos, &Arrays::qvel, &Arrays::ctrl, &Arrays::wrenches, &Arrays::parameters}) {
        std::copy(row(sim.arrays.*table, 0), row(sim.arrays.*table, envs),
                  (reference.arrays.*table).data);
      }
      reference.reset();
      // The rows do not hold activations, so both engines must start them afresh.
      if (has_activations) sim.reset();
      reference.batch.step(sim.all, 1);
      sim.batch.step(sim.all, 1);
      for (int env = 0; env < envs; ++env) record_errors(sim.arrays, reference.arrays, env);
    }
  }

  void record_errors(const TandemPhysicsArrays& found, const TandemPhysicsArrays& expected,
                     int env) {
    ASSERT_EQ(found.diverged[env], 0);
    qvel.push_back(relative_error(values(found.qvel, env), values(expected.qvel, env)));
    frames.push_back(relative_error(values(found.frames, env), values(expected.frames, env)));
    forces.push_back(relative_error(values(found.forces, env), values(expected.forces, env)));
    const sdk::Numbers expected_contacts = values(expected.contacts, env);
    if (std::any_of(expected_contacts.begin(), expected_contacts.end(),
                    [](double value) { return value != 0; })) {
      contacts.push_back(relative_error(values(found.contacts, env), expected_contacts));
    }
  }

  void expect_close(double tail = 2e-3, int contacts_percentile = 90) const {
    EXPECT_GE(qvel.size(), 500);
    EXPECT_GE(contacts.size(), 100);
    EXPECT_LT(percentile(qvel, 50), 1e-4);
    EXPECT_LT(percentile(qvel, 99), tail);
    EXPECT_LT(percentile(frames, 99), tail);
    EXPECT_LT(percentile(forces, 99), 1e-4);
    EXPECT_LT(percentile(contacts, contacts_percentile), 0.02);
  }

  sdk::Numbers qvel, frames, forces, contacts;
};

inline BatchLayout first_geoms() { return {.pushed_bodies = {1}, .contacts = {{0, -1}, {1, -1}}}; }

inline sdk::Numbers outputs(const Simulation& sim, int env) {
  sdk::Numbers all;
  for (const TandemRows rows : {sim.arrays.qpos, sim.arrays.qvel, sim.arrays.forces,
                                sim.arrays.frames, sim.arrays.contacts}) {
    all.insert(all.end(), row(rows, env), row(rows, env + 1));
  }
  return all;
}

// Environment `env` of `envs` always gets the same start and inputs. Of the others, one gets a NaN,
// one overflows, and one is reset at every step.
inline sdk::Numbers run_with_neighbours(const std::string& path, const BatchLayout& layout,
                                        const Json& physics, int env, int envs) {
  const Simulation sim(path, layout, envs, physics);
  std::vector<sdk::Random> randoms;
  for (int i = 0; i < envs; ++i) {
    randomise_state(sim, i, randoms.emplace_back(i == env ? 0 : i + 1));
  }
  sim.reset();
  std::vector<uint8_t> mask(envs);
  for (int step = 0; step < 15; ++step) {
    for (int i = 0; i < envs; ++i) draw_inputs(sim, i, randoms[i]);
    if (envs > 1 && step == 5) {
      *row(sim.arrays.wrenches, env - 1) = NAN;
      *row(sim.arrays.wrenches, env + 1) = 1e35;
      mask[env + 2] = 1;
    }
    sim.batch.reset(sim.all, mask.data());
    sim.batch.step(sim.all, 10);
  }
  EXPECT_EQ(std::count(sim.arrays.diverged, sim.arrays.diverged + envs, 1), envs > 1 ? 2 : 0);
  return outputs(sim, env);
}

inline void expect_exact_resume(const std::string& path, const BatchLayout& layout) {
  const Simulation first(path, layout, 3, with_simd());
  Simulation resumed(path, layout, 3, with_simd());
  sdk::Random random(1);
  for (int env = 0; env < 3; ++env) {
    randomise_state(first, env, random);
    draw_inputs(first, env, random);
    for (int i = 0; i < first.arrays.parameters.width; ++i) {
      row(first.arrays.parameters, env)[i] *= random.uniform(0.5, 1.5);
    }
  }
  first.reset();
  first.batch.step(first.all, 200);
  Archive archive;
  first.batch.save(archive);
  resumed.batch.restore(archive);
  first.batch.step(first.all, 20);
  resumed.batch.step(first.all, 20);
  for (int env = 0; env < 3; ++env) {
    EXPECT_EQ(first.arrays.diverged[env], 0);
    EXPECT_EQ(outputs(resumed, env), outputs(first, env));
  }
}

}  // namespace tandem
