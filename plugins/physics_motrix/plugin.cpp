// The C ABI over MotrixSim's adapter in tandem_motrix/.
#include <span>
#include <string_view>

#include "model.hpp"

struct TandemBatch {
  pybind11::object python;
  int envs;
};

namespace tandem::motrix {
namespace {

// The engine cannot give its warm start, so `save` drops it, and this is all that is left to store.
constexpr char kStateFormat = 1;

const TandemHost* the_host = nullptr;

using python::view;

template <class Item, class Convert>
py::list listed(const Item* items, int32_t count, Convert convert) {
  py::list list;
  for (const Item& item : std::span(items, count)) list.append(convert(item));
  return list;
}

TandemBatch* create_batch(const TandemModel& model, const TandemBatchArgs& args) {
  using py::make_tuple;
  const py::object layout = adapter().attr("Layout")(
      args.timestep, args.workers,
      listed(args.servos, args.servo_count,
             [&](const TandemServo& one) {
               const uint8_t* flags = args.servo_takes_torque;
               return make_tuple(one.actuator, one.kp, one.kd,
                                 flags != nullptr && flags[&one - args.servos] != 0);
             }),
      listed(args.parameters, args.parameter_count,
             [](TandemParameter one) { return make_tuple(one.field, one.object, one.component); }),
      listed(args.pushed_bodies, args.pushed_body_count, [](int32_t body) { return body; }),
      listed(args.frames, args.frame_count,
             [](TandemFrame one) { return make_tuple(one.type, one.object); }),
      listed(args.contacts, args.contact_count,
             [](TandemContactPair one) { return make_tuple(one.geom, one.other); }),
      listed(args.motors, args.motors != nullptr ? args.servo_count : 0,
             [](const TandemMotor& one) {
               const auto curve = [](const TandemTorqueCurve& own) {
                 return make_tuple(own.stall, own.slope, own.least, own.most);
               };
               return make_tuple(curve(one.driving), curve(one.braking));
             }),
      args.step_reads_qvel != 0);

  const TandemPhysicsArrays host = sdk::upgrade(args.arrays);
  const auto table = [&](TandemRows rows) {
    return view(rows.data, "float64", sizeof(double) * args.envs * rows.width)
        .attr("reshape")(args.envs, rows.width);
  };
  const py::object arrays = adapter().attr("Arrays")(
      table(host.qpos), table(host.qvel), table(host.parameters), table(host.ctrl),
      table(host.wrenches), table(host.forces), table(host.frames), table(host.contacts),
      table(host.motors), view(host.diverged, "uint8", args.envs));
  return new TandemBatch{adapter().attr("Batch")(model.python(), layout, arrays), args.envs};
}

// Fitted above what an arm, a quadruped and a humanoid take. A save briefly doubles it.
uint64_t batch_bytes(const TandemModel* model, const TandemBatchArgs* args) {
  const auto nv = static_cast<uint64_t>(model->info().nv);
  return args->envs * (8192 + 24 * nv * nv);
}

template <class Object>
void destroy(Object* object) {
  TandemError ignored{};
  guard(&ignored, [&] { delete object; });
}

const TandemPhysicsApi kApi{
    .struct_size = sizeof(TandemPhysicsApi),
    .capabilities = TANDEM_PHYSICS_THREADS_ITSELF | TANDEM_PHYSICS_CONTACTS |
                    TANDEM_PHYSICS_PUSHES | TANDEM_PHYSICS_TORQUE_SERVOS | TANDEM_PHYSICS_MOTORS |
                    TANDEM_PHYSICS_STEP_READS_QVEL,
    .fields = ((uint64_t{1} << (TANDEM_FIELD_GRAVITY + 1)) - 1) | 1U << TANDEM_FIELD_DAMPING |
              1U << TANDEM_FIELD_FRICTION_LOSS,
    .load_model =
        [](const TandemModelArgs* args, TandemModel** model, TandemError* error) {
          return guard(error, [&] { *model = new TandemModel(sdk::upgrade(args), *the_host); });
        },
    .destroy_model = destroy,
    .describe = [](const TandemModel* model) { return &model->info(); },
    .nominal = [](const TandemModel* model,
                  TandemParameter parameter) { return model->nominal(parameter); },
    .lanes = nullptr,
    .batch_bytes = batch_bytes,
    .create_batch =
        [](const TandemModel* model, const TandemBatchArgs* args, TandemBatch** batch,
           TandemError* error) {
          return guard(error, [&] { *batch = create_batch(*model, sdk::upgrade(args)); });
        },
    .destroy_batch = destroy,
    .reset =
        [](TandemBatch* batch, TandemRange /*whole*/, const uint8_t* mask, TandemError* error) {
          return guard(error,
                       [&] { batch->python.attr("reset")(view(mask, "uint8", batch->envs)); });
        },
    .step =
        [](TandemBatch* batch, TandemRange /*whole*/, int32_t substeps, TandemError* error) {
          return guard(error, [&] { batch->python.attr("step")(substeps); });
        },
    .save =
        [](TandemBatch* batch, const void** bytes, size_t* size, TandemError* error) {
          *bytes = &kStateFormat;
          *size = 1;
          return guard(error, [&] { batch->python.attr("restart")(); });
        },
    .restore =
        [](TandemBatch* batch, const void* bytes, size_t size, TandemError* error) {
          return guard(error, [&] {
            if (size != 1 || *static_cast<const char*>(bytes) != kStateFormat) {
              throw sdk::Error(TANDEM_BAD_INPUT,
                               "the saved state is of another engine, or of a newer release");
            }
            batch->python.attr("restart")();
          });
        },
};

const TandemPlugin kPlugin{sizeof(kPlugin), TANDEM_ABI_MAJOR, TANDEM_ABI_MINOR,
                           [](const char* kind, const char* /*name*/) -> const void* {
                             return std::string_view(kind) == "physics" ? &kApi : nullptr;
                           }};

}  // namespace
}  // namespace tandem::motrix

const TandemPlugin* tandem_plugin(const TandemHost* host, TandemError* error) {
  using namespace tandem;
  motrix::the_host = host;
  python::program = host->python;
  return sdk::guard(error, motrix::start_python) == TANDEM_OK ? &motrix::kPlugin : nullptr;
}
