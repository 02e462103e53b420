// In-hand rotation by rapid motor adaptation (Qi et al., arXiv 2210.04887), in one run.
//
// First PPO trains a teacher on the actor's newest frames and on z = tanh(encoder(privileged)).
// Then the teacher is frozen, and an adapter learns z from the actor's whole history, while the
// policy acts on the adapter's z. Only that policy is scored and exported.
#include <ATen/TensorOperators.h>
#include <ATen/ops/cat.h>
#include <ATen/ops/full.h>
#include <ATen/ops/tensor.h>
#include <ATen/ops/zeros.h>

#include <span>

#include "nn/conv.hpp"
#include "nn/encoder.hpp"
#include "nn/mlp.hpp"
#include "on_policy/ppo.hpp"

namespace tandem::algos {
namespace {

constexpr const char* kPrivileged = "privileged";
constexpr int kShortestHistory = 25;  // that the adapter's convolutions fit

// The networks, and the teacher's inputs: the actor's newest frames, then the privileged group.
struct HoraDesign {
  explicit HoraDesign(const PresetSettings& settings)
      : actor_inputs(settings.args().observation_width), teacher_args(settings.args()) {
    if (settings.text("memory", "none") != "none")
      settings.refuse_memory("hora, whose adapter reads a history");
    const TandemObservationGroup& actor = settings.group("plugin", "actor");
    const TandemObservationGroup& privileged = settings.group(
        "plugin", kPrivileged, R"(with terms such as "body_mass" and "geom_friction")");
    privileged_width = privileged.width;
    newest = Columns::newest(actor, settings.integer("policy_frames", 3, {1, 1000}));
    read_history(settings, actor);
    const int latents = settings.integer("latents", 8, {1, kMaxLayerWidth});
    const sdk::Numbers hidden = settings.pick<sdk::Numbers>({256, 128}, {64, 32});
    const int recent = newest.size();
    teacher_front =
        encode(recent + privileged_width,
               {make_mlp({settings.widths("encoder_hidden", hidden, privileged_width, latents)}),
                {{{recent, privileged_width}}},
                {{{0, recent}}},
                Squash::kTanh});
    const int width = settings.integer("adapter_width", 32, {1, 1024});
    adapter = make_conv({history.frames, 1, history.size() / history.frames},
                        {{width, 1, 1}, {width, 1, 1}, {width, 9, 2}, {width, 5, 1}, {width, 5, 1}},
                        Activation::kRelu, latents);
    teacher_args.observation_width = recent + privileged_width;
    if (teacher_args.mirror_problem == nullptr) mirror_teacher(actor, privileged);
  }

  void read_history(const PresetSettings& settings, const TandemObservationGroup& actor) {
    const std::span terms(actor.terms, actor.term_count);
    for (const TandemObservedTerm* term : terms)
      history.frames = std::max(history.frames, term->history);
    if (history.frames < kShortestHistory) {
      settings.reject("plugin", R"("hora" needs a history of at least 25 frames; give terms of )"
                                R"(task.observations.actor a "history", such as 30)");
    }
    // Each of the actor's columns is normalised as the teacher's nearest frame of that value is.
    int first = 0;
    for (size_t i = 0; i < terms.size(); ++i) {
      const TandemObservedTerm& term = *terms[i];
      if (term.history == history.frames) history.blocks.push_back({term.column, term.width});
      const int older = term.history - newest.blocks[i].width / term.width;
      for (int value = 0; value < term.history * term.width; ++value) {
        teacher_column.push_back(first + std::max(value / term.width - older, 0) * term.width +
                                 value % term.width);
      }
      first += newest.blocks[i].width;
    }
  }

  void mirror_teacher(const TandemObservationGroup& actor,
                      const TandemObservationGroup& privileged) {
    if (privileged.mirror.source == nullptr) {
      teacher_args.mirror_problem =
          R"(a term of task.observations.privileged has no mirror image; give it a "mirror")";
      return;
    }
    for (const int64_t column : newest.indices()) {
      mirror.source.push_back(static_cast<int32_t>(teacher_column[actor.mirror.source[column]]));
      mirror.sign.push_back(actor.mirror.sign[column]);
    }
    for (int i = 0; i < privileged_width; ++i) {
      mirror.source.push_back(newest.size() + privileged.mirror.source[i]);
      mirror.sign.push_back(privileged.mirror.sign[i]);
    }
    teacher_args.observation_mirror = mirror.view();
  }

