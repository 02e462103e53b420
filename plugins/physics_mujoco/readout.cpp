#include "readout.hpp"

#include <algorithm>
#include <array>

namespace tandem::mujoco {

void read_contacts(const mjModel& m, const mjData& d, std::span<const TandemContactPair> pairs,
                   double* row) {
  std::fill_n(row, pairs.size() * TANDEM_CONTACT_WIDTH, 0.0);
  for (int i = 0; i < d.ncon; ++i) {
    const mjContact& contact = d.contact[i];
    if (contact.efc_address < 0) continue;
    for (size_t slot = 0; slot < pairs.size(); ++slot) {
      const TandemContactPair pair = pairs[slot];
      const int side = contact.geom[1] == pair.geom ? 1 : 0;
      if (contact.geom[side] != pair.geom) continue;
      if (pair.other >= 0 && contact.geom[1 - side] != pair.other) continue;

      // MuJoCo gives the force on the second geom, in the contact's frame.
      std::array<mjtNum, 6> local{};
      std::array<mjtNum, 3> world{};
      mj_contactForce(&m, &d, i, local.data());
      mju_mulMatTVec3(world.data(), contact.frame, local.data());
      double* out = row + slot * TANDEM_CONTACT_WIDTH;
      out[TANDEM_CONTACT_COUNT] += 1;
      mju_addToScl3(out + TANDEM_CONTACT_FORCE, world.data(), side == 1 ? 1 : -1);
    }
  }
}

void read_frames(const mjModel& m, mjData& d, std::span<const TandemFrame> frames, double* row) {
  if (frames.empty()) return;
  mj_kinematics(&m, &d);
  mj_comPos(&m, &d);
  mj_comVel(&m, &d);
  for (const TandemFrame& frame : frames) {
    const ptrdiff_t i = frame.object;
    double* position = row + TANDEM_FRAME_POSITION;
    double* quaternion = row + TANDEM_FRAME_QUATERNION;
    const auto orient = [&](ptrdiff_t body, const mjtNum* local) {
      mju_mulQuat(quaternion, d.xquat + 4 * body, local);
    };
    mjtObj type = mjOBJ_XBODY;
    if (frame.type == TANDEM_OBJECT_GEOM) {
      type = mjOBJ_GEOM;
      mju_copy3(position, d.geom_xpos + 3 * i);
      orient(m.geom_bodyid[i], m.geom_quat + 4 * i);
    } else if (frame.type == TANDEM_OBJECT_SITE) {
      type = mjOBJ_SITE;
      mju_copy3(position, d.site_xpos + 3 * i);
      orient(m.site_bodyid[i], m.site_quat + 4 * i);
    } else {
      mju_copy3(position, d.xpos + 3 * i);
      mju_copy4(quaternion, d.xquat + 4 * i);
    }
    std::array<mjtNum, 6> angular_linear{};
    mj_objectVelocity(&m, &d, type, frame.object, angular_linear.data(), /*flg_local=*/0);
    mju_copy3(row + TANDEM_FRAME_ANGULAR_VELOCITY, angular_linear.data());
    mju_copy3(row + TANDEM_FRAME_LINEAR_VELOCITY, &angular_linear[3]);
    row += TANDEM_FRAME_WIDTH;
  }
}

std::vector<Sensor> bind_sensors(const mjModel& original, const mjModel& with_servos,
                                 std::span<const int32_t> indices) {
  std::vector<Sensor> sensors;
  for (const int index : indices) {
    Sensor& sensor = sensors.emplace_back(Sensor{index, 1});
    if (original.sensor_objtype[index] != mjOBJ_ACTUATOR) continue;
    const ptrdiff_t gear = ptrdiff_t{6} * original.sensor_objid[index];
    if (with_servos.actuator_gear[gear] == 1) sensor.factor = original.actuator_gear[gear];
    if (original.sensor_type[index] == mjSENS_ACTUATORFRC) sensor.factor = 1 / sensor.factor;
  }
  return sensors;
}

void read_sensors(mjModel& m, mjData& d, std::span<const Sensor> sensors, double* row) {
  if (sensors.empty()) return;
  m.opt.disableflags &= ~mjDSBL_SENSOR;
  mj_forward(&m, &d);
  m.opt.disableflags |= mjDSBL_SENSOR;
  for (const auto [i, factor] : sensors) {
    mju_scl(row, d.sensordata + m.sensor_adr[i], factor, m.sensor_dim[i]);
    row += m.sensor_dim[i];
  }
}

}  // namespace tandem::mujoco
