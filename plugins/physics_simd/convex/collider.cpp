#include "convex/collider.hpp"

#include <optional>

namespace tandem::simd::convex {
namespace {

// As in MuJoCo, features within about 5 degrees of parallel rest on each other.
constexpr double kParallelCosine = 0.996, kParallelSine = 0.0888;

// If the solid's lowest point over a face of the box is no deeper below that face than it is from
// the box's sides, the face's normal separates them best, and no search is needed.
std::optional<Separation> separation_from_face(const Solid& box, const Solid& solid) {
  if (box.type != mjGEOM_BOX) return {};
  const Vector centre = box.to_local(solid.position);
  const int axis = largest_axis(absolute(centre) - box.size);
  const Vector normal = box.rotation * ((centre[axis] < 0 ? -1 : 1) * unit_vector(axis));
  const Vector lowest = solid.support(-normal);
  const Vector clearance = box.size - absolute(box.to_local(lowest));
  const double distance = dot(normal, lowest - box.position) - box.size[axis];
  if (-distance > box.size[axis] ||
      std::min(clearance[(axis + 1) % 3], clearance[(axis + 2) % 3]) < std::max(-distance, 0.0)) {
    return {};
  }
  return Separation{distance, normal, lowest - distance * normal};
}

Separation separate(const Solid& first, const Solid& second, double limit, double tolerance,
                    Features& features) {
  if (const auto found = separation_from_face(first, second)) return *found;
  if (const auto found = separation_from_face(second, first)) {
    return {found->distance, -found->normal, found->on_first + found->distance * found->normal};
  }
  return find_separation(first, second, limit, tolerance, features);
}

}  // namespace

Vector Collider::collide(const Solid& first, const Solid& second, const ContactOptions& options,
                         Features& features, std::vector<ContactPoint>& contacts) {
  const double radii = first.radius() + second.radius();
  const auto [between_cores, normal, on_first] =
      separate(first, second, options.margin + radii, options.tolerance, features);
  const double distance = between_cores - radii;
  if (distance < options.margin &&
      !(options.has_multiple_contacts &&
        clip_features(first, second, normal, options.margin, contacts))) {
    contacts.push_back({distance, on_first + (first.radius() + distance / 2) * normal, normal});
  }
  return normal;
}

// Clips an incident face or edge to a reference face. False if that gives no contact.
//
// As in MuJoCo, of two parallel faces the first is the reference, and the second gives the normal.
// Otherwise the reference is the face that is closer to the normal, and it gives the normal.
bool Collider::clip_features(const Solid& first, const Solid& second, const Vector& normal,
                             double margin, std::vector<ContactPoint>& contacts) {
  const Extreme on_first(first, normal);
  const Extreme on_second(second, -normal);
  const Vector first_normal = on_first.face_normal();
  const Vector second_normal = on_second.face_normal();
  const bool has_two_faces = dot(first_normal, second_normal) < -kParallelCosine;
  const bool is_first = has_two_faces || dot(first_normal, normal) >= -dot(second_normal, normal);
  const Extreme& reference = is_first ? on_first : on_second;
  const Extreme& incident = is_first ? on_second : on_first;
  const Vector up = is_first ? first_normal : second_normal;
  if (dot(up, is_first ? normal : -normal) < kParallelCosine) return false;

  if (has_two_faces) {
    incident.face(incident_);
  } else if (!incident.edge(incident_) ||
             std::abs(dot(normalised(incident_[1] - incident_[0]), up)) > kParallelSine) {
    return false;
  }
  reference.face(reference_);
  clip(reference_, up, incident_, scratch_);

  const double radius = incident.solid().radius();
  const double level = dot(up, reference.point()) + radius;
  std::erase_if(incident_, [&](const Vector& point) { return !(dot(up, point) - level < margin); });
  const Vector towards_incident = has_two_faces ? -second_normal : up;
  for (const int i : balanced_quadrilateral(incident_)) {
    if (i < 0) break;
    const double distance = dot(up, incident_[i]) - level;
    const Vector on_reference = incident_[i] - (radius + distance) * up;
    contacts.push_back({distance, on_reference + distance / 2 * towards_incident,
                        is_first ? towards_incident : -up});
  }
  return !incident_.empty();
}

}  // namespace tandem::simd::convex
