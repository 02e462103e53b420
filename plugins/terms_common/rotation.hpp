// Vectors and wxyz quaternions.
#pragma once

#include <array>
#include <cmath>

namespace tandem::tasks {

using Vector = std::array<double, 3>;
using Quaternion = std::array<double, 4>;

inline constexpr Vector kDown{0, 0, -1};

constexpr double square(double x) { return x * x; }

inline Vector cross(const double* a, const double* b) {
  return {a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0]};
}

// A world vector in the axes of a frame. For q = (w, r) and t = r x v,
// R^T v = v + 2 (r x t - w t).
inline Vector rotate_inverse(const double* quaternion, const double* world) {
  const Vector t = cross(quaternion + 1, world);
  const Vector u = cross(quaternion + 1, t.data());
  Vector local{};
  for (int i = 0; i < 3; ++i) local[i] = world[i] + 2 * (u[i] - quaternion[0] * t[i]);
  return local;
}

// R[2][2], the cosine of the tilt: 1 upright, -1 upside down.
inline double uprightness(const double* quaternion) {
  return 1 - 2 * (square(quaternion[1]) + square(quaternion[2]));
}

inline Vector vector_at(const double* first) { return {first[0], first[1], first[2]}; }

inline Vector difference(const double* a, const double* b) {
  return {a[0] - b[0], a[1] - b[1], a[2] - b[2]};
}

inline double squared_distance(const double* a, const double* b) {
  return square(a[0] - b[0]) + square(a[1] - b[1]) + square(a[2] - b[2]);
}

inline Quaternion quat_conjugate(const double* q) { return {q[0], -q[1], -q[2], -q[3]}; }

// The Hamilton product: the rotation b, then a.
inline Quaternion quat_mul(const double* a, const double* b) {
  const Vector cross_term = cross(a + 1, b + 1);
  Quaternion result{a[0] * b[0] - a[1] * b[1] - a[2] * b[2] - a[3] * b[3]};
  for (int i = 1; i < 4; ++i) result[i] = a[0] * b[i] + b[0] * a[i] + cross_term[i - 1];
  return result;
}

// log(to * from^-1): the rotation vector, in world axes, of the shortest rotation between them.
inline Vector rotation_error(const double* from, const double* to) {
  const auto [w, x, y, z] = quat_mul(to, quat_conjugate(from).data());
  const double sine = std::sqrt(x * x + y * y + z * z);
  const double scale = sine > 0 ? std::copysign(2 * std::atan2(sine, std::abs(w)) / sine, w) : 0;
  return {scale * x, scale * y, scale * z};
}

// The yaw angle of the frame's x axis, projected on the ground.
inline double heading(const double* q) {
  return std::atan2(2 * (q[0] * q[3] + q[1] * q[2]), 1 - 2 * (square(q[2]) + square(q[3])));
}

// Roll about x, then pitch about y, then yaw about z, all of the world.
inline Quaternion from_euler(double roll, double pitch, double yaw) {
  const Quaternion x{std::cos(roll / 2), std::sin(roll / 2), 0, 0};
  const Quaternion y{std::cos(pitch / 2), 0, std::sin(pitch / 2), 0};
  const Quaternion z{std::cos(yaw / 2), 0, 0, std::sin(yaw / 2)};
  return quat_mul(z.data(), quat_mul(y.data(), x.data()).data());
}

// Rotates an orientation about the world's z axis, in place.
inline void apply_yaw(double* quaternion, double angle) {
  const double c = std::cos(angle / 2);
  const double s = std::sin(angle / 2);
  const auto [w, x, y, z] = std::array{quaternion[0], quaternion[1], quaternion[2], quaternion[3]};
  quaternion[0] = c * w - s * z;
  quaternion[1] = c * x - s * y;
  quaternion[2] = c * y + s * x;
  quaternion[3] = c * z + s * w;
}

}  // namespace tandem::tasks
