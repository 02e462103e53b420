#include "batch.hpp"

#include <algorithm>
#include <cstring>

#include "errors.hpp"
#include "parameters.hpp"
#include "tandem/sdk/sized.hpp"

namespace tandem::mujoco {
namespace {

// The state that persists between steps, without the inputs, which are written before each step.
constexpr int kState =
    mjSTATE_INTEGRATION & ~(mjSTATE_CTRL | mjSTATE_QFRC_APPLIED | mjSTATE_XFRC_APPLIED);
constexpr mjtNum kStateFormat = 1;

bool any_bad(const mjtNum* values, mjtSize count) {
  return std::any_of(values, values + count,
                     [](mjtNum value) { return !(std::abs(value) <= mjMAXVAL); });
}

// MuJoCo resets the data when it finds a bad number, so only its warning counters show divergence.
// It checks before each substep, so the final state is checked here.
bool has_diverged(const mjModel& m, const mjData& d) {
  if (d.warning[mjWARN_CONTACTFULL].number + d.warning[mjWARN_CNSTRFULL].number > 0) {
    throw EngineError("no room for all contacts; raise <size memory> in the model");
  }
  for (const int warning : {mjWARN_BADQPOS, mjWARN_BADQVEL, mjWARN_BADQACC, mjWARN_BADCTRL}) {
    if (d.warning[warning].number > 0) return true;
  }
  return any_bad(d.qpos, m.nq) || any_bad(d.qvel, m.nv);
}

}  // namespace

Batch::Worker::Worker(const mjModel& prototype, std::span<const TandemParameter> parameters)
    : model(mj_copyModel(nullptr, &prototype), mj_deleteModel),
      data(mj_makeData(model.get()), mj_deleteData),
      patcher(*model, parameters) {}

Batch::Batch(const Model& model, const TandemBatchArgs& args)
    : prototype_(model.specialise(args)),
      envs_(args.envs),
      arrays_(sdk::upgrade(args.arrays)),
      parameters_(args.parameters, args.parameters + args.parameter_count),
      pushed_bodies_(args.pushed_bodies, args.pushed_bodies + args.pushed_body_count),
      frames_(args.frames, args.frames + args.frame_count),
      contacts_(args.contacts, args.contacts + args.contact_count),
      sensors_(
          bind_sensors(model.compiled(), *prototype_, std::span(args.sensors, args.sensor_count))),
      motors_(*prototype_, args),
      step_reads_qvel_(args.step_reads_qvel != 0),
      workers_(args.workers),
      state_size_(mj_stateSize(prototype_.get(), kState)),
      patch_size_(worker(0).patcher.bytes()),
      initial_state_(state_size_),
      states_(kHeaderSize + envs_ * state_size_),
      patches_(envs_ * patch_size_) {
  states_[0] = kStateFormat;
  mjData* data = worker(0).data.get();
  // The keyframe also holds activations, which the host's rows do not.
  mj_resetDataKeyframe(prototype_.get(), data, 0);
  mj_getState(prototype_.get(), data, initial_state_.data(), kState);
}

uint64_t Batch::bytes(const Model& model, const TandemBatchArgs& args) {
  mjModel m = model.compiled();  // a shallow copy: ModelPatcher only records addresses
  const ModelPatcher patcher(m, std::span(args.parameters, args.parameter_count));
  const uint64_t per_env = mj_stateSize(&m, kState) * sizeof(mjtNum) + patcher.bytes();
  return args.envs * per_env + (args.workers + 1) * static_cast<uint64_t>(m.nbuffer);
}

// Made on first use, by the thread that will use it.
Batch::Worker& Batch::worker(int index) {
  std::unique_ptr<Worker>& worker = workers_.at(index);
  if (!worker) worker = std::make_unique<Worker>(*prototype_, parameters_);
  return *worker;
}

template <class Advance>
void Batch::simulate(Worker& worker, int env, Advance advance) {
  mjModel& m = *worker.model;
  mjData& d = *worker.data;
  std::copy_n(row(arrays_.ctrl, env), m.nu, d.ctrl);
  const double* wrench = row(arrays_.wrenches, env);
  for (const ptrdiff_t body : pushed_bodies_) {
    std::copy_n(wrench, TANDEM_WRENCH_WIDTH, d.xfrc_applied + 6 * body);
    wrench += TANDEM_WRENCH_WIDTH;
  }

  bool diverged = true;
  try {
    advance(m, d);
    diverged = has_diverged(m, d);
  } catch (const EngineError& error) {
    warn(std::string(error.what()) + " (the environment counts as diverged)");
  }
  arrays_.diverged[env] = diverged ? 1 : 0;
  if (diverged) {
    mj_resetData(&m, &d);
    return;
  }
  std::copy_n(d.actuator_force, m.nu, row(arrays_.forces, env));
  read_contacts(m, d, contacts_, row(arrays_.contacts, env));
  read_frames(m, d, frames_, row(arrays_.frames, env));
  read_sensors(*worker.model, d, sensors_, row(arrays_.sensors, env));
}

void Batch::reset(TandemRange range, const uint8_t* mask) {
  Worker& own_worker = worker(range.worker);
  for (int env = range.first; env < range.first + range.count; ++env) {
    if (mask[env] == 0) continue;
    own_worker.patcher.make_patch(row(arrays_.parameters, env), *own_worker.data, patch(env));
    simulate(own_worker, env, [&](mjModel& m, mjData& d) {
      mj_setState(&m, &d, initial_state_.data(), kState);
      for (int body = 0; m.nmocap > 0 && body < m.nbody; ++body) place_mocap_body(m, d, body);
      std::copy_n(row(arrays_.qpos, env), m.nq, d.qpos);
      std::copy_n(row(arrays_.qvel, env), m.nv, d.qvel);
      mj_getState(&m, &d, state(env), kState);
      mj_checkPos(&m, &d);
      mj_checkVel(&m, &d);
      motors_.prepare_substep(m, d, row(arrays_.ctrl, env), row(arrays_.motors, env), 0);
      mj_forward(&m, &d);
    });
  }
}

void Batch::step(TandemRange range, int substeps) {
  Worker& own_worker = worker(range.worker);
  for (int env = range.first; env < range.first + range.count; ++env) {
    if (arrays_.diverged[env] != 0) continue;
    own_worker.patcher.apply(patch(env));
    simulate(own_worker, env, [&](mjModel& m, mjData& d) {
      mj_setState(&m, &d, state(env), kState);
      if (step_reads_qvel_) std::copy_n(row(arrays_.qvel, env), m.nv, d.qvel);
      for (int substep = 0; substep < substeps; ++substep) {
        motors_.prepare_substep(m, d, row(arrays_.ctrl, env), row(arrays_.motors, env), substep);
        mj_step(&m, &d);
      }
      mj_getState(&m, &d, state(env), kState);
      std::copy_n(d.qpos, m.nq, row(arrays_.qpos, env));
      std::copy_n(d.qvel, m.nv, row(arrays_.qvel, env));
    });
  }
}

void Batch::restore(std::span<const std::byte> bytes) {
  if (bytes.size() != save().size() ||
      !std::equal(bytes.begin(), bytes.begin() + sizeof(kStateFormat), save().begin())) {
    throw sdk::Error(TANDEM_BAD_INPUT,
                     "the saved MuJoCo state is of another model, or of a newer release");
  }
  std::memcpy(states_.data(), bytes.data(), bytes.size());
  Worker& own_worker = worker(0);
  for (int env = 0; env < envs_; ++env) {
    own_worker.patcher.make_patch(row(arrays_.parameters, env), *own_worker.data, patch(env));
  }
}

}  // namespace tandem::mujoco
