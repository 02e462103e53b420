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

// Each returns the contact's dimension.
int take_named_settings(const mjModel& m, ptrdiff_t i, Pair& pair) {
  const mjtNum* solimp = m.pair_solimp + mjNIMP * i;
  const mjtNum* friction_solref = m.pair_solreffriction + mjNREF * i;
  pair.margin = static_cast<float>(m.pair_margin[i]);
  pair.softness = make_softness(m, m.pair_solref + mjNREF * i, solimp);
  const bool has_own = (friction_solref[0] != 0 || friction_solref[1] != 0) &&
                       (friction_solref[0] > 0) == (friction_solref[1] > 0) &&
                       m.opt.cone == mjCONE_ELLIPTIC;
  pair.friction_damping =
      has_own ? make_softness(m, friction_solref, solimp).damping : pair.softness.damping;
  pair.friction_from = FrictionFrom::kPair;
  pair.element = static_cast<int>(i);
  return m.pair_dim[i];
}

int mix_settings(const mjModel& m, ptrdiff_t a, ptrdiff_t b, Pair& pair) {
  pair.margin = static_cast<float>(m.geom_margin[a] + m.geom_margin[b]);
  pair.friction_from = m.opt.fricmix == mjFRICMIX_MAX   ? FrictionFrom::kLarger
                       : m.opt.fricmix == mjFRICMIX_MIN ? FrictionFrom::kSmaller
                                                        : FrictionFrom::kGeometricMean;
  if (m.geom_priority[a] > m.geom_priority[b]) {
    pair.friction_from = FrictionFrom::kFirst;
    b = a;
  } else if (m.geom_priority[a] < m.geom_priority[b]) {
    pair.friction_from = FrictionFrom::kSecond;
    a = b;
  }

  const bool are_times = m.geom_solref[mjNREF * a] > 0 && m.geom_solref[mjNREF * b] > 0;
  std::array<mjtNum, mjNREF> solref{};
  std::array<mjtNum, mjNIMP> solimp{};
  for (int i = 0; i < mjNREF; ++i) {
    const double first = m.geom_solref[mjNREF * a + i];
    const double second = m.geom_solref[mjNREF * b + i];
    solref[i] = are_times ? (first + second) / 2 : std::min(first, second);
  }
  for (int i = 0; i < mjNIMP; ++i) {
    solimp[i] = (m.geom_solimp[mjNIMP * a + i] + m.geom_solimp[mjNIMP * b + i]) / 2;
  }
  pair.softness = make_softness(m, solref.data(), solimp.data());
  pair.friction_damping = pair.softness.damping;
  return std::max(m.geom_condim[a], m.geom_condim[b]);
}

Terrain make_terrain(const mjModel& m, ptrdiff_t field) {
  const Float4 size = to_floats<4>(m.hfield_size + 4 * field);
  Terrain terrain{
      m.hfield_nrow[field], m.hfield_ncol[field], size[0], size[1], size[2], -size[3], {}};
  const float* data = m.hfield_data + m.hfield_adr[field];
  terrain.heights.assign(data, data + ptrdiff_t{terrain.rows} * terrain.columns);
  for (float& height : terrain.heights) height *= terrain.top;
  return terrain;
}

Shape make_shape(const mjModel& m, const std::vector<Mount>& bodies, ptrdiff_t geom) {
  const Mount mount =
      bodies[m.geom_bodyid[geom]].nested(m.geom_pos + 3 * geom, m.geom_quat + 4 * geom);
  std::array<mjtNum, 9> rotation{};
  std::array<mjtNum, 9> axes{};
  mju_quat2Mat(rotation.data(), mount.quaternion.data());
  mju_transpose(axes.data(), rotation.data(), 3, 3);
  return {.geom = static_cast<int>(geom),
          .type = static_cast<mjtGeom>(m.geom_type[geom]),
          .node = mount.node,
          .centre = to_floats<3>(mount.position.data()),
          .axes = {to_floats<3>(&axes[0]), to_floats<3>(&axes[3]), to_floats<3>(&axes[6])},
          .size = to_floats<3>(m.geom_size + 3 * geom),
          .reach = static_cast<float>(m.geom_rbound[geom]),
          .terrain = m.geom_dataid[geom]};
}

