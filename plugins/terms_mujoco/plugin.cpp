// The C ABI over the built-in terms that need MuJoCo, whichever engine runs the task.
#include <map>

#include "errors.hpp"
#include "grasp/grasp_event.hpp"
#include "host.hpp"
#include "motion/motion_command.hpp"
#include "motion/style.hpp"
#include "rays/ray_sensors.hpp"

namespace tandem::tasks {
namespace {

sdk::TermMaker look_up(std::string_view kind, std::string_view name) {
  if (kind == "command" && name == "motion") return motion;
  if (kind == "event" && name == "grasp") return grasp;
  static const std::map<std::string_view, sdk::TermMaker> observations{
      {"depth_camera", depth_camera},
      {"height_rays", height_rays},
      {"lidar", lidar},
      {"segmentation_camera", segmentation_camera},
      {"style", style},
      {"style_examples", style_examples}};
  return kind == "observation" && observations.contains(name) ? observations.at(name) : nullptr;
}

const TandemPlugin kPlugin{sizeof(kPlugin), TANDEM_ABI_MAJOR, TANDEM_ABI_MINOR,
                           sdk::find_term<look_up>};

}  // namespace
}  // namespace tandem::tasks

const TandemPlugin* tandem_plugin(const TandemHost* host, TandemError* error) {
  if (!tandem::tasks::attach_to_host(*host, error)) return nullptr;
  return tandem::mujoco::start(*host, error) ? &tandem::tasks::kPlugin : nullptr;
}
