#include "model_sensors.hpp"

#include <map>

namespace tandem::mujoco {

ModelSensors::ModelSensors(const mjModel& model) {
  static const std::map<int, const char*> kElements{{mjSENS_JOINTPOS, "jointpos"},
                                                    {mjSENS_JOINTVEL, "jointvel"},
                                                    {mjSENS_GYRO, "gyro"},
                                                    {mjSENS_VELOCIMETER, "velocimeter"},
                                                    {mjSENS_FRAMEPOS, "framepos"},
                                                    {mjSENS_FRAMEQUAT, "framequat"},
                                                    {mjSENS_FRAMEXAXIS, "framexaxis"},
                                                    {mjSENS_FRAMEYAXIS, "frameyaxis"},
                                                    {mjSENS_FRAMEZAXIS, "framezaxis"},
                                                    {mjSENS_FRAMELINVEL, "framelinvel"},
                                                    {mjSENS_FRAMEANGVEL, "frameangvel"},
                                                    {mjSENS_CLOCK, "clock"}};
  for (int i = 0; i < model.nsensor; ++i) {
    const auto element = kElements.find(model.sensor_type[i]);
    const char* object = name_of(model, model.sensor_objtype[i], model.sensor_objid[i]);
    const char* reference = name_of(model, model.sensor_reftype[i], model.sensor_refid[i]);
    const bool is_plain = element != kElements.end() && model.sensor_cutoff[i] == 0 &&
                          model.sensor_historyadr[i] < 0 &&
                          (model.sensor_refid[i] < 0 || *reference != 0);
    sensors_.push_back({is_plain ? element->second : "", object, reference, model.sensor_dim[i],
                        model.na > 0 && model.sensor_needstage[i] == mjSTAGE_ACC});
  }
}

// To a sensor, "body" is the inertial frame, which the ABI has no name for.
const char* ModelSensors::name_of(const mjModel& model, int type, int object) {
  static const std::map<int, std::string> kPrefixes{
      {mjOBJ_JOINT, ""}, {mjOBJ_XBODY, "body:"}, {mjOBJ_SITE, "site:"}, {mjOBJ_GEOM, "geom:"}};
  const char* name = kPrefixes.contains(type) ? mj_id2name(&model, type, object) : nullptr;
  return name == nullptr ? "" : names_.emplace_back(kPrefixes.at(type) + name).c_str();
}

}  // namespace tandem::mujoco
