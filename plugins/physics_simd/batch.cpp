#include "batch.hpp"

#ifdef __SSE__
#include <xmmintrin.h>
#endif

#include <cstring>

#include "parameters.hpp"
#include "support.hpp"
#include "tandem/sdk/settings.hpp"

namespace tandem::simd {
namespace {

// A saved batch is this version, then each environment's state, independent of the SIMD width.
constexpr float kStateFormat = 1;

// The velocities of a resting body decay into denormals, which are slow on x86.
struct FlushDenormals {
#ifdef __SSE__
  FlushDenormals() { _MM_SET_FLUSH_ZERO_MODE(_MM_FLUSH_ZERO_ON); }
  ~FlushDenormals() { _MM_SET_FLUSH_ZERO_MODE(before); }
  unsigned before = _MM_GET_FLUSH_ZERO_MODE();
#endif
};

}  // namespace

Model::Model(const TandemModelArgs& args) : mujoco::Model(args) {
  if (const std::string missing = find_unsupported(compiled()); !missing.empty()) {
    throw sdk::Error(TANDEM_UNSUPPORTED, std::string(args.path) +
                                             ": the simd engine does not simulate " + missing +
                                             "; use --sim mujoco");
  }
  const sdk::Settings settings(args.settings);
  kernel_ = choose_kernel(settings.integer("most_lanes", kMaxLanes, {1, kMaxLanes}));
  if (kernel_.make == nullptr) {
    settings.reject("most_lanes", "this build has no kernel so narrow; raise it");
  }
}

Batch::Batch(const Model& model, const TandemBatchArgs& args)
    : prototype_(model.specialise(args)),
      mechanism_(*prototype_, args),
      kernel_(model.kernel()),
      envs_(args.envs),
      arrays_(sdk::upgrade(args.arrays)),
      parameters_(args.parameters, args.parameters + args.parameter_count),
      workers_(args.workers) {
  const Layout& layout = mechanism_.layout;
  std::vector<float> nominal(layout.size);
  write_constants(*prototype_, mechanism_, {nominal.data(), 1});

  const ptrdiff_t padded_envs =
      (ptrdiff_t{envs_} + kernel_.lanes - 1) / kernel_.lanes * kernel_.lanes;
  data_ = hwy::AllocateAligned<float>(padded_envs * layout.size);
  if (!data_) throw std::bad_alloc();
  for (ptrdiff_t env = 0; env < padded_envs; ++env) {
    const Lane data = lane(env);
    for (int i = 0; i < layout.size; ++i) data[i] = nominal[i];
  }
}

uint64_t Batch::bytes(const Model& model, const TandemBatchArgs& args) {
  const Layout layout = Mechanism(model.compiled(), args).layout;
  return uint64_t{sizeof(float)} * args.envs * (layout.size + layout.state_size) +
         (args.workers + 1) * static_cast<uint64_t>(model.compiled().nbuffer);
}

// Made on first use, by the thread that will use it.
Batch::Worker& Batch::worker(int index) {
  Worker& worker = workers_.at(index);
  if (worker.stepper) return worker;
  if (!parameters_.empty()) {
    worker.model.reset(mj_copyModel(nullptr, prototype_.get()));
    worker.scratch.reset(mj_makeData(worker.model.get()));
  }
  worker.stepper = kernel_.make(mechanism_, arrays_);
  return worker;
}

Lane Batch::lane(ptrdiff_t env) const {
  const ptrdiff_t lane_index = env % kernel_.lanes;
  return {data_.get() + (env - lane_index) * mechanism_.layout.size + lane_index, kernel_.lanes};
}

void Batch::apply_parameters(Worker& worker, ptrdiff_t env) {
  if (parameters_.empty()) return;
  mujoco::set_parameters(*worker.model, parameters_, mujoco::row(arrays_.parameters, env),
                         *worker.scratch);
  write_constants(*worker.model, mechanism_, lane(env));
}

template <class IsSelected>
void Batch::advance(TandemRange range, int substeps, IsSelected is_selected) {
  Stepper& stepper = *worker(range.worker).stepper;
  [[maybe_unused]] const FlushDenormals flush_denormals;
  const int end = range.first + range.count;
  for (int first = range.first; first < end; first += kernel_.lanes) {
    Block block{lane(first).first, first, 0};
    for (int env = first; env < std::min(end, first + kernel_.lanes); ++env) {
      if (is_selected(env)) block.selected |= 1U << (env - first);
    }
    if (block.selected != 0) stepper.advance(block, substeps);
  }
}

void Batch::reset(TandemRange range, const uint8_t* mask) {
  const Layout& layout = mechanism_.layout;
  for (int env = range.first; env < range.first + range.count; ++env) {
    if (mask[env] == 0) continue;
    apply_parameters(worker(range.worker), env);
    const Lane data = lane(env);
    data.write(layout.qpos, mujoco::row(arrays_.qpos, env), prototype_->nq);
    data.write(layout.qvel, mujoco::row(arrays_.qvel, env), prototype_->nv);
    for (int i = layout.warm_start; i < layout.state_size; ++i) data[i] = 0;
    if (prototype_->nkey > 0) data.write(layout.activation, prototype_->key_act, prototype_->na);
  }
  advance(range, 0, [&](int env) { return mask[env] != 0; });
}

void Batch::step(TandemRange range, int substeps) {
  advance(range, substeps, [&](int env) { return arrays_.diverged[env] == 0; });
}

std::span<const std::byte> Batch::save() {
  saved_.assign(1, kStateFormat);
  for (int env = 0; env < envs_; ++env) {
    const Lane data = lane(env);
    for (int i = 0; i < mechanism_.layout.state_size; ++i) saved_.push_back(data[i]);
  }
  return std::as_bytes(std::span(saved_));
}

void Batch::restore(std::span<const std::byte> bytes) {
  const std::span<const std::byte> current = save();
  if (bytes.size() != current.size() ||
      std::memcmp(bytes.data(), current.data(), sizeof(float)) != 0) {
    throw sdk::Error(TANDEM_BAD_INPUT,
                     "the saved simd state is of another model, or of a newer release");
  }
  std::memcpy(saved_.data(), bytes.data(), bytes.size());
  const float* next = saved_.data() + 1;
  for (int env = 0; env < envs_; ++env) {
    const Lane data = lane(env);
    for (int i = 0; i < mechanism_.layout.state_size; ++i) data[i] = *next++;
    apply_parameters(worker(0), env);
  }
}

}  // namespace tandem::simd
