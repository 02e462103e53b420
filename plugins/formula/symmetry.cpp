// The formula is evaluated on random inputs and on their mirror image, as in polynomial identity
// testing. Each operation that is no arithmetic is replaced by a smooth function with the same
// symmetries, since a comparison or a clip may be constant on the samples, and would match
// anything.
#include "symmetry.hpp"

#include "frame_images.hpp"

namespace tandem::formula {
namespace {

constexpr int kSamples = 3;
using Samples = std::array<double, kSamples>;

double surrogate(Op op, double a, double b, double c) {
  const double rate = 1 + 0.1 * static_cast<int>(op);
  const auto even = [rate](double x) { return std::cos(rate * x); };
  const auto generic = [rate](double x) { return std::sin(rate * x + 0.7); };
  switch (op) {
    case Op::kAdd:
    case Op::kSubtract:
    case Op::kMultiply:
    case Op::kDivide:
    case Op::kNegate:
      with_function(op, [&](auto function) { c = function(a, b, 0); });
      return c;
    case Op::kAbs:
    case Op::kCos:
      return even(a);
    case Op::kSin:
    case Op::kTanh:
      return std::sin(rate * a);
    case Op::kAtan2:
      return std::sin(rate * a) * generic(b);
    case Op::kEqual:
    case Op::kNotEqual:
      return even(a - b);
    case Op::kLess:
    case Op::kLessEqual:
      return generic(a - b);
    case Op::kMin:
    case Op::kMax:
      return (a + b) / 2 + (op == Op::kMax ? 1 : -1) * std::cos(a - b);
    case Op::kClip:
      return a + even(a - b) - even(a - c);
    case Op::kWhere:
      return even(a) * b + (1 - even(a)) * c;
    default:
      return generic(a + generic(b));
  }
}

class Images {
 public:
  explicit Images(const sdk::Setup& setup) : setup_(setup), frames_(setup) {}

  // What the quantity becomes in the mirrored state, and its sign. The sign is NaN if not known.
  std::pair<Meaning, double> of(Meaning meaning) {
    const auto [object, sign] = find(meaning);
    meaning.object.object = object;
    return {meaning, object < 0 ? NAN : sign};
  }

 private:
  using Image = std::pair<int, double>;

  static Image in(TandemMirror mirror, int index) {
    return mirror.source == nullptr ? Image{-1, 0}
                                    : Image{mirror.source[index], mirror.sign[index]};
  }

  Image find(const Meaning& meaning) {
    // Under y -> -y: a position, a quaternion, a linear and an angular velocity.
    constexpr std::array kFrameSigns{1, -1, 1, 1, -1, 1, -1, 1, -1, 1, -1, 1, -1};
    const TandemRobot& robot = setup_.robot();
    const int object = meaning.object.object;
    switch (meaning.kind) {
      case Meaning::Kind::kJoint:
        for (int i = 0; i < robot.joint_count; ++i) {
          const auto [source, sign] = in(robot.mirror, i);
          if (robot.joints[i] == object && source >= 0) return {robot.joints[source], sign};
        }
        return {-1, 0};
      case Meaning::Kind::kAction:
        return in(setup_.action_mirror().view(), object);
      case Meaning::Kind::kCommand:
        return in(setup_.command_mirror(), object);
      case Meaning::Kind::kFrame:
        return {frames_.image(meaning.object, meaning.quantity >= TANDEM_FRAME_QUATERNION &&
                                                  meaning.quantity < TANDEM_FRAME_LINEAR_VELOCITY),
                kFrameSigns.at(meaning.quantity)};
      case Meaning::Kind::kContact:
        return {frames_.image(meaning.object, false), 1};
      default:
        return {object, 1};
    }
  }

  const sdk::Setup& setup_;
  tasks::FrameImages frames_;
};

Samples draw_samples(const Meaning& meaning, double sign) {
  sdk::Random random(static_cast<uint64_t>(meaning.kind) << 16 | meaning.quantity,
                     meaning.object.type, meaning.object.object);
  Samples samples{};
  for (double& sample : samples) sample = sign * random.uniform(0.5, 1.5);
  return samples;
}

// `input(meaning)` gives a quantity's samples. A load that has no meaning gives NaN.
template <class Input>
std::vector<Samples> evaluate(const Graph& graph, const std::map<NodeId, Meaning>& meanings,
                              Input input) {
  std::vector<Samples> values(graph.nodes().size());
  for (NodeId id = 0; id < std::ssize(values); ++id) {
    const Node& node = graph[id];
    if (const auto meaning = meanings.find(id); meaning != meanings.end()) {
      values[id] = input(meaning->second);
      continue;
    }
    for (int k = 0; k < kSamples; ++k) {
      const auto operand = [&](int i) {
        return node.operands[i] < 0 ? 0 : values[node.operands[i]][k];
      };
      values[id][k] = node.op == Op::kConstant ? node.constant
                      : node.op == Op::kLoad
                          ? NAN
                          : surrogate(node.op, operand(0), operand(1), operand(2));
    }
  }
  return values;
}

bool are_equal(const Samples& a, const Samples& b, double sign) {
  return std::equal(a.begin(), a.end(), b.begin(), [sign](double x, double y) {
    return std::abs(x - sign * y) <= 1e-7 * std::abs(x);
  });
}

}  // namespace

sdk::Mirror find_mirror(const sdk::Setup& setup, const Graph& graph,
                        const std::map<NodeId, Meaning>& meanings, const Nodes& outputs) {
  if (setup.joint_mirror().empty()) return {};
  Images images(setup);
  const auto plain =
      evaluate(graph, meanings, [](const Meaning& one) { return draw_samples(one, 1); });
  const auto mirrored = evaluate(graph, meanings, [&](const Meaning& one) {
    const auto [image, sign] = images.of(one);
    return draw_samples(image, sign);
  });
  const auto width = static_cast<int>(outputs.size());
  sdk::Mirror mirror{std::vector<int32_t>(width, -1), std::vector<float>(width)};
  for (int i = 0; i < width; ++i) {
    for (int j = i; j < width && mirror.source[i] < 0; ++j) {
      for (const float sign : {-1.0F, 1.0F}) {
        if (mirror.source[j] >= 0 || !are_equal(mirrored[outputs[i]], plain[outputs[j]], sign))
          continue;
        mirror.source[i] = j;
        mirror.source[j] = i;
        mirror.sign[i] = mirror.sign[j] = sign;
      }
    }
    if (mirror.source[i] < 0) return {};
  }
  return mirror;
}

}  // namespace tandem::formula
