// What MuJoCo's reader of URDF needs done before it, and after.
#include <algorithm>

#include "import/robot_file.hpp"

namespace tandem::drafting {
namespace {

pugi::xml_node child_or_new(pugi::xml_node parent, const char* name) {
  return parent.child(name) ? parent.child(name) : parent.append_child(name);
}

class UrdfReader {
 public:
  UrdfReader(const fs::path& file, pugi::xml_document& urdf)
      : file_(file), urdf_(urdf), robot_(urdf.child("robot")) {}

  RobotFile read(const Packages& packages, MeshConverter& converter) {
    const pugi::xml_node compiler = child_or_new(child_or_new(robot_, "mujoco"), "compiler");
    locate_meshes(packages, file_.parent_path() / compiler.attribute("meshdir").value(), converter);
    for (const char* option : {"discardvisual", "strippath"})
      set_attribute(compiler, option, "false");
    set_attribute(compiler, "meshdir", "");
    drop_empty_shapes();
    repair_inertias();
    read_limits();

    mujoco::Spec spec(file_, xml_text(urdf_));
    for (mjsElement* element : spec.all(mjOBJ_MESH)) {
      mjsMesh& mesh = *mjs_asMesh(element);
      mjs_setString(mesh.file, mesh_files_.at(mjs_getString(mesh.file)).c_str());
      // The links have inertias of their own, and these meshes need not enclose a volume.
      if (has_inertias_) mesh.inertia = mjMESH_INERTIA_SHELL;
    }
    // A link between two joints may have no mass, which MuJoCo does not allow.
    spec.get()->compiler.boundmass = std::max(spec.get()->compiler.boundmass, 1e-6);
    spec.get()->compiler.boundinertia = std::max(spec.get()->compiler.boundinertia, 1e-10);
    hide_collision_shapes(spec);
    add_mimics(spec);
    return {std::move(spec), notes_, passive_};
  }

 private:
  [[noreturn]] void fail(const std::string& problem) const {
    throw sdk::Error(TANDEM_BAD_INPUT, file_.string() + ": " + problem);
  }
  void note(const std::string& start, const sdk::Texts& names, const std::string& end) {
    if (!names.empty()) notes_.push_back(start + list_some(names) + end);
  }

  // MuJoCo names a mesh after its file's stem, so each file gets a stem that no other has.
  void locate_meshes(const Packages& packages, const fs::path& folder, MeshConverter& converter) {
    sdk::Texts missing;
    std::map<fs::path, std::string> stand_ins;
    for (const pugi::xpath_node& found : robot_.select_nodes("link/*/geometry/mesh")) {
      const pugi::xml_node shape = found.node().parent().parent();
      const std::string address = found.node().attribute("filename").value();
      try {
        const fs::path source = packages.find(address, folder);
        if (source.empty()) {
          fail("the collision mesh " + address + " of the link " +
               shape.parent().attribute("name").value() +
               " was not found; give its package's folder with --package-path");
        }
        const fs::path file = converter.readable(source);
        const std::string name = source.stem().string() + "_" + std::to_string(stand_ins.size());
        const std::string& stand_in =
            stand_ins.emplace(file, name + extension_of(file)).first->second;
        mesh_files_[stand_in] = file;
        set_attribute(found.node(), "filename", stand_in);
      } catch (const sdk::Error&) {
        if (shape.name() == std::string("collision")) throw;
        if (std::count(missing.begin(), missing.end(), address) == 0) missing.push_back(address);
        shape.parent().remove_child(shape);
      }
    }
    note("Warning: visual meshes that cannot be found or read are left out: ", missing,
         ". If their package is elsewhere, give --package-path.");
  }

  // A shape of no size only marks a frame, and MuJoCo refuses it.
  void drop_empty_shapes() {
    for (const pugi::xpath_node& found : robot_.select_nodes("link/*/geometry/*")) {
      const auto is_zero = [&](const char* name) {
        return found.node().attribute(name).as_double(1) == 0;
      };
      const pugi::xml_node shape = found.node().parent().parent();
      if (is_zero("radius") || is_zero("length") || is_zero("size"))
        shape.parent().remove_child(shape);
    }
  }

  // In URDF a link with no inertial has no mass. MuJoCo would fill its shapes with water.
  void repair_inertias() {
    has_inertias_ = !robot_.select_nodes("link/inertial/mass[@value > 0]").empty();
    if (!has_inertias_) {
      notes_.emplace_back(
          "Masses: no link has one, so the collision shapes have the density of water.");
      return;
    }
    sdk::Texts repaired;
    for (const pugi::xml_node link : robot_.children("link")) {
      if (link.attribute("name").value() == std::string("world")) continue;
      pugi::xml_node inertial = child_or_new(link, "inertial");
      if (!inertial.child("mass")) set_attribute(inertial.append_child("mass"), "value", "0");
      const pugi::xml_node inertia = child_or_new(inertial, "inertia");
      const auto at = [&](const char* name) { return inertia.attribute(name).as_double(); };
      const std::array tensor{at("ixx"), at("ixy"), at("ixz"), at("ixy"), at("iyy"),
                              at("iyz"), at("ixz"), at("iyz"), at("izz")};
      std::array<mjtNum, 3> moments{};
      std::array<mjtNum, 9> axes{};
      std::array<mjtNum, 4> orientation{};
      mju_eig3(moments.data(), axes.data(), orientation.data(), tensor.data());
      constexpr double kLeastMoment = 1e-10;
      if (moments[2] >= kLeastMoment) continue;
      if (moments[2] < -kLeastMoment) repaired.emplace_back(link.attribute("name").value());
      for (const char* name : {"ixy", "ixz", "iyz"}) set_attribute(inertia, name, "0");
      for (const char* name : {"ixx", "iyy", "izz"}) {
        const double moment = std::max(std::abs(at(name)), kLeastMoment);
        set_attribute(inertia, name, "");
        inertia.attribute(name).set_value(moment);
      }
    }
    note("Inertias: only the diagonal is kept of those that are impossible: ", repaired, ".");
  }

