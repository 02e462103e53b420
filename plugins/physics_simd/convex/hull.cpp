#include "convex/hull.hpp"

#include <algorithm>
#include <bit>
#include <map>
#include <numeric>

namespace tandem::simd::convex {

Hull::Hull(const mjModel& m, ptrdiff_t mesh) {
  std::map<int, int> hull_vertex;
  for (ptrdiff_t i = 0; i < m.mesh_polynum[mesh]; ++i) {
    const ptrdiff_t polygon = m.mesh_polyadr[mesh] + i;
    const mjtNum* normal = m.mesh_polynormal + 3 * polygon;
    Face& face = faces_.emplace_back(Face{{normal[0], normal[1], normal[2]}, {}});
    std::vector<int> indices;
    for (const int vertex :
         std::span(m.mesh_polyvert + m.mesh_polyvertadr[polygon], m.mesh_polyvertnum[polygon])) {
      const float* point = m.mesh_vert + ptrdiff_t{3} * (m.mesh_vertadr[mesh] + vertex);
      face.outline.push_back({point[0], point[1], point[2]});
      const auto [entry, is_new] = hull_vertex.emplace(vertex, vertices_.size());
      if (is_new) vertices_.push_back(face.outline.back());
      indices.push_back(entry->second);
    }
    corners_.resize(vertices_.size());
    for (int k = 0; k < std::ssize(indices); ++k) {
      corners_[indices[k]].push_back({static_cast<int>(i), indices[(k + 1) % indices.size()],
                                      anchored_quadrilateral(face.outline, k)});
    }
  }

  // At least six cells for each vertex.
  constexpr unsigned kMaxResolution = 32;
  const auto wanted = static_cast<unsigned>(std::sqrt(static_cast<double>(vertices_.size())));
  resolution_ = static_cast<int>(std::min(std::bit_ceil(wanted + 1), kMaxResolution));
  std::vector<int> all(vertices_.size());
  std::iota(all.begin(), all.end(), 0);
  std::vector<std::vector<int>> cells(size_t{6} * resolution_ * resolution_);
  for (int side = 0; side < 6; ++side) fill_cells({side, 0, 0, resolution_}, all, cells);
  cell_starts_.push_back(0);
  for (const std::vector<int>& cell : cells) {
    for (size_t first = 0; first < cell.size(); first += 4) {
      Candidates& four = candidates_.emplace_back();
      for (size_t i = 0; i < 4; ++i) {
        four.vertex[i] = cell[std::min(first + i, cell.size() - 1)];
        const Vector& point = vertices_[four.vertex[i]];
        four.x[i] = static_cast<float>(point.x);
        four.y[i] = static_cast<float>(point.y);
        four.z[i] = static_cast<float>(point.z);
      }
    }
    cell_starts_.push_back(static_cast<int>(candidates_.size()));
  }
}

// A vertex that another exceeds at all four corners of a square is exceeded throughout it.
void Hull::fill_cells(const Square& square, const std::vector<int>& among,
                      std::vector<std::vector<int>>& cells) const {
  const int axis = square.side / 2;
  const auto direction = [&](double right, double up) {
    const double u = 2 * (square.column + right * square.size) / resolution_ - 1;
    const double v = 2 * (square.row + up * square.size) / resolution_ - 1;
    return (square.side % 2 == 0 ? 1 : -1) * unit_vector(axis) + u * unit_vector((axis + 1) % 3) +
           v * unit_vector((axis + 2) % 3);
  };
  const std::array corners{direction(0, 0), direction(0, 1), direction(1, 0), direction(1, 1)};
  std::vector<int> kept = among;
  for (const Vector& probe :
       {direction(0.5, 0.5), corners[0], corners[1], corners[2], corners[3]}) {
    const Vector& rival = vertices_[*std::max_element(kept.begin(), kept.end(), [&](int a, int b) {
      return dot(vertices_[a] - vertices_[b], probe) < 0;
    })];
    std::erase_if(kept, [&](int vertex) {
      return std::all_of(corners.begin(), corners.end(), [&](const Vector& corner) {
        return dot(rival - vertices_[vertex], corner) > 0;
      });
    });
  }
  if (square.size == 1) {
    cells[(square.side * resolution_ + square.row) * resolution_ + square.column] = kept;
    return;
  }
  const int half = square.size / 2;
  for (const int row : {square.row, square.row + half}) {
    for (const int column : {square.column, square.column + half}) {
      fill_cells({square.side, row, column, half}, kept, cells);
    }
  }
}

int Hull::support(const Vector& direction) const {
  const std::array cyclic{direction.x, direction.y, direction.z, direction.x, direction.y};
  const auto [x, y, z] = absolute(direction);
  const int axis = int{y > x && y >= z} + 2 * int{z > x && z > y};
  const double half = 0.5 * resolution_;
  const double scale = half / std::abs(cyclic[axis]);
  const auto cell_along = [&](double component) {
    // A zero direction gives NaN, and so the last cell.
    return static_cast<int>(std::min(resolution_ - 1.0, half + scale * component));
  };
  const int side = 2 * axis + int{cyclic[axis] < 0};
  const int cell = (side * resolution_ + cell_along(cyclic[axis + 2])) * resolution_ +
                   cell_along(cyclic[axis + 1]);

  const auto along = [&](const Candidates& four) {
    return static_cast<float>(direction.x) * four.x + static_cast<float>(direction.y) * four.y +
           static_cast<float>(direction.z) * four.z;
  };
  const Candidates* next = &candidates_[cell_starts_[cell]];
  Candidates::Floats furthest = along(*next);
  Candidates::Indices vertex = next->vertex;
  const auto keep_further = [&](Candidates::Floats distances, Candidates::Indices vertices) {
    vertex = distances > furthest ? vertices : vertex;
    furthest = distances > furthest ? distances : furthest;
  };
  while (++next < candidates_.data() + cell_starts_[cell + 1]) {
    keep_further(along(*next), next->vertex);
  }
  keep_further(__builtin_shufflevector(furthest, furthest, 2, 3, 0, 1),
               __builtin_shufflevector(vertex, vertex, 2, 3, 0, 1));
  keep_further(__builtin_shufflevector(furthest, furthest, 1, 0, 3, 2),
               __builtin_shufflevector(vertex, vertex, 1, 0, 3, 2));
  return vertex[0];
}

const Hull::Corner& Hull::aligned_corner(int vertex, const Vector& direction) const {
  const Corner* best = nullptr;
  double best_cosine = 0;
  for (const Corner& corner : corners_[vertex]) {
    if (const double cosine = dot(face(corner).normal, direction);
        best == nullptr || cosine > best_cosine) {
      best = &corner;
      best_cosine = cosine;
    }
  }
  return *best;
}

}  // namespace tandem::simd::convex
