#include "env/term_setup.hpp"

#include <algorithm>
#include <array>
#include <cstring>

#include "env/motors.hpp"
#include "env/task_mirrors.hpp"
#include "host/error.hpp"
#include "host/json.hpp"
#include "host/names.hpp"

namespace tandem {
namespace {

// By TandemField.
constexpr std::array kFieldNames = {"mass",
                                    "the centre of mass",
                                    "friction",
                                    "armature",
                                    "kp",
                                    "kd",
                                    "gravity",
                                    "the friction of a <pair>",
                                    "the pose of a fixed or mocap body",
                                    "damping",
                                    "a joint's friction"};

// The index of `item`, which is appended if it is new. Equal requests share one slot.
template <class Item>
int32_t slot(std::vector<Item>& items, const Item& item) {
  static_assert(std::has_unique_object_representations_v<Item>);
  const auto same = [&](const Item& other) {
    return std::memcmp(&other, &item, sizeof(Item)) == 0;
  };
  const auto index = std::find_if(items.begin(), items.end(), same) - items.begin();
  if (index == std::ssize(items)) items.push_back(item);
  return static_cast<int32_t>(index);
}

// Whether the term is created anew for each variant, with its model and commands.
bool is_per_variant(const Term& term) {
  const std::string& kind = term.provider.offer->kind;
  return term.variant < 0 && kind != "action" && kind != "curriculum";
}

struct TermSetupContext {
  Task& task;
  const Section& entry;
  Term& term;
  int variant = 0;                            // that the term is being created for
  std::map<int32_t, int32_t> own_wrenches{};  // by body

  const Model& model() const { return *task.variants[variant].model; }

  void require(bool able, const std::string& feature) const {
    if (able) return;
    entry.reject("", fmt::format("the physics plugin \"{}\" cannot {}; remove this term or choose "
                                 "another --sim",
                                 task.model.provider().offer->name, feature));
  }

