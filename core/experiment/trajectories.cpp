#include "experiment/trajectories.hpp"

#include <numeric>

#include "env/base_motion.hpp"
#include "host/machine.hpp"

namespace tandem {
namespace {

// One array, and how to get an environment's values of it.
struct Recorded {
  std::string name;
  std::vector<int64_t> shape;  // of one environment's values
  std::function<double(const VectorEnv&, int env, int index)> value;
  bool is_outcome = false;  // read after the step

  int width() const {
    return static_cast<int>(std::reduce(shape.begin(), shape.end(), int64_t{1}, std::multiplies()));
  }
};

// A body of the robot that can collide, with its geoms' first columns in the physics arrays.
struct ContactBody {
  std::string name;
  std::vector<size_t> contacts{}, frames{};
};

std::vector<ContactBody> watch_contacts(const Task& task, BatchLayout& layout) {
  const TandemModelInfo& model = task.model.info();
  std::map<int, ContactBody> bodies;
  for (int geom = 0; task.model.can(TANDEM_PHYSICS_CONTACTS) && geom < model.geoms.count; ++geom) {
    const int body = model.geom_body[geom];
    int ancestor = body;
    while (ancestor != 0 && ancestor != task.robot.view().root_body)
      ancestor = model.body_parent[ancestor];
    if (ancestor == 0 || (model.frame_pose != nullptr && !sdk::can_collide(model, geom))) continue;
    ContactBody& own = bodies.emplace(body, ContactBody{model.bodies.names[body]}).first->second;
    own.contacts.push_back(layout.contacts.size() * TANDEM_CONTACT_WIDTH);
    own.frames.push_back(layout.frames.size() * TANDEM_FRAME_WIDTH);
    layout.contacts.push_back({geom, -1});
    layout.frames.push_back({TANDEM_OBJECT_GEOM, geom});
  }
  std::vector<ContactBody> listed;
  listed.reserve(bodies.size());
  for (auto& [index, body] : bodies) listed.push_back(std::move(body));
  return listed;
}

std::vector<Recorded> physics_arrays(const Task& task, const std::vector<ContactBody>& bodies) {
  using Arrays = TandemPhysicsArrays;
  const TandemRobot& robot = task.robot.view();
  const auto columns = [](TandemRows Arrays::*member, const int32_t* chosen = nullptr) {
    return [=](const VectorEnv& envs, int env, int i) {
      return row(envs.physics().*member, env)[chosen != nullptr ? chosen[i] : i];
    };
  };
  const auto force = [&](const VectorEnv& envs, int env, int i) {
    double sum = 0;
    for (const size_t column : bodies[i / 3].contacts)
      sum += row(envs.physics().contacts, env)[column + TANDEM_CONTACT_FORCE + i % 3];
    return sum;
  };
  const auto height = [&](const VectorEnv& envs, int env, int i) {
    double lowest = HUGE_VAL;
    for (const size_t column : bodies[i].frames)
      lowest = std::min(lowest, row(envs.physics().frames, env)[column + 2]);
    return lowest;
  };
  std::vector<Recorded> arrays{
      {"qpos", {task.model.info().nq}, columns(&Arrays::qpos)},
      {"qvel", {task.model.info().nv}, columns(&Arrays::qvel)},
      {"joint_pos", {robot.joint_count}, columns(&Arrays::qpos, robot.qpos)},
      {"joint_vel", {robot.joint_count}, columns(&Arrays::qvel, robot.qvel)},
      {"torque", {robot.joint_count}, columns(&Arrays::forces, robot.actuators)},
      {"contact_force", {std::ssize(bodies), 3}, force},
      {"contact_height", {std::ssize(bodies)}, height}};
  if (robot.base_qpos < 0) return arrays;
  arrays.push_back(
      {"base_velocity", {3}, [&robot](const VectorEnv& envs, int env, int i) {
         const Arrays& physics = envs.physics();
         return BaseMotion(robot, row(physics.qpos, env), row(physics.qvel, env)).velocity[i];
       }});
  return arrays;
}

void add_task_arrays(const Task& task, std::vector<Recorded>& arrays) {
  using Envs = const VectorEnv&;
  arrays.push_back(
      {"episode_step", {}, [](Envs envs, int env, int) { return envs.episode_steps()[env]; }});
  arrays.push_back({"obs", {task.actor().width}, [](Envs envs, int env, int i) {
                      return envs.observations()[env][i];
                    }});
  for (const Term& term : task.commands.terms) {
    arrays.push_back(
        {"commands/" + task.full_label(term),
         {term.info.width},
         [&term](Envs envs, int env, int i) { return envs.commands()[env][term.column + i]; }});
  }
  for (const Term& term : task.rewards.terms) {
    const auto value = [&](Envs envs, int env, int) {
      return task.control_dt * envs.rewards().terms(env)[term.column];
    };
    arrays.push_back({"rewards/" + task.full_label(term), {}, value, true});
  }
  for (const Term& term : task.scores.terms) {
    const auto value = [&](Envs envs, int env, int) {
      return envs.rewards().scores(env)[term.column];
    };
    arrays.push_back({"scores/" + task.full_label(term), {}, value, true});
  }
}

}  // namespace

Trajectories record_trajectories(const TrainedPolicy& policy, int envs, int steps,
                                 const StopFlag& stop,
                                 const std::function<void(VectorEnv&, int)>& before_step) {
  const Task& task = policy.task();
  BatchLayout layout = task.layout;
  const std::vector<ContactBody> bodies = watch_contacts(task, layout);
  std::vector<Recorded> recorded = physics_arrays(task, bodies);
  add_task_arrays(task, recorded);
  Table<float> action(envs, task.action_width());
  std::vector<float> reward(envs);
  std::vector<uint8_t> ends(envs);
  recorded.push_back(
      {"action", {action.width()}, [&](auto&, int env, int i) { return action[env][i]; }, true});
  recorded.push_back({"reward", {}, [&](auto&, int env, int) { return reward[env]; }, true});
  recorded.push_back({"end", {}, [&](auto&, int env, int) { return ends[env]; }, true});

  double floats = 0;
  for (const Recorded& one : recorded) floats += one.width();
  require_memory(2 * sizeof(float) * floats * envs * steps, "lower --envs");
  Trajectories result{{}, {{"joints", task.robot.joint_names}, {"contact_bodies", {}}}};
  for (const ContactBody& body : bodies) result.names["contact_bodies"].push_back(body.name);
  for (const Recorded& one : recorded) {
    Trajectories::Array& array = result.arrays[one.name] = {{steps, envs}, {}};
    array.shape.insert(array.shape.end(), one.shape.begin(), one.shape.end());
    array.values.reserve(size_t{1} * steps * envs * one.width());
  }

  EnvOptions options = policy.settings().evaluation_options(envs);
  options.layout = &layout;
  VectorEnv environments(task, options);
  const auto append = [&](bool outcomes) {
    for (const Recorded& one : recorded) {
      if (one.is_outcome != outcomes) continue;
      std::vector<float>& values = result.arrays[one.name].values;
      for (int env = 0, width = one.width(); env < envs; ++env) {
        for (int i = 0; i < width; ++i)
          values.push_back(static_cast<float>(one.value(environments, env, i)));
      }
    }
  };
  if (before_step) before_step(environments, 0);
  environments.start(stop);
  const ActionCallback act = policy.actor_for(environments);
  for (int step = 0; step < steps; ++step) {
    append(false);
    if (before_step) before_step(environments, step);
    environments.rollout(1, act, {{}, action[0], reward.data(), ends.data()}, stop);
    append(true);
  }
  return result;
}

}  // namespace tandem
