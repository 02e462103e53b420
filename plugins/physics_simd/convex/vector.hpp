// Scalar vectors and rotations in double precision, for the geometry that runs one lane at a time.
#pragma once

#include <cmath>

namespace tandem::simd::convex {

struct Vector {
  double x, y, z;

  double operator[](int axis) const { return axis == 0 ? x : axis == 1 ? y : z; }
};

inline Vector operator+(const Vector& a, const Vector& b) {
  return {a.x + b.x, a.y + b.y, a.z + b.z};
}
inline Vector operator-(const Vector& a, const Vector& b) {
  return {a.x - b.x, a.y - b.y, a.z - b.z};
}
inline Vector operator-(const Vector& a) { return {-a.x, -a.y, -a.z}; }
inline Vector operator*(double k, const Vector& a) { return {k * a.x, k * a.y, k * a.z}; }
inline double dot(const Vector& a, const Vector& b) { return a.x * b.x + a.y * b.y + a.z * b.z; }
inline double norm(const Vector& a) { return std::sqrt(dot(a, a)); }

inline Vector cross(const Vector& a, const Vector& b) {
  return {a.y * b.z - a.z * b.y, a.z * b.x - a.x * b.z, a.x * b.y - a.y * b.x};
}

// Zero becomes the z axis.
inline Vector normalised(const Vector& a) {
  const double length = norm(a);
  return length > 0 ? 1 / length * a : Vector{0, 0, 1};
}

inline Vector unit_vector(int axis) {
  return {axis == 0 ? 1.0 : 0.0, axis == 1 ? 1.0 : 0.0, axis == 2 ? 1.0 : 0.0};
}

inline int largest_axis(const Vector& a) {
  return a.x >= a.y && a.x >= a.z ? 0 : a.y >= a.z ? 1 : 2;
}

inline Vector absolute(const Vector& a) { return {std::abs(a.x), std::abs(a.y), std::abs(a.z)}; }

// Stored by columns.
struct Rotation {
  Vector x, y, z;

  Vector operator*(const Vector& a) const { return a.x * x + a.y * y + a.z * z; }
  Vector to_local(const Vector& a) const { return {dot(x, a), dot(y, a), dot(z, a)}; }
};

}  // namespace tandem::simd::convex
