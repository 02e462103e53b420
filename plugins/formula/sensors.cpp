// MJCF sensors. Those of joints and frames follow from what every engine reports.
#include "geometry.hpp"
#include "quantities.hpp"

namespace tandem::formula {

Nodes Quantities::sensor(const std::string& name) {
  const TandemModelInfo* model = &setup_.model();
  if (model->sensor_info == nullptr) model = model->fallback(model->fallback_context);
  const int index = model != nullptr ? tasks::index_of(model->sensors, name) : -1;
  if (index >= 0) {
    if (Nodes values = kinematic_sensor(model->sensor_info[index]); !values.empty()) return values;
  }
  const auto [column, width] = setup_.sensor(key_, name);
  return graph_.load(Array::kSensors, column, width);
}

// Empty for any other sensor.
Nodes Quantities::kinematic_sensor(const TandemSensor& sensor) {
  const std::string type = sensor.type;
  const std::string object = sensor.object;
  const std::string reference = sensor.reference;
  if (type == "clock") return named("time");
  if (object.empty() || sdk::is_pattern(object + reference)) return {};
  const auto in_axes_of = [&](const std::string& name, const Nodes& vector) {
    return graph_.rotate_inverse(frame(name, TANDEM_FRAME_QUATERNION, 4), vector);
  };
  if (type == "jointpos") return joints(Array::kQpos, {object});
  if (type == "jointvel") return joints(Array::kQvel, {object});
  if (type == "gyro") return in_axes_of(object, frame(object, TANDEM_FRAME_ANGULAR_VELOCITY, 3));
  if (type == "velocimeter")
    return in_axes_of(object, frame(object, TANDEM_FRAME_LINEAR_VELOCITY, 3));
  if (type == "framepos") {
    Nodes position = frame(object, TANDEM_FRAME_POSITION, 3);
    if (reference.empty()) return position;
    return in_axes_of(
        reference, graph_.map(Op::kSubtract, position, frame(reference, TANDEM_FRAME_POSITION, 3)));
  }
  if (!reference.empty()) return {};
  if (type == "framequat") return frame(object, TANDEM_FRAME_QUATERNION, 4);
  if (type == "framelinvel") return frame(object, TANDEM_FRAME_LINEAR_VELOCITY, 3);
  if (type == "frameangvel") return frame(object, TANDEM_FRAME_ANGULAR_VELOCITY, 3);
  for (int axis = 0; axis < 3; ++axis) {
    if (type != std::string("frame") + "xyz"[axis] + "axis") continue;
    Nodes unit(3, graph_.constant(0));
    unit[axis] = graph_.constant(1);
    Nodes inverse = frame(object, TANDEM_FRAME_QUATERNION, 4);
    inverse[0] = graph_.apply(Op::kNegate, inverse[0]);
    return graph_.rotate_inverse(inverse, unit);
  }
  return {};
}

}  // namespace tandem::formula
