#include "env/batch.hpp"

#include <algorithm>

#include "tandem/sdk/tensor.hpp"

namespace tandem {
namespace {

using Arrays = TandemPhysicsArrays;

constexpr std::array<std::pair<const char*, TandemRows Arrays::*>, 10> kArrays = {{
    {"physics/qpos", &Arrays::qpos},
    {"physics/qvel", &Arrays::qvel},
    {"physics/parameters", &Arrays::parameters},
    {"physics/ctrl", &Arrays::ctrl},
    {"physics/wrenches", &Arrays::wrenches},
    {"physics/forces", &Arrays::forces},
    {"physics/frames", &Arrays::frames},
    {"physics/contacts", &Arrays::contacts},
    {"physics/sensors", &Arrays::sensors},
    {"physics/motors", &Arrays::motors},
}};
constexpr const char* kDivergedRows = "physics/diverged";

// A checkpoint has the arrays of ABI 1.1 only if they have columns.
bool is_stored(const Arrays& arrays, TandemRows Arrays::*member) {
  return (arrays.*member).width > 0 || (member != &Arrays::sensors && member != &Arrays::motors);
}

template <class Item>
int32_t count(const std::vector<Item>& items) {
  return static_cast<int32_t>(items.size());
}

Arrays with_widths(const TandemModelInfo& model, const BatchLayout& layout) {
  auto arrays = sdk::sized<Arrays>();
  arrays.qpos.width = model.nq;
  arrays.qvel.width = model.nv;
  arrays.parameters.width = count(layout.parameters);
  arrays.ctrl.width = arrays.forces.width = model.actuators.count;
  arrays.wrenches.width = count(layout.pushed_bodies) * TANDEM_WRENCH_WIDTH;
  arrays.frames.width = count(layout.frames) * TANDEM_FRAME_WIDTH;
  arrays.contacts.width = count(layout.contacts) * TANDEM_CONTACT_WIDTH;
  arrays.sensors.width = layout.sensor_width;
  arrays.motors.width = layout.has_motors ? model.actuators.count * TANDEM_MOTOR_WIDTH : 0;
  return arrays;
}

TandemBatchArgs batch_args(const BatchLayout& layout, int envs, int workers, const Arrays* arrays) {
  return {.struct_size = sizeof(TandemBatchArgs),
          .envs = envs,
          .workers = workers,
          .timestep = layout.timestep,
          .servo_count = count(layout.servos),
          .parameter_count = count(layout.parameters),
          .pushed_body_count = count(layout.pushed_bodies),
          .frame_count = count(layout.frames),
          .contact_count = count(layout.contacts),
          .servos = layout.servos.data(),
          .parameters = layout.parameters.data(),
          .pushed_bodies = layout.pushed_bodies.data(),
          .frames = layout.frames.data(),
          .contacts = layout.contacts.data(),
          .arrays = arrays,
          .servo_takes_torque =
              layout.servo_takes_torque.empty() ? nullptr : layout.servo_takes_torque.data(),
          .sensor_count = count(layout.sensors),
          .sensors = layout.sensors.data(),
          .motors = layout.has_motors ? layout.motors.data() : nullptr,
          .step_reads_qvel = layout.step_reads_qvel ? 1 : 0};
}

}  // namespace

double nominal_value(const Model& model, const BatchLayout& layout, TandemParameter parameter) {
  for (const TandemServo& servo : layout.servos) {
    if (servo.actuator != parameter.object) continue;
    if (parameter.field == TANDEM_FIELD_KP) return servo.kp;
    if (parameter.field == TANDEM_FIELD_KD) return servo.kd;
  }
  return model.nominal(parameter);
}

Batch::Batch(const std::vector<ModelBlock>& blocks, const BatchLayout& layout, int workers)
    : envs_(blocks.back().range.first + blocks.back().range.count),
      diverged_(envs_),
      arrays_(with_widths(blocks.front().model->info(), layout)) {
  for (const auto& [name, member] : kArrays) {
    TandemRows& rows = arrays_.*member;
    rows.data = storage_.emplace_back(static_cast<size_t>(envs_) * rows.width).data();
  }
  arrays_.diverged = diverged_.data();
  for (const ModelBlock& block : blocks) {
    const Model& model = *block.model;
    Part& part = parts_.emplace_back(Part{block});
    for (const TandemParameter& parameter : layout.parameters) {
      part.nominal_parameters.push_back(nominal_value(model, layout, parameter));
    }
    part.arrays = arrays_;
    for (const auto& [name, member] : kArrays) {
      (part.arrays.*member).data = row(arrays_.*member, block.range.first);
    }
    part.arrays.diverged += block.range.first;
    TandemBatchArgs args = batch_args(layout, block.range.count, workers, &part.arrays);
    if (!layout.sensors.empty() && !model.can(TANDEM_PHYSICS_SENSORS)) {
      args.sensor_count = 0;
      part.create_sensor_batch(layout, workers);
    }
    part.handle =
        create(model.api().destroy_batch, model.api().create_batch, model.handle(), &args);
  }
}

void Batch::Part::create_sensor_batch(const BatchLayout& layout, int workers) {
  const Model& other = *(sensing.model = model->sensor_model());
  sensing.forces.resize(static_cast<size_t>(range.count) * arrays.forces.width);
  sensing.diverged.resize(range.count);
  sensing.everyone.resize(range.count, 1);
  sensing.arrays = arrays;
  sensing.arrays.forces.data = sensing.forces.data();
  sensing.arrays.diverged = sensing.diverged.data();
  TandemBatchArgs args = batch_args(layout, range.count, workers, &sensing.arrays);
  args.frame_count = args.contact_count = 0;
  sensing.handle =
      create(other.api().destroy_batch, other.api().create_batch, other.handle(), &args);
}

void Batch::Part::compute_sensors(TandemRange local, const uint8_t* mask) const {
  if (sensing.handle) sdk::call(sensing.model->api().reset, sensing.handle.get(), local, mask);
}

TandemRange Batch::Part::local(TandemRange envs) const {
  TandemRange own = overlap(envs, range);
  own.first -= range.first;
  return own;
}

const Batch::Part& Batch::part_of(int env) const {
  return *std::partition_point(parts_.begin(), parts_.end(), [env](const Part& part) {
    return part.range.first + part.range.count <= env;
  });
}

double Batch::bytes(const Model& model, const BatchLayout& layout, int envs, int workers) {
  const Arrays arrays = with_widths(model.info(), layout);
  double bytes = 0;
  for (const auto& [name, member] : kArrays) bytes += 8.0 * envs * (arrays.*member).width;
  if (model.api().batch_bytes != nullptr) {
    const TandemBatchArgs args = batch_args(layout, envs, workers, nullptr);
    bytes += static_cast<double>(model.api().batch_bytes(model.handle(), &args));
  }
  return 2 * bytes;
}

void Batch::write_home_state(int env) const {
  const auto fill = [env](TandemRows rows, const double* values) {
    std::copy_n(values, rows.width, row(rows, env));
  };
  const Part& part = part_of(env);
  fill(arrays_.qpos, part.model->info().home_qpos);
  fill(arrays_.qvel, part.model->info().home_qvel);
  fill(arrays_.ctrl, part.model->info().home_ctrl);
  fill(arrays_.parameters, part.nominal_parameters.data());
  std::fill_n(row(arrays_.wrenches, env), arrays_.wrenches.width, 0.0);
  for (int i = 0; i < arrays_.motors.width; ++i) {
    row(arrays_.motors, env)[i] = i % TANDEM_MOTOR_WIDTH == TANDEM_MOTOR_STRENGTH ? 1 : 0;
  }
}

void Batch::reset(TandemRange range, const uint8_t* mask) const {
  for (const Part& part : parts_) {
    const TandemRange local = part.local(range);
    if (local.count == 0) continue;
    sdk::call(part.model->api().reset, part.handle.get(), local, mask + part.range.first);
    part.compute_sensors(local, mask + part.range.first);
  }
}

void Batch::step(TandemRange range, int substeps) const {
  for (const Part& part : parts_) {
    const TandemRange local = part.local(range);
    if (local.count == 0) continue;
    sdk::call(part.model->api().step, part.handle.get(), local, substeps);
    part.compute_sensors(local, part.sensing.everyone.data());
  }
}

void Batch::save(Archive& archive) const {
  for (const auto& [name, member] : kArrays) {
    const TandemRows rows = arrays_.*member;
    if (!is_stored(arrays_, member)) continue;
    archive.put(name, *sdk::TensorView(rows.data, {envs_, rows.width}));
  }
  archive.put(kDivergedRows, *sdk::TensorView(diverged_));
  // The state of several parts is an archive of each one's.
  Archive states;
  for (const Part& part : parts_) {
    const void* bytes = nullptr;
    size_t size = 0;
    sdk::call(part.model->api().save, part.handle.get(), &bytes, &size);
    const sdk::TensorView state(static_cast<const uint8_t*>(bytes), {static_cast<int64_t>(size)});
    if (parts_.size() == 1) return archive.put(kEngineState, *state);
    states.put(std::to_string(part.range.first), *state);
  }
  archive.put_text(kEngineState, pack(states));
}

void Batch::restore(const Archive& archive) {
  for (const auto& [name, member] : kArrays) {
    const TandemRows rows = arrays_.*member;
    if (!is_stored(arrays_, member)) continue;
    // An older checkpoint may have fewer parameters. Use nominal values until the next reset.
    if (member == &Arrays::parameters && archive.width(name) < rows.width) {
      for (int env = 0; env < envs_; ++env) {
        std::copy_n(part_of(env).nominal_parameters.data(), rows.width, row(rows, env));
      }
      continue;
    }
    archive.get(name, *sdk::TensorView(rows.data, {envs_, rows.width}));
  }
  archive.get(kDivergedRows, *sdk::TensorView(diverged_));
  if (!archive.tensors.contains(kEngineState)) {
    return reset({0, envs_, 0}, std::vector<uint8_t>(envs_, 1).data());
  }
  const std::string& bytes = archive.at(kEngineState).bytes;
  const Archive states = parts_.size() == 1 ? Archive() : unpack(bytes);
  for (const Part& part : parts_) {
    const std::string& own =
        parts_.size() == 1 ? bytes : states.at(std::to_string(part.range.first)).bytes;
    sdk::call(part.model->api().restore, part.handle.get(), own.data(), own.size());
  }
}

}  // namespace tandem
