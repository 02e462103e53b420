#include "pairs.hpp"

#include <map>
#include <set>
#include <tuple>

namespace tandem::simd {
namespace {

bool bodies_collide(const mjModel& m, int first, int second) {
  const int a = m.body_weldid[first];
  const int b = m.body_weldid[second];
  if (a == b) return false;
  const auto is_child = [&](int child, int parent) {
    return m.body_weldid[m.body_parentid[child]] == parent;
  };
  if (a != 0 && b != 0 && !is_disabled(m, mjDSBL_FILTERPARENT) &&
      (is_child(a, b) || is_child(b, a))) {
    return false;
  }
  const int signature = (std::min(first, second) << 16) + std::max(first, second);
  return std::count(m.exclude_signature, m.exclude_signature + m.nexclude, signature) == 0;
}

// This and mix_geom_params fill in the pair's contact parameters, and return its condim.
int read_pair_params(const mjModel& m, ptrdiff_t i, Pair& pair) {
  const mjtNum* solimp = m.pair_solimp + mjNIMP * i;
  const mjtNum* friction_solref = m.pair_solreffriction + mjNREF * i;
  pair.margin = static_cast<float>(m.pair_margin[i]);
  pair.solver_params = make_solver_params(m, m.pair_solref + mjNREF * i, solimp);
  const bool has_solreffriction = (friction_solref[0] != 0 || friction_solref[1] != 0) &&
                                  (friction_solref[0] > 0) == (friction_solref[1] > 0) &&
                                  m.opt.cone == mjCONE_ELLIPTIC;
  pair.friction_damping = has_solreffriction
                              ? make_solver_params(m, friction_solref, solimp).damping
                              : pair.solver_params.damping;
  pair.friction_mix = FrictionMix::kPair;
  pair.pair_id = static_cast<int>(i);
  return m.pair_dim[i];
}

int mix_geom_params(const mjModel& m, ptrdiff_t a, ptrdiff_t b, Pair& pair) {
  pair.margin = static_cast<float>(m.geom_margin[a] + m.geom_margin[b]);
  pair.friction_mix = m.opt.fricmix == mjFRICMIX_MAX   ? FrictionMix::kMax
                      : m.opt.fricmix == mjFRICMIX_MIN ? FrictionMix::kMin
                                                       : FrictionMix::kGeometricMean;
  if (m.geom_priority[a] > m.geom_priority[b]) {
    pair.friction_mix = FrictionMix::kFirst;
    b = a;
  } else if (m.geom_priority[a] < m.geom_priority[b]) {
    pair.friction_mix = FrictionMix::kSecond;
    a = b;
  }

  const bool is_standard_format = m.geom_solref[mjNREF * a] > 0 && m.geom_solref[mjNREF * b] > 0;
  std::array<mjtNum, mjNREF> solref{};
  std::array<mjtNum, mjNIMP> solimp{};
  for (int i = 0; i < mjNREF; ++i) {
    const double first = m.geom_solref[mjNREF * a + i];
    const double second = m.geom_solref[mjNREF * b + i];
    solref[i] = is_standard_format ? (first + second) / 2 : std::min(first, second);
  }
  for (int i = 0; i < mjNIMP; ++i) {
    solimp[i] = (m.geom_solimp[mjNIMP * a + i] + m.geom_solimp[mjNIMP * b + i]) / 2;
  }
  pair.solver_params = make_solver_params(m, solref.data(), solimp.data());
  pair.friction_damping = pair.solver_params.damping;
  return std::max(m.geom_condim[a], m.geom_condim[b]);
}

HeightField make_height_field(const mjModel& m, ptrdiff_t field) {
  const Float4 size = to_floats<4>(m.hfield_size + 4 * field);
  HeightField height_field{
      m.hfield_nrow[field], m.hfield_ncol[field], size[0], size[1], size[2], -size[3], {}};
  const float* data = m.hfield_data + m.hfield_adr[field];
  height_field.heights.assign(data, data + ptrdiff_t{height_field.rows} * height_field.columns);
  for (float& height : height_field.heights) height *= height_field.top;
  return height_field;
}

Shape make_shape(const mjModel& m, const std::vector<LocalPose>& bodies, ptrdiff_t geom) {
  const LocalPose pose =
      bodies[m.geom_bodyid[geom]].compose(m.geom_pos + 3 * geom, m.geom_quat + 4 * geom);
  std::array<mjtNum, 9> rotation{};
  std::array<mjtNum, 9> axes{};
  mju_quat2Mat(rotation.data(), pose.quaternion.data());
  mju_transpose(axes.data(), rotation.data(), 3, 3);
  return {.geom = static_cast<int>(geom),
          .type = static_cast<mjtGeom>(m.geom_type[geom]),
          .node = pose.node,
          .centre = to_floats<3>(pose.position.data()),
          .axes = {to_floats<3>(&axes[0]), to_floats<3>(&axes[3]), to_floats<3>(&axes[6])},
          .size = to_floats<3>(m.geom_size + 3 * geom),
          .bounding_radius = static_cast<float>(m.geom_rbound[geom]),
          .height_field = m.geom_dataid[geom]};
}

std::vector<ContactSensor> find_sensors(std::span<const TandemContactPair> sensors, int node_geom,
                                        int other_geom) {
  std::vector<ContactSensor> found;
  for (int i = 0; i < std::ssize(sensors); ++i) {
    const auto [geom, other] = sensors[i];
    if (geom == node_geom && (other < 0 || other == other_geom)) found.push_back({i, 1});
    if (geom == other_geom && (other < 0 || other == node_geom)) found.push_back({i, -1});
  }
  return found;
}

void compute_bounding_spheres(Mechanism& mechanism) {
  std::vector<float> counts(mechanism.nodes.size());
  for (const Shape& shape : mechanism.shapes) {
    Float3& mean = mechanism.nodes[shape.node].bounding_sphere.centre;
    const float count = ++counts[shape.node];
    for (int i = 0; i < 3; ++i) mean[i] += (shape.centre[i] - mean[i]) / count;
  }
  std::vector<float> margins(mechanism.shapes.size());
  for (const Pair& pair : mechanism.pairs) {
    margins[pair.first] = std::max(margins[pair.first], pair.margin);
  }
  for (size_t i = 0; i < margins.size(); ++i) {
    const Shape& shape = mechanism.shapes[i];
    auto& [centre, radius] = mechanism.nodes[shape.node].bounding_sphere;
    const float distance = std::hypot(shape.centre[0] - centre[0], shape.centre[1] - centre[1],
                                      shape.centre[2] - centre[2]);
    radius = std::max(radius, distance + shape.bounding_radius + margins[i]);
  }
}

}  // namespace

std::vector<GeomPair> find_pairs(const mjModel& m) {
  std::vector<GeomPair> pairs;
  if (is_disabled(m, mjDSBL_CONSTRAINT | mjDSBL_CONTACT)) return pairs;
  const auto add = [&](int a, int b, int pair_id) {
    if (m.geom_type[a] > m.geom_type[b]) std::swap(a, b);
    pairs.push_back({a, b, pair_id});
  };

  std::set<std::pair<int, int>> explicit_pairs;
  for (int i = 0; i < m.npair; ++i) {
    const auto [a, b] = std::minmax(m.pair_geom1[i], m.pair_geom2[i]);
    explicit_pairs.emplace(a, b);
    if (m.body_weldid[m.geom_bodyid[a]] != m.body_weldid[m.geom_bodyid[b]]) add(a, b, i);
  }
  for (int a = 0; a < m.ngeom && pairs.size() <= kMaxPairs; ++a) {
    for (int b = a + 1; b < m.ngeom; ++b) {
      const bool have_affinity = ((m.geom_contype[a] & m.geom_conaffinity[b]) |
                                  (m.geom_contype[b] & m.geom_conaffinity[a])) != 0;
      if (have_affinity && bodies_collide(m, m.geom_bodyid[a], m.geom_bodyid[b]) &&
          !explicit_pairs.contains({a, b})) {
        add(a, b, -1);
      }
    }
  }
  return pairs;
}

void add_pairs(const mjModel& m, std::span<const TandemContactPair> sensors, Mechanism& mechanism) {
  for (int field = 0; field < m.nhfield; ++field) {
    mechanism.height_fields.push_back(make_height_field(m, field));
  }
  std::map<int, int> shape_of_geom;
  const auto shape = [&](int geom) {
    const auto [entry, is_new] = shape_of_geom.emplace(geom, mechanism.shapes.size());
    if (is_new) mechanism.shapes.push_back(make_shape(m, mechanism.bodies, geom));
    return entry->second;
  };

  std::map<std::tuple<bool, int, int, int>, std::vector<Pair>> groups;
  for (const auto [first, second, pair_id] : find_pairs(m)) {
    Pair pair{};
    pair.first = shape(first);
    pair.second = shape(second);
    const int condim =
        pair_id >= 0 ? read_pair_params(m, pair_id, pair) : mix_geom_params(m, first, second, pair);
    const int first_node = mechanism.shapes[pair.first].node;
    const int second_node = mechanism.shapes[pair.second].node;
    pair.sensors = first_node > second_node ? find_sensors(sensors, first, second)
                                            : find_sensors(sensors, second, first);
    const auto [other, node] = std::minmax(first_node, second_node);
    groups[{other != 0, node, other, condim}].push_back(std::move(pair));
  }
  for (const auto& [key, pairs] : groups) {
    const auto [is_coupled, node, other, condim] = key;
    const auto first = static_cast<int>(mechanism.pairs.size());
    mechanism.pairs.insert(mechanism.pairs.end(), pairs.begin(), pairs.end());
    mechanism.groups.push_back(
        {node, other, condim, first, static_cast<int>(mechanism.pairs.size())});
  }
  compute_bounding_spheres(mechanism);
}

}  // namespace tandem::simd
