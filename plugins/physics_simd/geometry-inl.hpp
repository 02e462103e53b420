// Vectors, rotations and symmetric matrices in three dimensions.
#if defined(TANDEM_SIMD_GEOMETRY_) == defined(HWY_TARGET_TOGGLE)
#ifdef TANDEM_SIMD_GEOMETRY_
#undef TANDEM_SIMD_GEOMETRY_
#else
#define TANDEM_SIMD_GEOMETRY_
#endif

#include "lanes-inl.hpp"
#include "mechanism.hpp"

HWY_BEFORE_NAMESPACE();
namespace tandem::simd::HWY_NAMESPACE {

struct Vec3 {
  Real x, y, z;
};

HWY_INLINE Vec3 broadcast(const Float3& a) { return {a[0], a[1], a[2]}; }
HWY_INLINE Vec3 operator+(const Vec3& a, const Vec3& b) {
  return {a.x + b.x, a.y + b.y, a.z + b.z};
}
HWY_INLINE Vec3 operator-(const Vec3& a, const Vec3& b) {
  return {a.x - b.x, a.y - b.y, a.z - b.z};
}
HWY_INLINE Vec3 operator-(const Vec3& a) { return {-a.x, -a.y, -a.z}; }
HWY_INLINE Vec3 operator*(Real k, const Vec3& a) { return {k * a.x, k * a.y, k * a.z}; }
HWY_INLINE Real dot(const Vec3& a, const Vec3& b) { return a.x * b.x + a.y * b.y + a.z * b.z; }
HWY_INLINE Vec3 abs(const Vec3& a) { return {abs(a.x), abs(a.y), abs(a.z)}; }
// The product of each component.
HWY_INLINE Vec3 scaled(const Vec3& a, const Vec3& b) { return {a.x * b.x, a.y * b.y, a.z * b.z}; }
HWY_INLINE Real norm(const Vec3& a) { return sqrt(dot(a, a)); }

HWY_INLINE Vec3 cross(const Vec3& a, const Vec3& b) {
  return {a.y * b.z - a.z * b.y, a.z * b.x - a.x * b.z, a.x * b.y - a.y * b.x};
}

// sum + a x b, grouped so that each product is fused with an addition.
HWY_INLINE Vec3 add_cross(const Vec3& sum, const Vec3& a, const Vec3& b) {
  return {sum.x + a.y * b.z - a.z * b.y, sum.y + a.z * b.x - a.x * b.z,
          sum.z + a.x * b.y - a.y * b.x};
}

HWY_INLINE Vec3 select(Mask m, const Vec3& if_true, const Vec3& if_false) {
  return {select(m, if_true.x, if_false.x), select(m, if_true.y, if_false.y),
          select(m, if_true.z, if_false.z)};
}

HWY_INLINE Vec3 normalised_or(const Vec3& a, const Vec3& fallback) {
  const Real length = norm(a);
  return select(length > kTiny, 1 / length * a, fallback);
}

HWY_INLINE void write_vector(const Vec3& vector, Real* components) {
  components[0] = vector.x;
  components[1] = vector.y;
  components[2] = vector.z;
}

// A 3x3 matrix, stored by columns.
struct Mat3 {
  Vec3 x, y, z;
};

HWY_INLINE Vec3 operator*(const Mat3& r, const Vec3& a) {
  return a.x * r.x + a.y * r.y + a.z * r.z;
}
// r^T a
HWY_INLINE Vec3 mul_transposed(const Mat3& r, const Vec3& a) {
  return {dot(r.x, a), dot(r.y, a), dot(r.z, a)};
}

HWY_INLINE Mat3 broadcast(const std::array<Float3, 3>& axes) {
  return {broadcast(axes[0]), broadcast(axes[1]), broadcast(axes[2])};
}
HWY_INLINE Mat3 operator*(const Mat3& a, const Mat3& b) { return {a * b.x, a * b.y, a * b.z}; }
// a^T b
HWY_INLINE Mat3 mul_transposed(const Mat3& a, const Mat3& b) {
  return {mul_transposed(a, b.x), mul_transposed(a, b.y), mul_transposed(a, b.z)};
}

struct Quaternion {
  Real w;
  Vec3 v;
};

HWY_INLINE Quaternion broadcast(const Float4& a) { return {a[0], {a[1], a[2], a[3]}}; }

HWY_INLINE Quaternion operator*(const Quaternion& a, const Quaternion& b) {
  return {a.w * b.w - dot(a.v, b.v), add_cross(a.w * b.v + b.w * a.v, a.v, b.v)};
}

HWY_INLINE Quaternion conjugate(const Quaternion& q) { return {q.w, -q.v}; }

// As in MuJoCo, a zero quaternion becomes the identity.
HWY_INLINE Quaternion normalised(const Quaternion& q) {
  const Real length = sqrt(q.w * q.w + dot(q.v, q.v));
  const Mask is_zero = length < kTiny;
  const Real scale = zero_unless(!is_zero, 1 / length);
  return {select(is_zero, 1, scale * q.w), scale * q.v};
}

HWY_INLINE Mat3 to_matrix(const Quaternion& q) {
  const auto& [x, y, z] = q.v;
  const Vec3 twice = q.v + q.v;
  return {
      {1 - twice.y * y - twice.z * z, twice.x * y + twice.z * q.w, twice.x * z - twice.y * q.w},
      {twice.x * y - twice.z * q.w, 1 - twice.x * x - twice.z * z, twice.y * z + twice.x * q.w},
      {twice.x * z + twice.y * q.w, twice.y * z - twice.x * q.w, 1 - twice.x * x - twice.y * y}};
}

// The exponential and logarithmic maps. A rotation vector is axis * angle.
HWY_INLINE Quaternion from_rotation_vector(const Vec3& rotation_vector) {
  const Real angle = max(norm(rotation_vector), kTiny);
  return {cos(0.5F * angle), sin(0.5F * angle) / angle * rotation_vector};
}

HWY_INLINE Vec3 to_rotation_vector(const Quaternion& q) {
  const Real sine = max(norm(q.v), kTiny);
  const Real angle = 2 * atan(sine / max(abs(q.w), kTiny));
  return select(q.w < 0, -angle, angle) / sine * q.v;
}

struct SymMat3 {
  Real xx, yy, zz, xy, xz, yz;

  HWY_INLINE Vec3 x() const { return {xx, xy, xz}; }
  HWY_INLINE Vec3 y() const { return {xy, yy, yz}; }
  HWY_INLINE Vec3 z() const { return {xz, yz, zz}; }
};

HWY_INLINE Vec3 operator*(const SymMat3& s, const Vec3& a) {
  return a.x * s.x() + a.y * s.y() + a.z * s.z();
}

HWY_INLINE SymMat3 operator+(const SymMat3& a, const SymMat3& b) {
  return {a.xx + b.xx, a.yy + b.yy, a.zz + b.zz, a.xy + b.xy, a.xz + b.xz, a.yz + b.yz};
}

// The upper triangle of a b^T, for terms of a sum that is symmetric.
HWY_INLINE SymMat3 outer(const Vec3& a, const Vec3& b) {
  return {a.x * b.x, a.y * b.y, a.z * b.z, a.x * b.y, a.x * b.z, a.y * b.z};
}

// r s r^T
HWY_INLINE SymMat3 rotate(const Mat3& r, const SymMat3& s) {
  return outer(r * s.x(), r.x) + outer(r * s.y(), r.y) + outer(r * s.z(), r.z);
}

}  // namespace tandem::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
#endif
