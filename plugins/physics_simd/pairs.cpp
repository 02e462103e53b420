#include "pairs.hpp"

#include <map>
#include <set>
#include <tuple>

#include "shapes.hpp"

namespace tandem::simd {
namespace {

bool move_together(const mjModel& m, int first, int second) {
  return m.body_weldid[first] == m.body_weldid[second] ||
         (m.body_treeid[first] < 0 && m.body_treeid[second] < 0);
}

bool bodies_collide(const mjModel& m, int first, int second) {
  if (move_together(m, first, second)) return false;
  const int a = m.body_weldid[first];
  const int b = m.body_weldid[second];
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
int read_pair_params(const mjModel& m, ptrdiff_t i, double mass, Pair& pair) {
  const mjtNum* solimp = m.pair_solimp + mjNIMP * i;
  const mjtNum* friction_solref = m.pair_solreffriction + mjNREF * i;
  pair.margin = static_cast<float>(m.pair_margin[i]);
  pair.solver_params = make_solver_params(m, m.pair_solref + mjNREF * i, solimp, mass);
  const bool has_solreffriction = (friction_solref[0] != 0 || friction_solref[1] != 0) &&
                                  (friction_solref[0] > 0) == (friction_solref[1] > 0) &&
                                  m.opt.cone == mjCONE_ELLIPTIC;
  pair.friction_damping = has_solreffriction
                              ? make_solver_params(m, friction_solref, solimp, mass).damping
                              : pair.solver_params.damping;
  pair.friction_mix = FrictionMix::kPair;
  pair.pair_id = static_cast<int>(i);
  return m.pair_dim[i];
}

int mix_geom_params(const mjModel& m, ptrdiff_t a, ptrdiff_t b, double mass, Pair& pair) {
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
  pair.solver_params = make_solver_params(m, solref.data(), solimp.data(), mass);
  pair.friction_damping = pair.solver_params.damping;
  return std::max(m.geom_condim[a], m.geom_condim[b]);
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

}  // namespace

std::vector<GeomPair> find_pairs(const mjModel& m) {
  std::vector<GeomPair> pairs;
  if (is_disabled(m, mjDSBL_CONSTRAINT | mjDSBL_CONTACT)) return pairs;
  const auto add = [&](int a, int b, int pair_id) {
    if (m.geom_type[a] > m.geom_type[b]) std::swap(a, b);
    // As in MuJoCo, planes and height fields do not collide with each other.
    if (m.geom_type[b] > mjGEOM_HFIELD) pairs.push_back({a, b, pair_id});
  };

  std::set<std::pair<int, int>> explicit_pairs;
  for (int i = 0; i < m.npair; ++i) {
    const auto [a, b] = std::minmax(m.pair_geom1[i], m.pair_geom2[i]);
    explicit_pairs.emplace(a, b);
    if (!move_together(m, m.geom_bodyid[a], m.geom_bodyid[b])) add(a, b, i);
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
  ShapeTable shapes(m, mechanism);
  std::map<std::tuple<bool, int, int, int>, std::vector<Pair>> groups;
  for (const auto [first, second, pair_id] : find_pairs(m)) {
    Pair pair{};
    pair.first = shapes.shape(first);
    pair.second = shapes.shape(second);
    const double mass =
        std::min(tree_mass(m, m.geom_bodyid[first]), tree_mass(m, m.geom_bodyid[second]));
    const int condim = pair_id >= 0 ? read_pair_params(m, pair_id, mass, pair)
                                    : mix_geom_params(m, first, second, mass, pair);
    int node = mechanism.shapes[pair.first].frame;
    int other_frame = mechanism.shapes[pair.second].frame;
    const bool is_first = mechanism.node_of(node) > mechanism.node_of(other_frame);
    if (!is_first) std::swap(node, other_frame);
    pair.sensors =
        is_first ? find_sensors(sensors, first, second) : find_sensors(sensors, second, first);
    const bool is_coupled = mechanism.node_of(other_frame) != 0;
    groups[{is_coupled, node, other_frame, condim}].push_back(std::move(pair));
  }
  for (const auto& [key, pairs] : groups) {
    const auto [is_coupled, node, other_frame, condim] = key;
    add_group({node, mechanism.node_of(other_frame), other_frame, condim}, pairs, mechanism);
  }
  compute_bounding_spheres(mechanism);
}

}  // namespace tandem::simd
