#include "experiment/view.hpp"

#include <span>

#include "env/base_motion.hpp"

namespace tandem {
namespace {

struct CameraImage {
  std::vector<uint8_t> pixels{};
  int rows = 0, columns = 0;
};

// The newest frame of the actor's first camera, from white for its least value to dark grey.
CameraImage camera_image(const Task& task, const float* observation) {
  for (const auto& [term, column] : task.actor().layout) {
    if (!term->published.contains("pixels") || term->info.shape[2] == 0) continue;
    CameraImage image{{}, term->info.shape[1], term->info.shape[2]};
    const float* end = observation + column + term->width();
    const std::span frame(end - ptrdiff_t{image.rows} * image.columns, end);
    const auto [least, most] = std::minmax_element(frame.begin(), frame.end());
    for (const float value : frame) {
      const float share = *most > *least ? (value - *least) / (*most - *least) : 0;
      image.pixels.push_back(static_cast<uint8_t>(255 - 225 * share));
    }
    return image;
  }
  return {};
}

// The commanded velocity in green and the actual one in blue, above the base. Each is the distance
// of half a second. The turn is drawn sideways from a point ahead, as the motion of that point.
std::vector<TandemArrow> velocity_arrows(const Task& task, const VectorEnv& envs, int env) {
  constexpr double kSeconds = 0.5, kShortest = 0.03;
  const TandemRobot& robot = task.robot.view();
  const Term* command = task.velocity_command();
  if (command == nullptr || robot.base_qpos < 0) return {};
  const BaseMotion base(robot, row(envs.physics().qpos, env), row(envs.physics().qvel, env));
  const double height = task.model.info().home_qpos[robot.base_qpos + 2];
  std::vector<TandemArrow> arrows;
  const auto add = [&](const auto* velocity, double up, std::array<double, 3> colour) {
    for (const auto [start, forward, left] :
         {std::array<double, 3>{0, kSeconds * velocity[0], kSeconds * velocity[1]},
          std::array<double, 3>{0.3, 0, 0.3 * velocity[2]}}) {
      if (std::hypot(forward, left) < kShortest) continue;
      TandemArrow& arrow = arrows.emplace_back();
      std::ranges::copy(base.point(start, 0, up), arrow.from);
      std::ranges::copy(base.point(start + forward, left, up), arrow.to);
      std::ranges::copy(colour, arrow.colour);
    }
  };
  add(envs.commands()[env] + command->column, 0.75 * height + 0.05, {0.1, 0.8, 0.2});
  add(base.velocity.data(), 0.75 * height, {0.15, 0.4, 1});
  return arrows;
}

bool can_push(const Task& task) {
  return task.robot.view().base_qvel >= 0 && task.model.can(TANDEM_PHYSICS_STEP_READS_QVEL);
}

Json describe_command(const Task& task, const Term& term) {
  Json command{{"label", task.full_label(term)}, {"column", term.column}};
  if (!term.published.contains("low") || term.inherited.contains("low")) return command;
  for (const char* end : {"low", "high"}) command[end] = Json::parse(term.published.at(end));
  for (int i = 0; i < term.info.width; ++i) {
    command["names"].push_back(&term == task.velocity_command() ? kVelocityAxes.at(i)
                                                                : std::to_string(i));
  }
  return command;
}

Json describe_layout(const Task& task, int count) {
  Json layout{{"root_body", task.robot.view().root_body}, {"can_push", can_push(task)}};
  layout["models"] = layout["commands"] = layout["rewards"] = Json::array();
  for (const ModelBlock& block : task.variants.model_blocks(count)) {
    for (int i = 0; i < block.range.count; ++i) layout["models"].push_back(block.model->path());
  }
  for (const Term& term : task.commands.terms)
    layout["commands"].push_back(describe_command(task, term));
  for (const Term& term : task.rewards.terms) layout["rewards"].push_back(task.full_label(term));
  return layout;
}

}  // namespace

BatchLayout pushable_layout(const Task& task) {
  BatchLayout layout = task.layout;
  layout.step_reads_qvel |= can_push(task);
  return layout;
}

View::View(const Catalog& catalog, const Section& settings, const Task& task, Target target,
           const std::string& video, int count)
    : View(catalog.select("viewer",
                          settings.text("plugin", target == Target::kWeb ? "web" : "opengl"),
                          settings, "plugin"),
           settings, task, target, video, count) {}

View::View(const Provider& provider, const Section& settings, const Task& task, Target target,
           const std::string& video, int count)
    : task_(task), count_(count), api_(load_viewer(provider)) {
  if (target == Target::kPixels && api_.pixels == nullptr) {
    settings.reject("plugin", "cannot draw offscreen; choose another");
  }
  if (target == Target::kWeb && api_.address == nullptr) {
    settings.reject("plugin", "serves no page; choose another");
  }
  const std::string layout = one_line(describe_layout(task, count));
  const TandemViewArgs args{.struct_size = sizeof(args),
                            .model = task.variants.first().model->path().c_str(),
                            .video = target == Target::kVideo ? video.c_str() : nullptr,
                            .frames_per_second = 1 / task.control_dt,
                            .followed_body = task.robot.view().base_body,
                            .settings = settings.table(),
                            .offscreen = target == Target::kPixels ? 1 : 0,
                            .layout = layout.c_str()};
  handle_ = create(api_.close, api_.open, &args);
  settings.finish();
}

TandemKeys View::show(const VectorEnv& envs, int first, const std::string& caption) const {
  const TandemPhysicsArrays& physics = envs.physics();
  std::vector<CameraImage> images(count_);
  std::vector<std::vector<TandemArrow>> arrows(count_);
  std::vector<TandemScene> scenes(count_);
  for (int i = 0; i < count_; ++i) {
    const int env = first + i;
    const CameraImage& image = images[i] = camera_image(task_, envs.observations()[env]);
    arrows[i] = velocity_arrows(task_, envs, env);
    scenes[i] = {.struct_size = sizeof(TandemScene),
                 .qpos = row(physics.qpos, env),
                 .caption = caption.c_str(),
                 .parameter_count = physics.parameters.width,
                 .parameters = task_.layout.parameters.data(),
                 .parameter_values = row(physics.parameters, env),
                 .image = image.pixels.empty() ? nullptr : image.pixels.data(),
                 .image_rows = image.rows,
                 .image_columns = image.columns,
                 .arrow_count = static_cast<int32_t>(arrows[i].size()),
                 .arrows = arrows[i].data(),
                 .qpos_width = physics.qpos.width,
                 .command_width = task_.commands.width,
                 .reward_count = task_.rewards.width,
                 .commands = envs.commands()[env],
                 .rewards = envs.rewards().terms(env),
                 .next = i + 1 < count_ ? &scenes[i + 1] : nullptr};
  }
  TandemKeys keys = nullptr;
  sdk::call(api_.show, handle_.get(), scenes.data(), &keys);
  return keys;
}

bool View::steer(VectorEnv& envs) const {
  if (api_.steer == nullptr) return false;
  std::vector<float> commands(task_.commands.width, NAN);
  TandemSteering steering{sizeof(steering), task_.commands.width, commands.data(), {}};
  sdk::call(api_.steer, handle_.get(), &steering);
  for (int env = 0; env < envs.envs(); ++env) {
    for (const Term& term : task_.commands.terms)
      envs.hold_command(term, env, commands.data() + term.column);
    for (int i = 0; can_push(task_) && i < 3; ++i)
      row(envs.physics().qvel, env)[task_.robot.view().base_qvel + i] += steering.push[i];
  }
  return true;
}

}  // namespace tandem
