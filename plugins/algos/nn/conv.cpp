#include "nn/conv.hpp"

#include <ATen/ops/conv2d.h>
#include <ATen/ops/elu.h>
#include <ATen/ops/linear.h>

#include <span>

#include "nn/encoder.hpp"
#include "nn/network_types.hpp"

namespace tandem::algos {
namespace {

int kernel_columns(const ConvLayer& layer, ImageShape input) {
  return input.columns > 1 ? layer.kernel : 1;
}
int patch_size(const ConvLayer& layer, ImageShape input) {
  return layer.kernel * kernel_columns(layer, input) * input.channels;
}

// A dense layer on each patch of the image (im2col).
class ConvOp : public Op {
 public:
  ConvOp(DenseOp dense, const ConvLayer& layer, ImageShape input)
      : dense_(std::move(dense)),
        run_(static_cast<size_t>(kernel_columns(layer, input)) * input.channels) {
    const ImageShape output = layer.output(input);
    patches_ = static_cast<size_t>(output.rows) * output.columns;
    for (int64_t row = 0; row < output.rows; ++row) {
      for (int64_t column = 0; column < output.columns; ++column) {
        for (int i = 0; i < layer.kernel; ++i) {
          starts_.push_back(((row * layer.stride + i) * input.columns + column * layer.stride) *
                            input.channels);
        }
      }
    }
  }

  void run_cpu(CpuRows& rows) const override {
    const DenseLayer& layer = dense_.layer();
    float* patch = rows.spare[0];
    for (size_t row = 0; row < rows.count; ++row) {
      for (const int64_t start : starts_)
        patch = std::copy_n(rows.values + row * rows.stride + start, run_, patch);
    }
    apply_layer(layer, rows.spare[0], layer.inputs, rows.count * patches_, rows.spare[1]);
    for (size_t i = 0; i < rows.count * patches_; ++i) {
      std::copy_n(rows.spare[1] + i * DenseLayer::padded(layer.outputs), layer.outputs,
                  rows.values + i * layer.outputs);
    }
    rows.stride = patches_ * layer.outputs;
  }

  std::string write_onnx(OnnxGraph& graph, const std::string& x) const override {
    const std::string name = graph.next_name("conv");
    std::vector<int64_t> columns;
    for (const int64_t start : starts_) {
      for (size_t i = 0; i < run_; ++i) columns.push_back(start + static_cast<int64_t>(i));
    }
    const std::string patches = graph.reshape(graph.gather(x, columns, name + ".gathered"),
                                              dense_.layer().inputs, name + ".patches");
    return graph.reshape(dense_.write_onnx(graph, patches), patches_ * dense_.layer().outputs,
                         name);
  }

 private:
  DenseOp dense_;
  size_t run_;  // the values in one row of a patch, which are adjacent in the image
  size_t patches_ = 0;
  std::vector<int64_t> starts_;  // of each of those rows, patch by patch
};

class Conv : public Network {
 public:
  Conv(ImageShape input, std::vector<ConvLayer> layers, Activation activation, int outputs)
      : shapes_{input}, layers_(std::move(layers)), activation_(activation) {
    sizes_ = {.outputs = outputs, .widest = std::max(input.size(), outputs)};
    for (const ConvLayer& layer : layers_) {
      const int patch = patch_size(layer, shapes_.back());
      const ImageShape output = shapes_.emplace_back(layer.output(shapes_.back()));
      const int row = std::max(patch, static_cast<int>(DenseLayer::padded(layer.channels)));
      sizes_.widest = std::max(sizes_.widest, output.rows * output.columns * row);
      sizes_.activations += 2.0 * output.size();
      declare("conv_" + std::to_string(shapes_.size() - 1), layer.channels, patch);
    }
    declare("linear", outputs, shapes_.back().size());
  }

  // LibTorch's images are [B, channels, rows, columns], here with the channels last in memory.
  Tensor forward(const Tensor& rows, const Tensor& flat, Memory& /*memory*/) const override {
    const std::vector<Tensor> part = parts(flat);
    const ImageShape& input = shapes_.front();
    Tensor x = rows.view({-1, input.rows, input.columns, input.channels}).permute({0, 3, 1, 2});
    for (size_t i = 0; i < layers_.size(); ++i) {
      const ConvLayer& layer = layers_[i];
      const Tensor weight = part[2 * i]
                                .view({layer.channels, layer.kernel, -1, shapes_[i].channels})
                                .permute({0, 3, 1, 2});
      x = at::conv2d(x, weight, part[2 * i + 1], layer.stride);
      x = activation_ == Activation::kElu ? at::elu_(x) : x.relu_();
    }
    return at::linear(x.permute({0, 2, 3, 1}).flatten(1), part.end()[-2], part.back());
  }