  // Exporters leave limits at zero. An effort of zero among real ones marks a passive joint.
  void read_limits() {
    const bool has_efforts =
        !robot_.select_nodes("joint[@type != 'fixed']/limit[@effort > 0]").empty();
    sdk::Texts no_range, no_effort;
    for (const pugi::xml_node joint : robot_.children("joint")) {
      const std::string name = joint.attribute("name").value();
      const std::string type = joint.attribute("type").value();
      if (type != "revolute" && type != "prismatic" && type != "continuous") continue;
      pugi::xml_node limit = joint.child("limit");
      const double lower = limit.attribute("lower").as_double();
      const double upper = limit.attribute("upper").as_double();
      if (type != "continuous" && lower > upper) {
        fail("the joint " + name + " has a lower limit above its upper one; swap them");
      }
      if (type == "continuous" || lower == upper) {
        for (const char* end : {"lower", "upper"}) limit.remove_attribute(end);
        if (type != "continuous") no_range.push_back(name);
      } else {
        // Either defaults to zero.
        for (const char* end : {"lower", "upper"}) {
          if (!limit.attribute(end)) set_attribute(limit, end, "0");
        }
      }
      if (limit.attribute("effort").as_double() > 0) continue;
      const bool is_passive = has_efforts && limit.attribute("effort") && !has_transmission(name);
      limit.remove_attribute("effort");
      if (!joint.child("mimic")) (is_passive ? passive_ : no_effort).push_back(name);
    }
    note("Limits: " + std::to_string(no_range.size()) + " joints have no range, and turn freely: ",
         no_range, ".");
    note("Limits: " + std::to_string(no_effort.size()) +
             " joints have no effort limit, so their torque is unbounded: ",
         no_effort, ".");
    note("Passive: these joints have an effort of 0, and so no motor: ", passive_, ".");
  }

  bool has_transmission(const std::string& joint) const {
    const pugi::xpath_node_set driven =
        robot_.select_nodes("transmission/joint | ros2_control/joint[command_interface]");
    return std::any_of(driven.begin(), driven.end(), [&](const pugi::xpath_node& one) {
      return joint == one.node().attribute("name").value();
    });
  }

  // The viewer draws the groups 0 to 2, and a URDF's visual shapes are in group 1.
  static void hide_collision_shapes(const mujoco::Spec& spec) {
    const std::vector<mjsElement*> geoms = spec.all(mjOBJ_GEOM);
    const auto is_drawn_mesh = [](mjsElement* element) {
      return mjs_asGeom(element)->contype == 0 && mjs_asGeom(element)->type == mjGEOM_MESH;
    };
    if (std::none_of(geoms.begin(), geoms.end(), is_drawn_mesh)) return;
    for (mjsElement* geom : geoms) {
      if (mjs_asGeom(geom)->contype != 0) mjs_asGeom(geom)->group = 3;
      // An engine loads no mesh that is only drawn and has no name.
      if (is_drawn_mesh(geom)) mjs_setName(geom, "");
    }
  }

  // joint = multiplier * other + offset. MuJoCo's own equalities for these are soft.
  void add_mimics(const mujoco::Spec& spec) {
    for (mjsElement* equality : spec.all(mjOBJ_EQUALITY)) mjs_delete(spec.get(), equality);
    sdk::Texts followers;
    for (const pugi::xpath_node& found : robot_.select_nodes("joint[@type != 'fixed']/mimic")) {
      const pugi::xml_node mimic = found.node();
      const std::string name = mimic.parent().attribute("name").value();
      const char* leader = mimic.attribute("joint").value();
      const bool is_leader_fixed = mjs_findElement(spec.get(), mjOBJ_JOINT, leader) == nullptr;
      if (is_leader_fixed && !robot_.find_child_by_attribute("joint", "name", leader)) {
        fail("the joint " + name + " mimics \"" + leader + "\", which is no joint");
      }
      mjsEquality& equality = *mjs_addEquality(spec.get(), nullptr);
      equality.type = mjEQ_JOINT;
      equality.objtype = mjOBJ_JOINT;
      mjs_setString(equality.name1, name.c_str());
      if (!is_leader_fixed) mjs_setString(equality.name2, leader);
      equality.data[0] = mimic.attribute("offset").as_double(0);
      equality.data[1] = mimic.attribute("multiplier").as_double(1);
      // As stiff as steps of 0.005 s allow.
      equality.solref[0] = 0.01;
      equality.solimp[0] = equality.solimp[1] = 0.999;
      followers.push_back(name);
    }
    passive_.insert(passive_.end(), followers.begin(), followers.end());
    note("Mimic: an equality ties each of these to the joint that it follows: ", followers, ".");
  }

  const fs::path& file_;
  pugi::xml_document& urdf_;
  pugi::xml_node robot_;
  std::map<std::string, fs::path> mesh_files_;
  bool has_inertias_ = false;
  sdk::Texts notes_, passive_;
};

}  // namespace

RobotFile read_urdf(const fs::path& file, pugi::xml_document& urdf, const Packages& packages,
                    MeshConverter& converter) {
  return UrdfReader(file, urdf).read(packages, converter);
}

}  // namespace tandem::drafting