  NetworkPtr make_teacher(const std::function<NetworkPtr(int)>& make_head) {
    const NetworkPtr head = make_head(teacher_front->sizes().outputs);
    student = chain("hora", encode(actor_inputs, {adapter, history, newest, Squash::kTanh}), head);
    return chain("hora", teacher_front, head);
  }

  int actor_inputs, privileged_width = 0;
  Columns newest, history;
  std::vector<int64_t> teacher_column;  // for each of the actor's
  sdk::Mirror mirror;
  TandemLearnerArgs teacher_args;  // valid only while the learner is made
  NetworkPtr teacher_front, adapter, student;
};

// The teacher, if there is one and the privileged group is given; otherwise the student.
class HoraPolicy : public TandemPolicy {
 public:
  HoraPolicy(const HoraDesign& design, std::optional<GaussianPolicy> teacher,
             GaussianPolicy student)
      : newest_(design.newest.indices()),
        actor_inputs_(design.actor_inputs),
        privileged_width_(design.privileged_width),
        teacher_(std::move(teacher)),
        student_(std::move(student)) {}

  void infer(const TandemInferArgs& args) const override { student_.infer(args); }
  void act(const TandemActArgs& args) const override {
    TandemActArgs own = args;
    if (!teacher_ || args.privileged == nullptr) {
      own.explore = 0;
      return student_.act(own);
    }
    const ptrdiff_t first = args.range.first;
    for (ptrdiff_t env = first; env < first + args.range.count; ++env) {
      for (const int64_t column : newest_)
        *own.scratch++ = args.observation[env * actor_inputs_ + column];
      own.scratch =
          std::copy_n(args.privileged + env * privileged_width_, privileged_width_, own.scratch);
    }
    teacher_->act_on(args.scratch, own);
  }

 private:
  std::vector<int64_t> newest_;
  int actor_inputs_, privileged_width_;
  std::optional<GaussianPolicy> teacher_;
  GaussianPolicy student_;
};

class Hora : private HoraDesign, public Ppo {
 public:
  explicit Hora(const PresetSettings& settings)
      : HoraDesign(settings),
        Ppo(teacher_args, {.actor = [this](const auto& head) { return make_teacher(head); }}),
        teacher_iterations_(
            settings.integer("teacher_iterations", settings_.decay_iterations, {1, 1e9})),
        adapter_rate_(settings.number("adapter_rate", settings.pick(3e-4, 1e-3), sdk::kFraction)),
        metrics_(with(plan_.metrics, "adapter_loss")),
        stores_(with(plan_.stores, kPrivileged)) {
    constexpr int kAdapterIterations = 60;
    plan_.iterations = teacher_iterations_ + kAdapterIterations;
    plan_.metrics = metrics_.value();
    plan_.stores = stores_.value();
    plan_.privileged_group = kPrivileged;
    plan_.inference_width = 0;
    plan_.scratch_width = std::max(plan_.scratch_width + settings_.actor_inputs,
                                   FrozenNetwork::scratch_width(student->sizes().widest));
    plan_.device_bytes += bytes_of_floats(
        12.0 * static_cast<double>(student->parameter_count()) +
        3.0 * plan_.envs * (1.0 * plan_.steps * actor_inputs + adapter->sizes().activations));
  }

  void start(const TandemStartArgs& args) override {
    Ppo::start(args);
    adapter_.emplace(adapter, random_for("adapter"), device_);
    adapter_optimizer_.emplace(adapter_->parameters());
    iterations_ = at::zeros({}, at::kLong);
    rate_ = at::full({}, adapter_rate_, floats());
    loss_sum_ = at::zeros({}, floats());
  }

  // The metrics of the other phase are 0.
  void update(const TandemUpdateArgs& args) override {
    std::fill_n(args.metrics, plan_.metrics.count, 0);
    TandemExperience experience = sdk::upgrade(args.experience);
    const Tensor raw = borrow(experience.observation, device_).flatten(0, 1);
    const Tensor privileged =
        borrow(group_in(experience, kPrivileged).observation, device_).flatten(0, 1);
    const Tensor inputs = at::cat({newest.of(raw), privileged}, 1);
    if (trains_teacher()) {
      std::array<int64_t, 3> shape{experience.end.shape[0], experience.end.shape[1],
                                   inputs.size(1)};
      experience.observation.data = inputs.data_ptr();
      experience.observation.byte_offset = 0;
      experience.observation.shape = shape.data();
      experience.observation.strides = nullptr;
      TandemUpdateArgs own = args;
      own.experience = &experience;
      Ppo::update(own);
    } else {
      args.metrics[plan_.metrics.count - 1] =
          train_adapter(raw, inputs, experience.end.shape[0], args);
    }
    iterations_ += 1;
  }