  void freeze(const Tensor& flat, Ops& ops) const override {
    const std::vector<Tensor> part = parts(flat);
    for (size_t i = 0; i < layers_.size(); ++i) {
      ops.push_back(std::make_shared<ConvOp>(DenseOp(part[2 * i], part[2 * i + 1], activation_),
                                             layers_[i], shapes_[i]));
    }
    ops.push_back(std::make_shared<DenseOp>(part.end()[-2], part.back()));
  }

 private:
  // A kernel is a matrix [channels, patch], which Muon can step.
  void declare(const std::string& name, int64_t outputs, int64_t inputs) {
    const Parameter::Initializer init = Parameter::uniform(1 / std::sqrt(inputs));
    parameters_.push_back({name + "/weight", {outputs, inputs}, init});
    parameters_.push_back({name + "/bias", {outputs}, init});
  }

  std::vector<ImageShape> shapes_;  // the input, then each layer's output
  const std::vector<ConvLayer> layers_;
  const Activation activation_;
};

std::vector<ConvLayer> read_layers(const sdk::Settings& settings, ImageShape shape) {
  constexpr double kMaxPatchValues = 1 << 24;
  const std::vector<int> channels = settings.integers("channels", sdk::Numbers{16, 16}, {1, 1024});
  const std::vector<int> kernels = settings.integers("kernels", sdk::Numbers{4, 3}, {1, 64});
  const std::vector<int> strides = settings.integers("strides", sdk::Numbers{2, 2}, {1, 64});
  if (channels.empty() || channels.size() > kMaxLayers || kernels.size() != channels.size() ||
      strides.size() != channels.size()) {
    settings.reject("channels",
                    R"(give it, "kernels" and "strides" a value for each of 1 to 16 layers)");
  }
  std::vector<ConvLayer> layers;
  for (size_t i = 0; i < channels.size(); ++i) {
    const ConvLayer& layer = layers.emplace_back(ConvLayer{channels[i], kernels[i], strides[i]});
    const ImageShape output = layer.output(shape);
    if (output.rows < 1 || output.columns < 1) {
      settings.reject("kernels", "that of layer " + std::to_string(i + 1) +
                                     " is larger than its image of " + std::to_string(shape.rows) +
                                     " by " + std::to_string(shape.columns) +
                                     "; lower it or the strides, or use more pixels");
    }
    if (1.0 * output.rows * output.columns * std::max(patch_size(layer, shape), layer.channels) >
        kMaxPatchValues) {
      settings.reject("channels",
                      "a layer's patches have over the limit of 16 million values; use fewer");
    }
    shape = output;
  }
  return layers;
}

// The group's one image goes through the convolutions. Its frames and history are their channels.
const NetworkType kConvType("conv", [](const NetworkRequest& request) {
  const std::span terms(request.inputs.terms, request.inputs.term_count);
  const std::string label = request.settings.text("image", "");
  const auto is_chosen = [&](const TandemObservedTerm* term) {
    return term->shape[1] > 0 && (label.empty() || label == term->label);
  };
  if (std::count_if(terms.begin(), terms.end(), is_chosen) != 1) {
    request.settings.reject(
        label.empty() ? "type" : "image",
        std::string("needs one image among task.observations.") + request.inputs.name +
            R"(; add a term such as depth_camera, or give its label as "image")");
  }
  const TandemObservedTerm& image = **std::find_if(terms.begin(), terms.end(), is_chosen);
  const int32_t* plane = image.shape + (image.shape[2] > 0 ? 1 : 0);
  const int pixels = plane[0] * plane[1];
  const int end = image.column + image.width * image.history;
  Encoding encoding{nullptr, {{}, pixels}, {}};
  for (int first = image.column; first < end; first += pixels)
    encoding.encoded.blocks.push_back({first, 1});
  if (image.column > 0) encoding.kept.blocks.push_back({0, image.column});
  if (end < request.inputs.width) encoding.kept.blocks.push_back({end, request.inputs.width - end});
  const ImageShape shape{plane[0], plane[1], static_cast<int>(encoding.encoded.blocks.size())};
  const int features = request.settings.integer("features", 48, {1, kMaxLayerWidth});
  encoding.encoder =
      make_conv(shape, read_layers(request.settings, shape), Activation::kElu, features);
  const NetworkPtr encoder = encode(request.inputs.width, encoding);
  return chain("conv", encoder, request.head(encoder->sizes().outputs));
});

}  // namespace

ImageShape ConvLayer::output(ImageShape input) const {
  const auto length = [&](int size, int extent) {
    return size < extent ? 0 : (size - extent) / stride + 1;
  };
  return {length(input.rows, kernel), length(input.columns, kernel_columns(*this, input)),
          channels};
}

NetworkPtr make_conv(ImageShape input, std::vector<ConvLayer> layers, Activation activation,
                     int outputs) {
  return std::make_shared<Conv>(input, std::move(layers), activation, outputs);
}

}  // namespace tandem::algos
