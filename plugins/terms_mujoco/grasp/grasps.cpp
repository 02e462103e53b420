#include "grasps.hpp"

#include <unistd.h>

#include <algorithm>
#include <filesystem>
#include <fstream>

#include "compiled.hpp"
#include "io/arrays.hpp"

namespace tandem::tasks {
namespace {

namespace fs = std::filesystem;

// Rejection sampling: draws joint targets around the default pose, simulates, and keeps the final
// state if the object has not dropped and touches at least two fingertips.
class GraspSampler {
 public:
  GraspSampler(const Setup& setup, const std::string& object)
      : setup_(setup),
        model_(compiled_model(setup)),
        data_(mj_makeData(model_.get()), mj_deleteData),
        object_(mj_name2id(model_.get(), mjOBJ_BODY, object.c_str())),
        count_(setup.integer("count", 256, {1, 1e6})),
        joint_noise_(setup.number("spread", 0.25, sdk::kNotNegative)),
        settle_seconds_(setup.number("seconds", 1, {0.01, 60})),
        max_drop_(setup.number("drop", 0.005, sdk::kPositive)) {
    for (const int tip : setup.objects("fingertips", TANDEM_OBJECT_GEOM)) {
      const int named = mj_name2id(model_.get(), mjOBJ_GEOM, setup.model().geoms.names[tip]);
      tips_.push_back(named >= 0 ? named : tip);
    }
    for (int i = 0; i < setup.robot().joint_count; ++i) {
      joints_.push_back(compiled_joint(setup, *model_, i));
      ptrdiff_t servo = 0;
      while (model_->actuator_trnid[2 * servo] != joints_.back()) ++servo;
      servos_.push_back(servo);
    }
  }

  // It holds a hash of the model and of every setting that the grasps depend on.
  std::string cache_file_name() const {
    std::string bytes(mj_sizeModel(model_.get()), '\0');
    mj_saveModel(model_.get(), nullptr, bytes.data(), static_cast<int>(bytes.size()));
    Numbers settings{static_cast<double>(object_), static_cast<double>(count_), joint_noise_,
                     settle_seconds_, max_drop_};
    settings.insert(settings.end(), tips_.begin(), tips_.end());
    settings.insert(settings.end(), joints_.begin(), joints_.end());
    settings.insert(settings.end(), setup_.robot().default_pos,
                    setup_.robot().default_pos + joints_.size());
    return "grasps-1-" + std::to_string(sdk::derive_key(0, bytes + to_npy(settings, 1))) + ".npy";
  }

  Numbers run() const {
    constexpr int kMaxTrialsPerGrasp = 50;
    for (const ptrdiff_t servo : servos_) {
      if (model_->actuator_biastype[servo] == mjBIAS_AFFINE) continue;
      setup_.reject("", "finding grasps needs position actuators in the model; or give \"file\"");
    }
    const size_t width = joints_.size() + 7;
    Numbers grasps;
    for (size_t trial = 0; grasps.size() < count_ * width; ++trial) {
      if (trial > kMaxTrialsPerGrasp * (grasps.size() / width + 10)) {
        setup_.reject("",
                      "fewer than 1 in 50 trials holds the object; put it between the fingers in "
                      "the model's keyframe, or lower \"spread\"");
      }
      if (!is_stable_grasp(sdk::Random(0, trial))) continue;
      for (const ptrdiff_t joint : joints_)
        grasps.push_back(data_->qpos[model_->jnt_qposadr[joint]]);
      grasps.insert(grasps.end(), object_pose(), object_pose() + 7);
    }
    return grasps;
  }

 private:
  const double* object_pose() const {
    return data_->qpos + model_->jnt_qposadr[model_->body_jntadr[object_]];
  }

  bool is_stable_grasp(sdk::Random random) const {
    const mjModel* m = model_.get();
    mjData* d = data_.get();
    mj_resetDataKeyframe(m, d, 0);
    for (int i = 0; i < std::ssize(joints_); ++i) {
      const Bounds limits = joint_limits(setup_.model(), setup_.robot(), i);
      d->ctrl[servos_[i]] = d->qpos[m->jnt_qposadr[joints_[i]]] =
          std::clamp(setup_.robot().default_pos[i] + random.uniform(-joint_noise_, joint_noise_),
                     limits.low, limits.high);
    }
    const double min_height = object_pose()[2] - max_drop_;
    while (d->time < settle_seconds_) {
      const double before = d->time;
      mj_step(m, d);
      // MuJoCo resets the state, and so the time, when the simulation diverges.
      if (object_pose()[2] < min_height || d->time <= before) return false;
    }
    const auto touches = [&](int tip) {
      return std::any_of(d->contact, d->contact + d->ncon, [&](const mjContact& contact) {
        const int side = contact.geom[0] == tip ? 0 : 1;
        return contact.geom[side] == tip && m->geom_bodyid[contact.geom[1 - side]] == object_;
      });
    };
    return std::count_if(tips_.begin(), tips_.end(), touches) >= 2;
  }

  const Setup& setup_;
  mujoco::ModelPointer model_;
  mujoco::DataPointer data_;
  int object_, count_;
  double joint_noise_, settle_seconds_, max_drop_;
  std::vector<int> tips_;
  std::vector<ptrdiff_t> joints_, servos_;
};

Numbers read_grasps(const std::string& path, size_t width) {
  Array array = parse_npy(read_data_file(path), path);
  if (array.shape.size() != 2 || array.shape[1] != width || array.numbers.empty() ||
      !std::all_of(array.numbers.begin(), array.numbers.end(),
                   [](double x) { return std::isfinite(x); })) {
    throw bad_file(path,
                   "give finite numbers of the shape [grasps, " + std::to_string(width) + "]");
  }
  return std::move(array.numbers);
}

// Empty if the user has none.
fs::path cache_folder() {
  if (const char* cache = std::getenv("XDG_CACHE_HOME"); cache != nullptr && *cache != 0) {
    return fs::path(cache) / "tandem";
  }
  const char* home = std::getenv("HOME");
  return home != nullptr ? fs::path(home) / ".cache/tandem" : fs::path();
}

// Sampling is deterministic, so a cache that cannot be written costs only time.
void write_cache(const fs::path& file, const std::string& bytes) {
  std::error_code failure;
  fs::create_directories(file.parent_path(), failure);
  const fs::path partial = file.string() + "." + std::to_string(::getpid());
  if (std::ofstream(partial, std::ios::binary) << bytes << std::flush)
    fs::rename(partial, file, failure);
  fs::remove(partial, failure);
}

}  // namespace

Numbers find_grasps(const Setup& setup, const std::string& object) {
  const size_t width = setup.robot().joint_count + 7;
  const mujoco::EngineScope scope;
  const GraspSampler sampler(setup, object);
  if (!setup.text("file", "").empty()) return read_grasps(setup.path("file", kRequired), width);
  const fs::path folder = cache_folder();
  const fs::path file = folder / sampler.cache_file_name();
  try {
    if (!folder.empty()) return read_grasps(file, width);
  } catch (const sdk::Error&) {
    // The cache is absent or damaged, so sample again.
  }
  Numbers grasps = sampler.run();
  if (!folder.empty()) write_cache(file, to_npy(grasps, width));
  return grasps;
}

}  // namespace tandem::tasks
