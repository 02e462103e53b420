#include "env/term_setup.hpp"

#include <algorithm>
#include <array>
#include <cstring>

#include "env/task_mirrors.hpp"
#include "host/error.hpp"
#include "host/json.hpp"
#include "host/names.hpp"

namespace tandem {
namespace {

// By TandemField.
constexpr std::array kFieldNames = {
    "mass",    "the centre of mass",      "friction", "armature", "kp", "kd",
    "gravity", "the friction of a <pair>"};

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

struct TermSetupContext {
  Task& task;
  const Section& entry;
  Term& term;
  std::map<int32_t, int32_t> own_wrenches{};  // by body

  void require(bool able, const std::string& feature) const {
    if (able) return;
    entry.reject("", fmt::format("the physics plugin \"{}\" cannot {}; remove this term or choose "
                                 "another --sim",
                                 task.model.provider().offer->name, feature));
  }

  void object(const char* key, TandemObjectType type, const char* name, int32_t* index) {
    *index = task.model.find(type, name, entry, key);
  }
  void frame(const char* key, const char* name, int32_t* column) {
    *column =
        slot(task.layout.frames, task.model.find_frame(name, entry, key)) * TANDEM_FRAME_WIDTH;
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
    *column = slot(task.layout.parameters, wanted);
    if (*column < std::ssize(task.parameter_ranges)) return;
    const double value = nominal_value(task.model, task.layout, wanted);
    task.parameter_ranges.push_back({value, value});
  }
  void command(const char* key, const char* label, int32_t* column, int32_t* width) {
    sdk::Texts labels;
    for (const Term& listed : task.commands.terms) {
      labels.push_back(listed.label);
      if (listed.label != label) continue;
      *column = listed.column;
      *width = listed.info.width;
      term.commands.push_back(listed.label);
      for (const auto& fact : listed.published) {
        if (term.published.insert(fact).second) term.inherited.insert(fact.first);
      }
      return;
    }
    entry.reject(key, fmt::format("needs \"{}\" among the task's commands; {}", label,
                                  suggest(label, labels)));
  }
  void entity(const char* key, const char* name, const TandemRobot** found) {
    *found = &task.robot.view();
    sdk::Texts names{"robot"};
    if (name == names.front()) return;
    for (auto& [label, other] : task.entities) {
      names.push_back(label);
      if (label != name) continue;
      other.is_used = true;
      *found = &other.view();
      return;
    }
    entry.reject(key, unknown_name("entity", name, names));
  }
  void action(const char* key, const char* label, int32_t* column, int32_t* width) {
    if (task.action_width() == 0) entry.reject(key, "is read before the task's action; remove it");
    if (label != task.action.id) entry.reject(key, unknown_name("action", label, {task.action.id}));
    *column = task.action.column;
    *width = task.action_width();
  }
  void publish(const char* key, TandemValueType type, TandemValue value) {
    term.published[key] = to_json(type, value).dump();
    term.inherited.erase(key);
  }
  static double* parameter_range(void* context, int32_t column) {
    return static_cast<TermSetupContext*>(context)->task.parameter_ranges[column].data();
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

}  // namespace

void set_up_term(Task& task, const Section& entry, Term& term) {
  TermSetupContext context{task, entry, term};
  const sdk::Mirror commands = command_mirror(task);
  const TandemTermSetup setup{.struct_size = sizeof(TandemTermSetup),
                              .kind = term.provider.offer->kind.c_str(),
                              .name = term.provider.offer->name.c_str(),
                              .settings = entry.table(),
                              .model = &task.model.info(),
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
                              .action_mirror = task.action.info.mirror,
                              .command_mirror = commands.view(),
                              .model_path = task.model.path().c_str(),
                              .ground = task.ground.empty() ? nullptr : task.ground.c_str(),
                              .parameter_range = TermSetupContext::parameter_range,
                              .entity = Callback<&TermSetupContext::entity>::function,
                              .action = Callback<&TermSetupContext::action>::function};
  term.handle = create(term.api.destroy, term.api.create, &setup);
  term.info = sdk::upgrade(term.api.describe(term.handle.get()));
}

}  // namespace tandem
