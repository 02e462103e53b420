#include "experiment/onnx.hpp"

#include <protozero/pbf_writer.hpp>
#include <span>

#include "host/error.hpp"

namespace tandem {
namespace {

using Writer = protozero::pbf_writer;

constexpr int kIrVersion = 8;
constexpr int kOpset = 17;

// Field numbers and enumerations of onnx.proto.
enum ModelField { kModelIrVersion = 1, kModelProducer = 2, kModelGraph = 7, kModelOpset = 8 };
enum OpsetField { kOpsetVersion = 2 };
enum GraphField {
  kGraphNode = 1,
  kGraphName = 2,
  kGraphInitializer = 5,
  kGraphInput = 11,
  kGraphOutput = 12
};
enum NodeField { kNodeInput = 1, kNodeOutput = 2, kNodeOp = 4, kNodeAttribute = 5 };
enum AttributeField { kAttributeName = 1, kAttributeType = 20 };
enum TensorField { kTensorDims = 1, kTensorType = 2, kTensorName = 8, kTensorRawData = 9 };
enum ValueField { kValueName = 1, kValueType = 2, kTypeTensor = 1, kElementType = 1, kShape = 2 };
enum ShapeField { kShapeDimension = 1, kDimensionValue = 1, kDimensionName = 2 };
enum ElementType { kFloat = 1, kInt64 = 7 };

void add_constant(Writer& graph, const char* name, const DLTensor& tensor) {
  const bool is_float = sdk::same_dtype(tensor.dtype, sdk::dtype_of<float>());
  if (!is_float && !sdk::same_dtype(tensor.dtype, sdk::dtype_of<int64_t>())) {
    throw failure("the ONNX constant \"{}\" is neither float32 nor int64", name);
  }
  Writer constant(graph, kGraphInitializer);
  for (const int64_t extent : sdk::shape_of(tensor)) constant.add_int64(kTensorDims, extent);
  constant.add_int32(kTensorType, is_float ? kFloat : kInt64);
  constant.add_string(kTensorName, name);
  constant.add_bytes(kTensorRawData, sdk::elements<char>(tensor), sdk::byte_size(tensor));
}

void add_attribute(Writer& node, const TandemOnnxAttribute& given) {
  const bool is_list = (given.type & TANDEM_VALUE_LIST) != 0;
  const bool is_float = (given.type & ~TANDEM_VALUE_LIST) == TANDEM_VALUE_NUMBER;
  // FLOAT is 1, INT 2, FLOATS 6 and INTS 7; the field of each is the number after it.
  const int type = (is_float ? 1 : 2) + (is_list ? 5 : 0);
  Writer attribute(node, kNodeAttribute);
  attribute.add_string(kAttributeName, given.name);
  for (const double number : std::span(given.value.numbers, given.value.count)) {
    if (is_float) {
      attribute.add_float(type + 1, static_cast<float>(number));
    } else {
      attribute.add_int64(type + 1, static_cast<int64_t>(number));
    }
  }
  attribute.add_int32(kAttributeType, type);
}

void add_node(Writer& graph, const char* op, TandemValue inputs, TandemValue outputs,
              std::span<const TandemOnnxAttribute> attributes) {
  Writer node(graph, kGraphNode);
  for (const char* name : std::span(inputs.texts, inputs.count)) node.add_string(kNodeInput, name);
  for (const char* name : std::span(outputs.texts, outputs.count))
    node.add_string(kNodeOutput, name);
  node.add_string(kNodeOp, op);
  for (const TandemOnnxAttribute& attribute : attributes) add_attribute(node, attribute);
}

// A float32 tensor of [batch, width], or of [1, width].
void add_port(Writer& graph, GraphField field, const char* name, int width,
              bool is_batched = true) {
  Writer value(graph, field);
  value.add_string(kValueName, name);
  Writer type(value, kValueType);
  Writer tensor(type, kTypeTensor);
  tensor.add_int32(kElementType, kFloat);
  Writer shape(tensor, kShape);
  if (is_batched) {
    Writer(shape, kShapeDimension).add_string(kDimensionName, "batch");
  } else {
    Writer(shape, kShapeDimension).add_int64(kDimensionValue, 1);
  }
  Writer(shape, kShapeDimension).add_int64(kDimensionValue, width);
}

struct GraphBuilder {
  static GraphBuilder& of(void* context) { return *static_cast<GraphBuilder*>(context); }

  void add_state(const std::string& name, int width) {
    add_port(graph, kGraphInput, (name + "_in").c_str(), width);
    add_port(graph, kGraphOutput, (name + "_out").c_str(), width);
    states.push_back({name, width});
  }

  // The algorithm's "action" becomes the input of the task's clip, if that has one, and its "obs"
  // the output of any input map.
  sdk::TextList rename(TandemValue names) const {
    sdk::Texts renamed(names.texts, names.texts + names.count);
    if (clips) std::replace(renamed.begin(), renamed.end(), std::string("action"), kUnclipped);
    if (maps_input) std::replace(renamed.begin(), renamed.end(), std::string("obs"), kMapped);
    return sdk::TextList(renamed);
  }

  using Attributes = std::vector<std::pair<const char*, double>>;  // integers; "axes" is a list
  void add(const char* op, const sdk::Texts& inputs, const std::string& output,
           const Attributes& integers = {}) {
    std::vector<TandemOnnxAttribute> attributes;
    for (const auto& [name, value] : integers) {
      const int list = std::string_view(name) == "axes" ? TANDEM_VALUE_LIST : 0;
      attributes.push_back({name, TANDEM_VALUE_INTEGER | list, {1, &value, nullptr}});
    }
    add_node(graph, op, sdk::TextList(inputs).value(), sdk::TextList({output}).value(), attributes);
  }

