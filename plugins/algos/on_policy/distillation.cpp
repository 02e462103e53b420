// Distillation by DAgger (Ross et al., arXiv 1011.0686). The student acts, the host's teacher
// labels each step with its own action, and the student regresses on the labels. It goes through a
// rollout in time order, in windows of `gradient_length` steps, so a recurrent student carries its
// state.
#include <ATen/TensorOperators.h>
#include <ATen/ops/full.h>
#include <ATen/ops/where.h>
#include <ATen/ops/zeros.h>

#include "common/torch_learner.hpp"
#include "nn/network_types.hpp"
#include "on_policy/gaussian_actor.hpp"

namespace tandem::algos {
namespace {

const sdk::TextList kDistillationMetrics({"imitation_loss"});

class Distillation : public TorchLearner {
 public:
  explicit Distillation(const PresetSettings& settings)
      : TorchLearner(settings.args()),
        inputs_(settings.args().observation_width),
        network_(read_actor(settings,
                            settings.pick<sdk::Numbers>({256, 256, 256}, {128, 64}, {256, 128}))),
        normalize_(settings.flag("normalize", settings.pick(false, true))),
        sigma_(settings.number("sigma", settings.pick(0.1, 0.2), {1e-6, 1e3})),
        epochs_(settings.integer("epochs", 2, {1, 1000})),
        window_(
            settings.integer("gradient_length", settings.pick(15, has_memory() ? 8 : 2), {1, 1e5})),
        is_huber_(settings.text("loss", "mse", {"mse", "huber"}) == "huber"),
        learning_rate_(settings.number("learning_rate", settings.pick(1e-3, 2e-3), sdk::kFraction)),
        max_gradient_norm_(
            settings.number("max_gradient_norm", settings.pick(0, 1), sdk::kNotNegative)) {
    plan_ = sdk::sized<TandemPlan>();
    plan_.schedule = TANDEM_SCHEDULE_ON_POLICY;
    plan_.envs = settings.args().envs > 0 ? settings.args().envs : settings.pick(4096, 256, 512);
    plan_.steps = settings.integer("steps", settings.pick(120, 16), {1, 1e5});
    if (plan_.steps % window_ != 0) {
      settings.reject(settings.has("gradient_length") ? "gradient_length" : "steps",
                      "algorithm.steps (" + std::to_string(plan_.steps) +
                          ") must be a multiple of algorithm.gradient_length (" +
                          std::to_string(window_) + "), or the last steps would give no gradient");
    }
    plan_.iterations = settings.pick(300, has_memory() ? 600 : 300);
    plan_.device_bytes = bytes_of_floats(
        12 * static_cast<double>(network_->parameter_count()) +
        3.0 * plan_.envs * (1.0 * plan_.steps * inputs_ + window_ * network_->sizes().activations));
    plan_.capabilities = TANDEM_LEARNER_HAS_PEERS;
    plan_.metrics = kDistillationMetrics.value();
    plan_.names_groups = 1;
    plan_.imitates = 1;
    GaussianActor::plan_acting(*network_, plan_);
  }

  void start(const TandemStartArgs& args) override {
    TorchLearner::start(args);
    student_.emplace(network_, inputs_, normalize_, sigma_, random_for("actor"), device_);
    rate_ = at::full({}, learning_rate_, floats());
    loss_sum_ = at::zeros({}, floats());
    if (has_memory()) hidden_ = at::zeros({plan_.envs, plan_.hidden_width}, floats());
  }

  void update(const TandemUpdateArgs& args) override {
    const TandemExperience experience = sdk::upgrade(args.experience);
    const Tensor end = borrow(experience.end, device_);
    const Tensor raw = borrow(experience.observation, device_);
    const Tensor valid = (end != int{TANDEM_END_DIVERGED}).unsqueeze(2);
    student_->normalizer.update(raw.flatten(0, 1), peers_);
    const Window all{student_->normalizer(raw),
                     at::where(valid, borrow(experience.teacher_action, device_), 0.0),
                     valid.to(at::kFloat), (end == int{TANDEM_END_NONE}).to(at::kFloat)};

    for (int epoch = 0; epoch < epochs_; ++epoch) {
      if (has_memory()) hidden_.copy_(borrow(experience.initial_hidden, device_));
      for (int64_t first = 0; first < plan_.steps; first += window_) {
        stop_if_asked(args);
        Window window = all;
        for (Tensor* column : window.columns()) *column = column->narrow(0, first, window_);
        graphs_.run(0, window.columns(), [&] { learn(window); });
      }
    }
    require_finite({student_->model.parameters()});
    args.metrics[0] =
        to_vector(loss_sum_)[0] * static_cast<double>(window_) / epochs_ / plan_.steps;
    loss_sum_.zero_();
  }

  // sigma is a setting, so it overrides the loaded value.
  void load(const TandemArchive& archive, TandemPart part) override {
    TorchLearner::load(archive, part);
    reset_sigma();
  }
  void warm_start(const TandemWarmStartArgs& args) override {
    TorchLearner::warm_start(args);
    reset_sigma();
  }
  std::unique_ptr<TandemPolicy> snapshot() const override { return student_->snapshot(); }
  void export_onnx(const TandemOnnxBuilder& builder) const override {
    student_->export_onnx(builder);
  }

 private:
  // Consecutive steps of all environments. Each tensor begins [steps, envs].
  struct Window {
    Tensor observation, label;
    Tensor weight;     // 0 where the step diverged, otherwise 1
    Tensor continues;  // 0 where the step ended its episode, otherwise 1

    std::vector<Tensor*> columns() { return {&observation, &label, &weight, &continues}; }
  };

  bool has_memory() const { return network_->sizes().hidden_width > 0; }
  void reset_sigma() const {
    student_->model.extra(student_->model.parameters().detach()).fill_(sigma_);
  }

  // One gradient step. Must be capturable; see Graphs::run.
  void learn(const Window& window) {
    const Model& student = student_->model;
    Memory memory(hidden_, window.continues);
    const Tensor mean = student(window.observation.flatten(0, 1), student.parameters(), memory);
    const Tensor error = (mean.view_as(window.label) - window.label) * window.weight;
    // Huber's loss is e^2 / 2 for |e| <= 1, and |e| - 1/2 beyond.
    const Tensor clipped = is_huber_ ? error.clamp(-1, 1) : Tensor();
    const Tensor loss = (is_huber_ ? clipped * (error - clipped / 2) : error.square()).mean();
    back_propagate(loss * window_);  // the sum of each step's mean
    peers_.average({student_->optimizer.gradient()});
    student_->optimizer.step(rate_, max_gradient_norm_);
    loss_sum_ += loss.detach();
    if (has_memory()) hidden_.copy_(memory.final_state().detach());
  }

  NamedTensors list(TandemPart part) const override {
    NamedTensors tensors;
    student_->list(part, tensors);
    return tensors;
  }

  const int inputs_;
  const NetworkPtr network_;
  const bool normalize_;
  const double sigma_;
  const int epochs_, window_;
  const bool is_huber_;
  const double learning_rate_, max_gradient_norm_;
  std::optional<GaussianActor> student_;
  Tensor rate_, loss_sum_;
  Tensor hidden_;  // [envs, hidden_width], at the start of the next window
};

}  // namespace

std::unique_ptr<TandemLearner> make_distillation(const TandemLearnerArgs& args) {
  return std::make_unique<Distillation>(PresetSettings(args));
}

}  // namespace tandem::algos
