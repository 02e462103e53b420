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
                                      largest_quadrilateral(face.outline, k)});
    }
  }

  // At least two cells for each vertex.
  constexpr unsigned kMaxResolution = 32;
  const auto wanted = static_cast<unsigned>(std::sqrt(static_cast<double>(vertices_.size()) / 3));
  resolution_ = static_cast<int>(std::min(std::bit_ceil(wanted + 1), kMaxResolution));
  std::vector<int> all(vertices_.size());
  std::iota(all.begin(), all.end(), 0);
  std::vector<std::vector<int>> cells(size_t{6} * resolution_ * resolution_);
  for (int side = 0; side < 6; ++side) fill_cells({side, 0, 0, resolution_}, all, cells);
  cell_starts_.push_back(0);
  for (const std::vector<int>& cell : cells) {
    candidates_.insert(candidates_.end(), cell.begin(), cell.end());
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
    const Vector& rival = vertices_[furthest(kept, probe)];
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

int Hull::furthest(std::span<const int> among, const Vector& direction) const {
  int best = among.front();
  double best_distance = -HUGE_VAL;
  for (const int vertex : among) {
    const double distance = dot(vertices_[vertex], direction);
    best = distance > best_distance ? vertex : best;
    best_distance = std::max(best_distance, distance);
  }
  return best;
}

int Hull::support(const Vector& direction) const {
  const std::array cyclic{direction.x, direction.y, direction.z, direction.x, direction.y};
  const int axis = largest_axis(absolute(direction));
  const double half = 0.5 * resolution_;
  const double scale = half / std::abs(cyclic[axis]);
  const auto cell_along = [&](double component) {
    const double position = half + scale * component;  // NaN for a zero direction
    return position > 0 ? static_cast<int>(std::min(position, resolution_ - 1.0)) : 0;
  };
  const int side = 2 * axis + (cyclic[axis] < 0 ? 1 : 0);
  const int cell = (side * resolution_ + cell_along(cyclic[axis + 2])) * resolution_ +
                   cell_along(cyclic[axis + 1]);
  return furthest({&candidates_[cell_starts_[cell]], candidates_.data() + cell_starts_[cell + 1]},
                  direction);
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