std::vector<Reading> find_readings(std::span<const TandemContactPair> readings, int pushed_geom,
                                   int other_geom) {
  std::vector<Reading> found;
  for (int i = 0; i < std::ssize(readings); ++i) {
    const auto [geom, other] = readings[i];
    if (geom == pushed_geom && (other < 0 || other == other_geom)) found.push_back({i, 1});
    if (geom == other_geom && (other < 0 || other == pushed_geom)) found.push_back({i, -1});
  }
  return found;
}

void bound_nodes(Mechanism& mechanism) {
  std::vector<float> counts(mechanism.nodes.size());
  for (const Shape& shape : mechanism.shapes) {
    Float3& mean = mechanism.nodes[shape.node].bound.centre;
    const float count = ++counts[shape.node];
    for (int i = 0; i < 3; ++i) mean[i] += (shape.centre[i] - mean[i]) / count;
  }
  std::vector<float> margins(mechanism.shapes.size());
  for (const Pair& pair : mechanism.pairs) {
    margins[pair.first] = std::max(margins[pair.first], pair.margin);
  }
  for (size_t i = 0; i < margins.size(); ++i) {
    const Shape& shape = mechanism.shapes[i];
    auto& [centre, radius] = mechanism.nodes[shape.node].bound;
    const float distance = std::hypot(shape.centre[0] - centre[0], shape.centre[1] - centre[1],
                                      shape.centre[2] - centre[2]);
    radius = std::max(radius, distance + shape.reach + margins[i]);
  }
}

}  // namespace

std::vector<GeomPair> find_pairs(const mjModel& m) {
  std::vector<GeomPair> pairs;
  if (is_disabled(m, mjDSBL_CONSTRAINT | mjDSBL_CONTACT)) return pairs;
  const auto add = [&](int a, int b, int element) {
    if (m.geom_type[a] > m.geom_type[b]) std::swap(a, b);
    pairs.push_back({a, b, element});
  };

  std::set<std::pair<int, int>> named;
  for (int i = 0; i < m.npair; ++i) {
    const auto [a, b] = std::minmax(m.pair_geom1[i], m.pair_geom2[i]);
    named.emplace(a, b);
    if (m.body_weldid[m.geom_bodyid[a]] != m.body_weldid[m.geom_bodyid[b]]) add(a, b, i);
  }
  for (int a = 0; a < m.ngeom && pairs.size() <= kMostPairs; ++a) {
    for (int b = a + 1; b < m.ngeom; ++b) {
      const bool have_affinity = ((m.geom_contype[a] & m.geom_conaffinity[b]) |
                                  (m.geom_contype[b] & m.geom_conaffinity[a])) != 0;
      if (have_affinity && bodies_collide(m, m.geom_bodyid[a], m.geom_bodyid[b]) &&
          !named.contains({a, b})) {
        add(a, b, -1);
      }
    }
  }
  return pairs;
}

void add_pairs(const mjModel& m, std::span<const TandemContactPair> readings,
               Mechanism& mechanism) {
  for (int field = 0; field < m.nhfield; ++field) {
    mechanism.terrains.push_back(make_terrain(m, field));
  }
  std::map<int, int> shape_of_geom;
  const auto shape = [&](int geom) {
    const auto [entry, is_new] = shape_of_geom.emplace(geom, mechanism.shapes.size());
    if (is_new) mechanism.shapes.push_back(make_shape(m, mechanism.bodies, geom));
    return entry->second;
  };

  std::map<std::tuple<bool, int, int, int>, std::vector<Pair>> groups;
  for (const auto [first, second, element] : find_pairs(m)) {
    Pair pair{};
    pair.first = shape(first);
    pair.second = shape(second);
    const int dimension =
        element >= 0 ? take_named_settings(m, element, pair) : mix_settings(m, first, second, pair);
    const int first_node = mechanism.shapes[pair.first].node;
    const int second_node = mechanism.shapes[pair.second].node;
    pair.readings = first_node > second_node ? find_readings(readings, first, second)
                                             : find_readings(readings, second, first);
    const auto [other, node] = std::minmax(first_node, second_node);
    groups[{other != 0, node, other, dimension}].push_back(std::move(pair));
  }
  for (const auto& [key, pairs] : groups) {
    const auto [is_coupled, node, other, dimension] = key;
    const auto first = static_cast<int>(mechanism.pairs.size());
    mechanism.pairs.insert(mechanism.pairs.end(), pairs.begin(), pairs.end());
    mechanism.groups.push_back(
        {node, other, dimension, first, static_cast<int>(mechanism.pairs.size())});
  }
  bound_nodes(mechanism);
}

}  // namespace tandem::simd
