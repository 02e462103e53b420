// Vectors and wxyz quaternions.
#pragma once

#include <array>
#include <cmath>

namespace tandem::tasks {

using Vector = std::array<double, 3>;

inline constexpr Vector kDown{0, 0, -1};

constexpr double square(double x) { return x * x; }

inline Vector cross(const double* a, const double* b) {
  return {a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0]};
}

// A world vector in the axes of a frame with the given orientation.
inline Vector into_frame(const double* quaternion, const double* world) {
  const Vector once = cross(quaternion + 1, world);
  const Vector twice = cross(quaternion + 1, once.data());
  Vector local{};
  for (int i = 0; i < 3; ++i) local[i] = world[i] + 2 * (twice[i] - quaternion[0] * once[i]);
  return local;
}

// The world height of the frame's z axis: 1 upright, -1 upside down.
inline double uprightness(const double* quaternion) {
  return 1 - 2 * (square(quaternion[1]) + square(quaternion[2]));
}

// Turns an orientation about the world's z axis.
inline void turn_about_z(double* quaternion, double angle) {
  const double c = std::cos(angle / 2);
  const double s = std::sin(angle / 2);
  const auto [w, x, y, z] = std::array{quaternion[0], quaternion[1], quaternion[2], quaternion[3]};
  quaternion[0] = c * w - s * z;
  quaternion[1] = c * x - s * y;
  quaternion[2] = c * y + s * x;
  quaternion[3] = c * z + s * w;
}

}  // namespace tandem::tasks