  std::unique_ptr<TandemPolicy> snapshot() const override {
    const GaussianActor& actor = weights_->actor;
    std::optional<GaussianPolicy> teacher;
    if (trains_teacher())
      teacher.emplace(actor.model.freeze(actor.normalizer), to_vector(actor.sigma()));
    return std::make_unique<HoraPolicy>(static_cast<const HoraDesign&>(*this), std::move(teacher),
                                        GaussianPolicy(frozen_student(), to_vector(actor.sigma())));
  }
  void export_onnx(const TandemOnnxBuilder& builder) const override {
    if (iterations_.item<int64_t>() <= teacher_iterations_) {
      warn("hora's adapter is not trained until after iteration " +
           std::to_string(teacher_iterations_) +
           ", so this policy acts badly; train on, or lower algorithm.teacher_iterations");
    }
    frozen_student().write_onnx(builder);
  }
  // The run begins again with its first phase.
  void warm_start(const TandemWarmStartArgs& args) override {
    if (std::count(args.stored_column, args.stored_column + actor_inputs, -1) != 0) {
      throw sdk::Error(TANDEM_BAD_INPUT,
                       "hora cannot add observations to a trained policy; list them as they were");
    }
    load(*args.archive, TANDEM_PART_WEIGHTS);
    iterations_.zero_();
  }

 private:
  static sdk::TextList with(TandemValue list, const char* last) {
    sdk::Texts texts(list.texts, list.texts + list.count);
    texts.emplace_back(last);
    return sdk::TextList(texts);
  }

  bool trains_teacher() const { return iterations_.item<int64_t>() < teacher_iterations_; }
  Tensor for_student(const Tensor& of_teacher) const {
    return of_teacher.index_select(0, at::tensor(teacher_column, at::kLong));
  }

  // The adapter, then the teacher's head.
  FrozenNetwork frozen_student() const {
    const GaussianActor& teacher = weights_->actor;
    const Tensor head = teacher.model.parameters().slice(0, teacher_front->parameter_count());
    return freeze(student, at::cat({adapter_->parameters(), head}),
                  for_student(teacher.normalizer.mean()), for_student(teacher.normalizer.scale()));
  }

  // One gradient step for each step of the rollout. Returns the mean loss.
  double train_adapter(const Tensor& raw, const Tensor& inputs, int64_t steps,
                       const TandemUpdateArgs& args) {
    const GaussianActor& teacher = weights_->actor;
    Memory none;
    const Tensor latent =
        teacher_front
            ->forward(teacher.normalizer(inputs), teacher.model.parameters().detach(), none)
            .slice(1, newest.size());
    const Tensor frames =
        history.of((raw - for_student(teacher.normalizer.mean()).to(device_))
                       .mul_(for_student(teacher.normalizer.scale()).to(device_)));
    for (int64_t step = 0; step < steps; ++step) {
      stop_if_asked(args);
      Tensor rows = frames.chunk(steps)[step];
      Tensor label = latent.chunk(steps)[step].contiguous();
      graphs_.run(1, {&rows, &label}, [&] {
        const Tensor loss = ((*adapter_)(rows).tanh() - label).square().mean();
        back_propagate(loss);
        peers_.average({adapter_optimizer_->gradient()});
        adapter_optimizer_->step(rate_, 0);
        loss_sum_ += loss.detach();
      });
    }
    require_finite({adapter_->parameters()});
    const double mean = to_vector(loss_sum_)[0] / static_cast<double>(steps);
    loss_sum_.zero_();
    return mean;
  }

  NamedTensors list(TandemPart part) const override {
    NamedTensors tensors = Ppo::list(part);
    adapter_->list("adapter", tensors);
    tensors.emplace_back("hora/iterations", iterations_);
    if (part == TANDEM_PART_ALL) adapter_optimizer_->list("adapter", tensors);
    return tensors;
  }

  const int teacher_iterations_;
  const double adapter_rate_;
  const sdk::TextList metrics_, stores_;
  std::optional<Model> adapter_;
  std::optional<Adam> adapter_optimizer_;
  Tensor iterations_, rate_, loss_sum_;
};

}  // namespace

std::unique_ptr<TandemLearner> make_hora(const TandemLearnerArgs& args) {
  return std::make_unique<Hora>(PresetSettings(args));
}

}  // namespace tandem::algos
