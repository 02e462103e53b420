#include "experiment/learner_states.hpp"

#include "host/error.hpp"

namespace tandem {
namespace {

constexpr const char* kRoles = "cluster/roles";

std::string prefix_of(int rank) { return fmt::format("rank_{}/", rank); }

bool is_learner_tensor(const std::string& name) {
  return name.starts_with("learner/") || name.starts_with("policy_");
}

// Moves the tensors whose names `matches` into a new archive.
template <class Matches>
Archive extract_matching(Archive& archive, Matches matches) {
  Archive taken;
  taken.origin = archive.origin;
  for (auto next = archive.tensors.begin(); next != archive.tensors.end();) {
    const auto tensor = next++;
    if (matches(tensor->first)) taken.tensors.insert(archive.tensors.extract(tensor));
  }
  return taken;
}

Archive extract_rank(Archive& all, int rank) {
  const std::string prefix = prefix_of(rank);
  Archive stored =
      extract_matching(all, [&](const std::string& name) { return name.starts_with(prefix); });
  Archive part;
  for (auto& [name, tensor] : stored.tensors) {
    part.tensors[name.substr(prefix.size())] = std::move(tensor);
  }
  return part;
}

void check_weights(const Roles& roles, const Learner& learner, const Archive& differing) {
  Archive weights;
  learner.save(weights, TANDEM_PART_WEIGHTS);
  for (const auto& [name, tensor] : weights.tensors) {
    if (!differing.tensors.contains(name)) continue;
    return warn(
        fmt::format("rank {}: {} differs from rank 0's; give all learners the same hardware",
                    roles.all.rank(), name));
  }
}

}  // namespace

void gather_states(const Roles& roles, const Learner& learner, Archive& own) {
  std::map<std::string, uint32_t> checksums;
  for (const auto& [name, tensor] : own.tensors) {
    if (roles.learners > 1 && is_learner_tensor(name)) checksums[name] = crc32(tensor.bytes);
  }
  const Json first = Json::parse(roles.learning.broadcast(Json(checksums).dump()));
  if (!roles.is_root()) {
    Archive differing;
    for (const auto& [name, tensor] : own.tensors) {
      if (!first.contains(name) || first.at(name) != checksums.at(name)) {
        differing.tensors[name] = tensor;
      }
    }
    roles.all.send(0, Channel::kStorage, pack(differing));
    return check_weights(roles, learner, differing);
  }
  for (int rank = 1; rank < roles.learners; ++rank) {
    Archive part = unpack(roles.all.receive(rank, Channel::kStorage));
    for (auto& [name, tensor] : part.tensors) {
      own.tensors[prefix_of(rank) + name] = std::move(tensor);
    }
  }
  own.put(kRoles, *sdk::TensorView(std::vector<int32_t>{roles.learners, roles.collectors()}));
}

Checkpoint scatter_states(const Roles& roles, Checkpoint all) {
  Checkpoint learned{all.progress, extract_matching(all.archive, is_learner_tensor)};
  if (roles.learners > 1) {
    learned = decode_checkpoint(roles.learning.broadcast(encode_checkpoint(learned)),
                                learned.archive.origin);
  }
  Archive own;
  if (roles.is_root()) {
    own = extract_matching(all.archive,
                           [](const std::string& name) { return !name.starts_with("rank_"); });
    for (int rank = 1; rank < roles.learners; ++rank) {
      const Archive part = extract_rank(all.archive, rank);
      roles.all.send(rank, Channel::kStorage, pack(part.tensors.empty() ? own : part));
    }
  } else {
    own = unpack(roles.all.receive(0, Channel::kStorage));
  }
  own.tensors.merge(learned.archive.tensors);
  return {learned.progress, std::move(own)};
}

void warn_of_changed_roles(const Roles& roles, const Archive& archive) {
  std::vector<int32_t> counts{1, 0};
  if (archive.tensors.contains(kRoles)) archive.get(kRoles, *sdk::TensorView(counts));
  const int learners = counts[0];
  const int collectors = counts[1];
  if (learners == roles.learners && collectors == roles.collectors()) return;

  std::string message = fmt::format(
      "learners go from {} to {}, and collectors from {} to {}. Weights, optimisers, normalisers "
      "and curricula carry over.",
      learners, roles.learners, collectors, roles.collectors());
  if (roles.learners < learners) {
    message += fmt::format(
        " The environments and any replay of the learners from rank {} on do not, "
        "and each update has fewer rows.",
        roles.learners);
  } else if (roles.learners > learners) {
    message += fmt::format(
        " The learners from rank {} on start from copies of rank 0's environments "
        "with no replay, and each update has more rows.",
        learners);
  }
  if (collectors + roles.collectors() > 0) {
    message +=
        " Where environments are shared out anew, their episodes go on with other random "
        "numbers, and without the engine's own state, such as warm starts.";
  }
  warn(message);
}

}  // namespace tandem
