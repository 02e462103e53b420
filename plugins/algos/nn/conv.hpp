// Unpadded convolutions, each with an activation, and then one linear layer.
#pragma once

#include "nn/network.hpp"

namespace tandem::algos {

// An image's values are [rows, columns, channels]. A sequence is an image of one column.
struct ImageShape {
  int rows, columns, channels;

  int size() const { return rows * columns * channels; }
};

struct ConvLayer {
  int channels;
  int kernel, stride;  // along the rows, and along the columns if there are several

  // Its rows or columns are not positive if the kernel does not fit.
  ImageShape output(ImageShape input) const;
};

NetworkPtr make_conv(ImageShape input, std::vector<ConvLayer> layers, Activation activation,
                     int outputs);

}  // namespace tandem::algos
