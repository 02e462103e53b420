#include "env/term_runner.hpp"

#include <span>

#include "tandem/sdk/random.hpp"

namespace tandem {

TermRunner::TermRunner(const Task& task, int envs, uint64_t seed, const TandemTermCall& common,
                       const TandemPhysicsArrays& wrench_arrays)
    : task_(task),
      terms_(task.all_terms()),
      envs_(envs),
      blocks_(task.variants.blocks(envs)),
      common_(common),
      wrench_arrays_(wrench_arrays) {
  // Keys derive from the term's id, so adding a term does not change the others' random numbers.
  for (const Term* term : terms_) {
    memory_.push_back({sdk::derive_key(seed, term->id), Table<float>(envs, term->info.state_width),
                       std::vector<double>(term->info.shared_width)});
  }
}

void TermRunner::invoke(const Term& term, Phase phase, TandemRange range, uint64_t step,
                        Table<float>* output) {
  const TandemTermApi& api = term.api;
  const auto function =
      std::array{api.run, api.reset, api.merge, api.place, api.resample}[static_cast<int>(phase)];
  if (function == nullptr) return;
  TermMemory& memory = memory_[term.index];
  TandemTermCall call = common_;
  if (&wrench_arrays_ != call.physics && term.applies_wrenches()) call.physics = &wrench_arrays_;
  if (!term.actuators.empty()) {
    call.action += term.column;
    call.previous_action += term.column;
  }
  call.range = served(term, range);
  call.random_key = random_key(term, phase);
  call.step = step;
  call.randomisation_withheld = 1 - randomisation_share(step);
  call.state = memory.state[0];
  call.shared = memory.shared.data();
  if (output != nullptr) {
    call.output = (*output)[0] + term.column + term.width() - term.info.width;
    call.output_stride = output->width();
  }
  if (output != nullptr && call.range.count < range.count) {
    for (ptrdiff_t env = range.first; env < end_of(range); ++env) {
      if (env >= call.range.first && env < end_of(call.range)) continue;
      std::fill_n(call.output + env * call.output_stride, term.info.width, 0.0F);
    }
  }
  const bool runs_apart = term.handles.size() > 1 && phase != Phase::kMerge;
  for (size_t i = 0; i < (runs_apart ? blocks_.size() : 1); ++i) {
    if (runs_apart) call.range = overlap(range, blocks_[i]);
    if (call.range.count > 0) sdk::call(function, term.handles[i].get(), &call);
  }
}

void TermRunner::invoke(const TermList& list, Phase phase, TandemRange range, uint64_t step,
                        Table<float>* output) {
  for (const Term& term : list.terms) invoke(term, phase, range, step, output);
}

void TermRunner::merge(uint64_t step, const Group& collectors) {
  bool merged = false;
  for (const Term* term : terms_) {
    invoke(*term, Phase::kMerge, {0, envs_, 0}, step);
    merged |= term->api.merge != nullptr && (term->info.flags & TANDEM_TERM_NO_MERGE) == 0;
  }
  if (merged && collectors.ranks() > 1) all_reduce_curricula(collectors);
}

void TermRunner::all_reduce_curricula(const Group& collectors) {
  std::vector<std::span<double>> parts{
      {common_.reward_weights, static_cast<size_t>(common_.reward_count)}};
  for (TermMemory& term : memory_) parts.emplace_back(term.shared);
  std::vector<double> sums;
  for (const auto& part : parts) sums.insert(sums.end(), part.begin(), part.end());
  collectors.sum(sums);
  auto sum = sums.begin();
  for (const auto& part : parts) {
    std::generate(part.begin(), part.end(), [&] { return *sum++ / collectors.ranks(); });
  }
}

NamedViews TermRunner::saved_state() const {
  NamedViews state;
  for (const Term* term : terms_) {
    const TermMemory& memory = memory_[term->index];
    if (memory.state.width() > 0) state.emplace_back("state/" + term->id, memory.state.view());
    if (!memory.shared.empty()) state.emplace_back("shared/" + term->id, memory.shared);
  }
  return state;
}

void TermRunner::save(Archive& archive) const { archive.put(saved_state()); }

void TermRunner::restore(const Archive& archive) {
  // A later version of a term may append to its state.
  for (const auto& [name, view] : saved_state()) archive.get_padded(name, *view);
}

}  // namespace tandem
