// The convex hull of a mesh, with a table that finds its support point in constant time.
#pragma once

#include <mujoco/mujoco.h>

#include "convex/polygon.hpp"

namespace tandem::simd::convex {

class Hull {
 public:
  struct Face {
    Vector normal;
    Polygon outline;
  };
  // A vertex as part of one face.
  struct Corner {
    int face;
    int next;                     // the following vertex of the face
    Quadrilateral quadrilateral;  // of the face, anchored at this corner
  };

  Hull(const mjModel& m, ptrdiff_t mesh);

  // The vertex that is furthest along `direction`.
  int support(const Vector& direction) const;
  const Vector& vertex(int index) const { return vertices_[index]; }
  std::span<const Corner> corners(int vertex) const { return corners_[vertex]; }
  const Face& face(const Corner& corner) const { return faces_[corner.face]; }
  // Of the faces at a vertex, the one whose normal is closest to `direction`.
  const Corner& aligned_corner(int vertex, const Vector& direction) const;

 private:
  // A square of `size` by `size` cells on one side of the cube map.
  struct Square {
    int side, row, column, size;
  };

  // Four vertices, in the layout that a 128-bit register compares at once.
  struct Candidates {
    using Floats = float __attribute__((vector_size(16)));
    using Indices = int __attribute__((vector_size(16)));
    Floats x, y, z;
    Indices vertex;
  };

  void fill_cells(const Square& square, const std::vector<int>& among,
                  std::vector<std::vector<int>>& cells) const;

  std::vector<Vector> vertices_;
  std::vector<std::vector<Corner>> corners_;  // for each vertex
  std::vector<Face> faces_;
  // A cube map of directions. Cell i lists the vertices that can be the support point of one of its
  // directions, in candidates_ from cell_starts_[i] up to cell_starts_[i + 1].
  int resolution_;
  std::vector<int> cell_starts_;
  std::vector<Candidates> candidates_;
};

}  // namespace tandem::simd::convex