  void object(const char* key, TandemObjectType type, const char* name, int32_t* index) {
    *index = model().names(entry, key).object(type, name);
  }
  void frame(const char* key, const char* name, int32_t* column) {
    *column = slot(task.layout.frames, model().names(entry, key).frame(name)) * TANDEM_FRAME_WIDTH;
  }
  void contact(TandemContactPair pair, int32_t* column) {
    require(task.model.can(TANDEM_PHYSICS_CONTACTS), "report contacts");
    *column = slot(task.layout.contacts, pair) * TANDEM_CONTACT_WIDTH;
  }
  void wrench(int32_t body, int32_t* column) {
    require(task.model.can(TANDEM_PHYSICS_PUSHES), "push bodies");
    int32_t place = slot(task.layout.pushed_bodies, body);
    if (term.applies_wrenches()) {
      const auto [own, is_new] = own_wrenches.emplace(body, task.wrench_slots.size());
      if (is_new) task.wrench_slots.push_back(place);
      place = own->second;
    }
    *column = place * TANDEM_WRENCH_WIDTH;
  }
  void parameter(TandemParameter wanted, int32_t* column) {
    const std::string field = kFieldNames.at(wanted.field);
    require((task.model.api().fields >> wanted.field & 1) != 0, "randomise " + field);
    const TandemRobot& robot = task.robot.view();
    for (int i = 0; wanted.field == TANDEM_FIELD_KP && i < robot.joint_count; ++i) {
      if (robot.actuators[i] != wanted.object || robot.drives[i] == TANDEM_DRIVE_POSITION) continue;
      entry.reject("", fmt::format("\"{}\" has no kp, since no action drives its position",
                                   task.robot.joint_names[i]));
    }
    *column = slot(task.layout.parameters, wanted);
    for (Variant& each : task.variants) {
      if (*column < std::ssize(each.parameter_ranges)) continue;
      const double value = nominal_value(*each.model, task.layout, wanted);
      each.parameter_ranges.push_back({value, value});
    }
  }
  void motor(int32_t actuator, int32_t* column) {
    use_motors(task.model, entry, "", task.layout);
    *column = actuator * TANDEM_MOTOR_WIDTH;
  }
  void write_qvel() {
    require(task.model.can(TANDEM_PHYSICS_STEP_READS_QVEL), "change a velocity within an episode");
    task.layout.step_reads_qvel = true;
  }
  void command(const char* key, const char* label, int32_t* column, int32_t* width) {
    sdk::Texts labels;
    for (const Term& listed : task.commands.terms) {
      if (!listed.serves(is_per_variant(term) || term.variant >= 0 ? variant : -1)) continue;
      labels.push_back(listed.label);
      if (listed.label != label) continue;
      *column = listed.column;
      *width = listed.info.width;
      if (term.handles.empty()) term.commands.push_back(listed.label);
      for (const auto& [fact, value] : listed.published) {
        const std::string own = fact == "expr" ? "formula_of_" + listed.label : fact;
        if (term.published.emplace(own, value).second) term.inherited.insert(own);
      }
      return;
    }
    const std::string& name = task.variants[variant].name;
    entry.reject(key, fmt::format("needs \"{}\" among the task's commands{}; {}", label,
                                  name.empty() ? "" : fmt::format(", or the variant {}'s", name),
                                  suggest(label, labels)));
  }
  const Entity& find_entity(const char* key, const std::string& name) const {
    sdk::Texts names{"robot"};
    if (name == names.front()) return task.robot;
    for (auto& [label, other] : task.entities) {
      names.push_back(label);
      if (label != name) continue;
      other.is_used = true;
      term.published["entity"] = Json(name).dump();
      return other;
    }
    entry.reject(key, unknown_name("entity", name, names));
  }
  void entity(const char* key, const char* name, const TandemRobot** found) {
    *found = &find_entity(key, name).view();
  }
  void joints(const TandemRobot** found) {
    if (term.joints == nullptr) {
      term.joints = &find_entity("entity", entry.text("entity", "robot"));
      if (!entry.texts("joints", sdk::Texts{}).empty()) {
        term.joints = &task.joint_subsets.emplace_back(task.model, entry, *term.joints, task.robot);
      }
      if (term.joints->joint_names.empty()) {
        entry.reject("entity", R"(has no joints; list them in its "joints")");
      }
      if (term.joints->joint_names != task.robot.joint_names) {
        term.published["joints"] = Json(term.joints->joint_names).dump();
      }
    }
    *found = &term.joints->view();
  }
  void drive(const TandemRobot* joints, TandemDrive drive) {
    if (drive != TANDEM_DRIVE_POSITION) {
      require(task.model.can(TANDEM_PHYSICS_TORQUE_SERVOS), "drive a torque or a velocity");
    }
    for (int i = 0; i < joints->joint_count; ++i) {
      const int place = task.robot.find(joints->joints[i]);
      for (const Term& other : task.actions.terms) {
        if (std::count(other.actuators.begin(), other.actuators.end(), joints->actuators[i]) == 0)
          continue;
        entry.reject(
            "joints",
            fmt::format(R"("{}" is driven by {} already; give each action its own "joints")",
                        task.robot.joint_names.at(place), other.id));
      }
      task.robot.drives.at(place) = drive;
      term.actuators.push_back(joints->actuators[i]);
    }
  }
  void sensor(const char* key, const char* name, int32_t* column, int32_t* width) {
    const Model* model = task.model.sensor_model();
    require(model != nullptr, "compute this sensor");
    const TandemModelInfo& info = model->info();
    const sdk::Texts names(info.sensors.names, info.sensors.names + info.sensors.count);
    const auto index =
        static_cast<int32_t>(std::find(names.begin(), names.end(), name) - names.begin());
    if (*name == 0 || index == info.sensors.count)
      entry.reject(key, unknown_name("sensor", name, names));
    if (model != &task.model) {
      if (info.sensor_info[index].needs_activations != 0) {
        entry.reject(key, fmt::format("the sensor \"{}\" depends on the activations of the model's "
                                      "actuators, which only the engine knows; use --sim mujoco",
                                      name));
      }
      entry.warn(
          key,
          fmt::format("MuJoCo computes the sensor \"{}\" beside the engine, which is slow", name));
    }
    const int32_t place = slot(task.layout.sensors, index);
    *width = info.sensor_info[index].width;
    *column = 0;
    for (int i = 0; i < place; ++i) *column += info.sensor_info[task.layout.sensors[i]].width;
    task.layout.sensor_width = std::max(task.layout.sensor_width, *column + *width);
  }
  void action(const char* key, const char* label, int32_t* column, int32_t* width) {
    if (task.action_width() == 0) entry.reject(key, "is read before the task's action; remove it");
    sdk::Texts labels;
    for (const Term& listed : task.actions.terms) {
      labels.push_back(listed.label);
      if (listed.label != label) continue;
      *column = listed.column;
      *width = listed.info.width;
      return;
    }
    entry.reject(key, unknown_name("action", label, labels));
  }
  void publish(const char* key, TandemValueType type, TandemValue value) {
    term.published[key] = to_json(type, value).dump();
    term.inherited.erase(key);
  }
  static double* parameter_range(void* context, int32_t column) {
    const auto& self = *static_cast<TermSetupContext*>(context);
    return self.task.variants[self.variant].parameter_ranges[column].data();
  }
};

// The C callback for a member of TermSetupContext.
template <auto kMember>
struct Callback;
template <class... Args, void (TermSetupContext::*kMember)(Args...)>
struct Callback<kMember> {
  static TandemStatus function(void* context, Args... args, TandemError* error) {
    return sdk::guard(error, [&] { (static_cast<TermSetupContext*>(context)->*kMember)(args...); });
  }
};

TandemTermInfo create_instance(TermSetupContext& context) {
  Task& task = context.task;
  Term& term = context.term;
  const Section& entry = context.entry;
  const sdk::TextList variants(task.variants.are_listed() ? task.variants.names() : sdk::Texts{});
  const sdk::Mirror commands = partial_mirror(task.commands);
  const sdk::Mirror actions = partial_mirror(task.actions);
  const TandemTermSetup setup{
      .struct_size = sizeof(TandemTermSetup),
      .kind = term.provider.offer->kind.c_str(),
      .name = term.provider.offer->name.c_str(),
      .settings = entry.table(),
      .model = &context.model().info(),
      .robot = &task.robot.view(),
      .action_width = task.action_width(),
      .context = &context,
      .object = Callback<&TermSetupContext::object>::function,
      .frame = Callback<&TermSetupContext::frame>::function,
      .contact = Callback<&TermSetupContext::contact>::function,
      .wrench = Callback<&TermSetupContext::wrench>::function,
      .parameter = Callback<&TermSetupContext::parameter>::function,
      .command = Callback<&TermSetupContext::command>::function,
      .publish = Callback<&TermSetupContext::publish>::function,
      .action_mirror = actions.view(),
      .command_mirror = commands.view(),
      .model_path = context.model().path().c_str(),
      .ground = task.ground.empty() ? nullptr : task.ground.c_str(),
      .parameter_range = TermSetupContext::parameter_range,
      .entity = Callback<&TermSetupContext::entity>::function,
      .action = Callback<&TermSetupContext::action>::function,
      .joints = Callback<&TermSetupContext::joints>::function,
      .drive = Callback<&TermSetupContext::drive>::function,
      .sensor = Callback<&TermSetupContext::sensor>::function,
      .user_code = task.user_code.empty() ? nullptr : task.user_code.c_str(),
      .motor = Callback<&TermSetupContext::motor>::function,
      .write_qvel = Callback<&TermSetupContext::write_qvel>::function,
      .variants = {static_cast<int32_t>(variants.value().count), variants.value().texts},
      .variant = context.variant};
  term.handles.push_back(create(term.api.destroy, term.api.create, &setup));
  return sdk::upgrade(term.api.describe(term.handles.back().get()));
}

}  // namespace

void set_up_term(Task& task, const Section& entry, Term& term) {
  TermSetupContext context{task, entry, term, std::max(term.variant, 0)};
  term.info = create_instance(context);
  while (is_per_variant(term) && ++context.variant < task.variants.count()) {
    const TandemTermInfo info = create_instance(context);
    if (info.width != term.info.width || info.state_width != term.info.state_width ||
        info.shared_width != term.info.shared_width) {
      entry.reject("", fmt::format("has other sizes in the variants {} and {}; list it in each",
                                   task.variants[0].name, task.variants[context.variant].name));
    }
    const sdk::Mirror first = sdk::Mirror::part_of(term.info.mirror, 0, info.width);
    const sdk::Mirror own = sdk::Mirror::part_of(info.mirror, 0, info.width);
    if (own.source != first.source || own.sign != first.sign) term.info.mirror = {};
  }
  if (term.provider.offer->kind == "action" && term.actuators.empty()) {
    context.drive(&task.robot.view(), TANDEM_DRIVE_POSITION);
  }
}

}  // namespace tandem
