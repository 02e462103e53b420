#include <algorithm>

#include "convex/distance.hpp"

namespace tandem::simd::convex {
namespace {

// A convex polytope inside the Minkowski difference, around the origin.
class Polytope {
 public:
  static constexpr int kMaxVertices = 64;

  struct Face {
    Vector normal;
    double distance;
    std::array<int, 3> vertices;  // anticlockwise from outside
  };

  // Completes the simplex to a tetrahedron, with the points furthest from its line or plane.
  Polytope(const Solid& first, const Solid& second, const Simplex& simplex)
      : vertex_count_(static_cast<int>(simplex.count)) {
    std::copy_n(simplex.vertices.begin(), simplex.count, vertices_.begin());
    for (; vertex_count_ < 4; ++vertex_count_) {
      Vector direction{1, 0, 0};
      if (vertex_count_ == 2) {
        direction = cross(edge(0, 1), unit_vector(largest_axis(-absolute(edge(0, 1)))));
      } else if (vertex_count_ == 3) {
        direction = cross(edge(0, 1), edge(0, 2));
      }
      const SupportPoint ahead = support(first, second, direction);
      const SupportPoint behind = support(first, second, -direction);
      const bool is_ahead_further =
          dot(direction, ahead.point + behind.point - 2 * vertices_[0].point) > 0;
      vertices_[vertex_count_] = is_ahead_further ? ahead : behind;
    }
    if (dot(cross(edge(0, 1), edge(0, 2)), edge(0, 3)) > 0) std::swap(vertices_[0], vertices_[1]);
    add_face(0, 1, 2);
    add_face(0, 3, 1);
    add_face(0, 2, 3);
    add_face(1, 3, 2);
  }

  const Face& nearest_face() const {
    return *std::min_element(faces_.begin(), faces_.begin() + face_count_,
                             [](const Face& a, const Face& b) { return a.distance < b.distance; });
  }

  // Replaces the faces that see the new vertex by a fan from it to their horizon. False if there is
  // no room, or if rounding has split the horizon; the polytope is then unusable.
  bool expand(const SupportPoint& vertex, double coplanar) {
    if (vertex_count_ == kMaxVertices) return false;
    std::array<std::array<int, 2>, 3 * kMaxFaces> horizon;
    int edges = 0;
    int removed = 0;
    for (int i = face_count_ - 1; i >= 0; --i) {
      if (dot(faces_[i].normal, vertex.point) - faces_[i].distance <= coplanar) continue;
      for (int k = 0; k < 3; ++k) {
        const std::array reversed{faces_[i].vertices[(k + 1) % 3], faces_[i].vertices[k]};
        const auto shared = std::find(horizon.begin(), horizon.begin() + edges, reversed);
        if (shared == horizon.begin() + edges) {
          horizon[edges++] = {reversed[1], reversed[0]};
        } else {
          *shared = horizon[--edges];
        }
      }
      faces_[i] = faces_[--face_count_];
      ++removed;
    }
    if (edges < 3 || edges > removed + 2) return false;
    vertices_[vertex_count_] = vertex;
    for (int i = 0; i < edges; ++i) add_face(horizon[i][0], horizon[i][1], vertex_count_);
    ++vertex_count_;
    return true;
  }

  Simplex triangle(const Face& face) const {
    const auto [a, b, c] = face.vertices;
    return {{vertices_[a], vertices_[b], vertices_[c]}, 3};
  }

  // The point of the first solid that gives the origin's projection on the face.
  Vector witness(const Face& face) const {
    Vector sum{};
    double total = 0;
    for (int k = 0; k < 3; ++k) {
      const double area = dot(face.normal, cross(vertices_[face.vertices[(k + 1) % 3]].point,
                                                 vertices_[face.vertices[(k + 2) % 3]].point));
      sum = sum + area * vertices_[face.vertices[k]].on_first;
      total += area;
    }
    return total > 0 ? 1 / total * sum : vertices_[face.vertices[0]].on_first;
  }

 private:
  static constexpr int kMaxFaces = 2 * kMaxVertices - 4;

  Vector edge(int from, int to) const { return vertices_[to].point - vertices_[from].point; }

  void add_face(int a, int b, int c) {
    const Vector area = cross(edge(a, b), edge(a, c));
    const double length = norm(area);
    // A face of no area is never the nearest, and sees nothing.
    const Vector normal = length > 0 ? 1 / length * area : Vector{};
    faces_[face_count_++] = {
        normal, length > 0 ? dot(normal, vertices_[a].point) : HUGE_VAL, {a, b, c}};
  }

  std::array<SupportPoint, kMaxVertices> vertices_;
  std::array<Face, kMaxFaces> faces_;
  int vertex_count_, face_count_ = 0;
};

}  // namespace

Separation find_penetration(const Solid& first, const Solid& second, double tolerance,
                            Simplex& simplex) {
  constexpr double kCoplanar = 1e-6;  // of the tolerance
  Polytope polytope(first, second, simplex);
  Polytope::Face nearest = polytope.nearest_face();
  if (!(nearest.distance < HUGE_VAL)) {
    return {0, normalised(second.position - first.position), simplex.vertices[0].on_first};
  }
  while (true) {
    const SupportPoint vertex = support(first, second, nearest.normal);
    if (!(dot(nearest.normal, vertex.point) - nearest.distance > tolerance) ||
        !polytope.expand(vertex, kCoplanar * tolerance)) {
      break;
    }
    // The depth can only grow, unless rounding has turned a thin face over.
    const Polytope::Face& next = polytope.nearest_face();
    if (!(next.distance >= nearest.distance - tolerance && next.distance < HUGE_VAL)) break;
    nearest = next;
  }
  simplex = polytope.triangle(nearest);
  return {-nearest.distance, nearest.normal, polytope.witness(nearest)};
}

}  // namespace tandem::simd::convex