  void add_input_map(const ControllerInput& map) {
    std::vector<int64_t> sources, gates;
    std::vector<float> weights, thresholds;
    for (const ControllerInput::Value& value : map.values) {
      sources.insert(sources.end(), value.sources.begin(), value.sources.end());
      gates.insert(gates.end(), value.gates.begin(), value.gates.end());
      weights.insert(weights.end(), {2 * value.weights[0], 2 * value.weights[1]});  // for the mean
      thresholds.push_back(value.threshold);
    }
    const int64_t count = std::ssize(map.values);
    add_constant(graph, "input_sources", *sdk::TensorView(sources.data(), {count, 2}));
    add_constant(graph, "input_weights", *sdk::TensorView(weights.data(), {count, 2}));
    add_constant(graph, "input_gates", *sdk::TensorView(gates.data(), {count, 3}));
    add_constant(graph, "input_thresholds", *sdk::TensorView(thresholds));
    const Attributes reduction{{"axes", 2}, {"keepdims", 0}};
    add("Gather", {"obs", "input_sources"}, "input_pairs", {{"axis", 1}});
    add("Mul", {"input_pairs", "input_weights"}, "input_products");
    add("ReduceMean", {"input_products"}, "input_values", reduction);
    add("Gather", {"obs", "input_gates"}, "gate_values", {{"axis", 1}});
    add("Abs", {"gate_values"}, "gate_sizes");
    add("ReduceMax", {"gate_sizes"}, "gate_largest", reduction);
    add("Greater", {"gate_largest", "input_thresholds"}, "gate_is_open");
    add("Cast", {"gate_is_open"}, "gate", {{"to", kFloat}});
    add("Mul", {"input_values", "gate"}, kMapped);
  }

  void add_clip(const Task& task) {
    std::vector<float> low(task.action_width(), std::numeric_limits<float>::lowest());
    std::vector<float> high(task.action_width(), std::numeric_limits<float>::max());
    for (const Term& term : task.actions.terms) {
      for (std::vector<float>* ends : {&low, &high}) term.clip_values(&(*ends)[term.column]);
    }
    add_constant(graph, "action_low", *sdk::TensorView(low));
    add_constant(graph, "action_high", *sdk::TensorView(high));
    add("Max", {kUnclipped, "action_low"}, "action_above_low");
    add("Min", {"action_above_low", "action_high"}, "action");
  }

  static inline const std::string kUnclipped = "unclipped_action";
  static inline const std::string kMapped = "mapped_obs";
  Writer graph;
  bool clips, maps_input;
  std::vector<OnnxModel::State> states{};
};

std::vector<OnnxModel::State> add_graph(Writer& model, const Learner& learner, const Task& task,
                                        const ControllerInput* input) {
  const std::vector<Term>& actions = task.actions.terms;
  GraphBuilder builder{
      {model, kModelGraph},
      std::any_of(actions.begin(), actions.end(), [](const Term& term) { return term.clip; }),
      input != nullptr};
  builder.graph.add_string(kGraphName, "policy");
  add_port(builder.graph, kGraphInput, "obs", input != nullptr ? input->width : task.actor().width,
           input == nullptr);
  add_port(builder.graph, kGraphOutput, "action", task.action_width(), input == nullptr);
  if (input != nullptr) builder.add_input_map(*input);
  learner.export_onnx(
      {sizeof(TandemOnnxBuilder), &builder,
       [](void* self, const char* name, const DLTensor* tensor, TandemError* error) {
         return sdk::guard(error,
                           [&] { add_constant(GraphBuilder::of(self).graph, name, *tensor); });
       },
       [](void* self, const char* op, TandemValue inputs, TandemValue outputs,
          const TandemOnnxAttribute* attributes, size_t count, TandemError* error) {
         return sdk::guard(error, [&] {
           GraphBuilder& own = GraphBuilder::of(self);
           add_node(own.graph, op, own.rename(inputs).value(), own.rename(outputs).value(),
                    {attributes, count});
         });
       },
       [](void* self, const char* name, int32_t width, TandemError* error) {
         return sdk::guard(error, [&] { GraphBuilder::of(self).add_state(name, width); });
       }});
  if (builder.clips) builder.add_clip(task);
  int exported = 0;
  for (const OnnxModel::State& state : builder.states) exported += state.width;
  if (exported != learner.plan().hidden_width) {
    throw failure("the algorithm exports {} floats of hidden state, and plans {}", exported,
                  learner.plan().hidden_width);
  }
  return builder.states;
}

std::string model_bytes(const std::function<void(Writer&)>& write_graph) {
  std::string bytes;
  Writer model(bytes);
  model.add_int64(kModelIrVersion, kIrVersion);
  model.add_string(kModelProducer, "tandem");
  write_graph(model);
  Writer(model, kModelOpset).add_int64(kOpsetVersion, kOpset);
  return bytes;
}

}  // namespace

OnnxModel onnx_model(const Learner& learner, const Task& task, const ControllerInput* input) {
  OnnxModel result;
  result.bytes =
      model_bytes([&](Writer& model) { result.states = add_graph(model, learner, task, input); });
  return result;
}

std::string linear_onnx_model(const DLTensor& weights) {
  return model_bytes([&](Writer& model) {
    GraphBuilder builder{{model, kModelGraph}, false, false};
    builder.graph.add_string(kGraphName, "policy");
    add_port(builder.graph, kGraphInput, "obs", static_cast<int>(weights.shape[0]));
    add_port(builder.graph, kGraphOutput, "action", static_cast<int>(weights.shape[1]));
    add_constant(builder.graph, "weights", weights);
    builder.add("MatMul", {"obs", "weights"}, "action");
  });
}

}  // namespace tandem
