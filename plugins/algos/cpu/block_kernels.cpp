#include "cpu/block_kernels.hpp"

#include <algorithm>
#include <bit>
#include <cstdint>
#include <cstring>

// Highway compiles this file once for each instruction set, by including it again.
// Scalable vectors (SVE, RVV) have no size at compile time, so they cannot be array elements.
#define HWY_DISABLED_TARGETS (HWY_SVE | HWY_SVE2 | HWY_SVE_256 | HWY_SVE2_128 | HWY_RVV)
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cpu/block_kernels.cpp"
#include <hwy/foreach_target.h>

#include <hwy/highway.h>

#include "cpu/rows-inl.h"

HWY_BEFORE_NAMESPACE();
namespace tandem::algos::HWY_NAMESPACE::blocks {

using Tag = hn::CappedTag<float, 16>;
using WordTag = hn::RebindToUnsigned<Tag>;
using Floats = hn::Vec<Tag>;

constexpr size_t kLanes = hn::MaxLanes(Tag());
// A tile is two vectors wide, and its sums stay in registers.
constexpr size_t kTileRows = kLanes == 16 ? 8 : 6;
static_assert(kBlockRows % kTileRows == 0);

HWY_INLINE Floats elu(Floats x) {
  const Tag tag;
  return hn::IfThenElse(hn::Lt(x, hn::Zero(tag)), hn::Sub(exp_of_negative(tag, x), hn::Set(tag, 1)),
                        x);
}

struct Float32 {
  static constexpr size_t kRowsInWord = 1;
  static constexpr size_t words(size_t width) { return width; }

  static HWY_INLINE Floats multiply_add(Floats a, Floats b, Floats sum) {
    return hn::MulAdd(a, b, sum);
  }
  // Two rows of two vectors each.
  static HWY_INLINE void store(const Floats* values, const Operand& to, size_t row, size_t column) {
    const size_t stride = stride_for(to.width);
#pragma GCC unroll 4
    for (size_t i = 0; i < 4; ++i) {
      hn::Store(values[i], Tag(),
                to.column_pairs + (row + i / 2) * stride + column + i % 2 * kLanes);
    }
  }
  static HWY_INLINE Floats fetch(const float* row, size_t column, size_t vector) {
    return hn::Load(Tag(), row + column + vector * kLanes);
  }
};

template <bool kHasInstruction>
struct Bfloat16 {
  static constexpr size_t kRowsInWord = 2;
  static constexpr size_t words(size_t width) {
    return width / (2 * kLanes) * kLanes + HWY_MIN(width % (2 * kLanes), kLanes);
  }

  static HWY_INLINE Floats multiply_add(Floats a, Floats b, Floats sum) {
#if HWY_TARGET == HWY_AVX3 || HWY_TARGET == HWY_AVX3_DL
    if constexpr (kHasInstruction) {  // Highway 1.0 has no target with it
      asm("vdpbf16ps %2, %1, %0" : "+v"(sum.raw) : "v"(a.raw), "v"(b.raw));
      return sum;
    }
#endif
    return hn::MulAdd(half(a, 0), half(b, 0), hn::MulAdd(half(a, 1), half(b, 1), sum));
  }
  static HWY_INLINE void store(const Floats* values, const Operand& to, size_t row, size_t column) {
    const size_t stride = stride_for(to.width);
#pragma GCC unroll 2
    for (size_t i = 0; i < 2; ++i) {
      hn::Store(pair(values[2 * i], values[2 * i + 1]), Tag(),
                to.column_pairs + (row + i) * stride + column / 2);
      hn::Store(pair(values[i], values[2 + i]), Tag(),
                to.row_pairs + row / 2 * stride + column + i * kLanes);
    }
  }
  static HWY_INLINE Floats fetch(const float* row, size_t column, size_t vector) {
    return half(hn::Load(Tag(), row + column / 2), vector);
  }

 private:
  static HWY_INLINE Floats half(Floats pairs, size_t which) {
    const auto both = hn::BitCast(WordTag(), pairs);
    return hn::BitCast(Tag(), which == 0 ? hn::ShiftLeft<16>(both) : hn::And(both, high_half()));
  }
  static HWY_INLINE hn::Vec<WordTag> high_half() { return hn::Set(WordTag(), 0xffff0000U); }
  static HWY_INLINE Floats pair(Floats low, Floats high) {
    const auto half_ulp = hn::Set(WordTag(), 0x8000U);
    const auto first = hn::ShiftRight<16>(hn::Add(hn::BitCast(WordTag(), low), half_ulp));
    return hn::BitCast(
        Tag(), hn::OrAnd(first, hn::Add(hn::BitCast(WordTag(), high), half_ulp), high_half()));
  }
};

// left[row * row_stride + k * inner_stride] times right[k * right_stride + column], summed over k.
struct Product {
  const float* left;
  size_t row_stride, inner_stride, inner;
  const float* right;
  size_t right_stride;
};

// `sums` is [kTileRows, 2]. With one vector, its second column is left alone.
template <class Format, size_t kVectors>
HWY_INLINE void accumulate(const Product& p, size_t row, size_t column, Floats* sums) {
  const Tag tag;
  const float* left = p.left + row * p.row_stride;
  const float* right = p.right + column;
  for (size_t k = 0; k < p.inner; ++k, left += p.inner_stride, right += p.right_stride) {
    const Floats first = hn::Load(tag, right);
    const Floats second = hn::Load(tag, right + (kVectors - 1) * kLanes);
#pragma GCC unroll 8
    for (size_t i = 0; i < kTileRows; ++i) {
      const Floats value = hn::Set(tag, left[i * p.row_stride]);
      sums[2 * i] = Format::multiply_add(value, first, sums[2 * i]);
      if (kVectors == 2) sums[2 * i + 1] = Format::multiply_add(value, second, sums[2 * i + 1]);
    }
  }
}

HWY_INLINE void fill_tile(const float* start, size_t stride, Floats* sums) {
#pragma GCC unroll 16
  for (size_t i = 0; i < 2 * kTileRows; ++i)
    sums[i] = hn::Load(Tag(), start + i / 2 * stride + i % 2 * kLanes);
}

// result = start + the product, in float32. `start` has rows of `start_stride`.
template <class Format>
HWY_INLINE void add_product(const Product& p, size_t rows, size_t width, const float* start,
                            size_t start_stride, float* result) {
  const size_t stride = stride_for(width);
  for (size_t column = 0; column < width; column += 2 * kLanes) {
    for (size_t row = 0; row < rows; row += kTileRows) {
      Floats sums[2 * kTileRows];
      fill_tile(start + row * start_stride + column, start_stride, sums);
      if (column + kLanes < width) {
        accumulate<Format, 2>(p, row, column, sums);
      } else {
        accumulate<Format, 1>(p, row, column, sums);
      }
#pragma GCC unroll 16
      for (size_t i = 0; i < 2 * kTileRows; ++i) {
        hn::Store(sums[i], Tag(), result + (row + i / 2) * stride + column + i % 2 * kLanes);
      }
    }
  }
}

template <class Format>
HWY_INLINE Product over_columns(const Operand& x, const float* weight, size_t outputs) {
  return {x.column_pairs, stride_for(x.width), 1, Format::words(x.width),
          weight,         stride_for(outputs)};
}

HWY_INLINE size_t whole_tiles(size_t rows) {
  return (rows + kTileRows - 1) / kTileRows * kTileRows;
}

HWY_INLINE void add_to(float* sums, Floats first, Floats second) {
  hn::Store(hn::Add(hn::Load(Tag(), sums), first), Tag(), sums);
  hn::Store(hn::Add(hn::Load(Tag(), sums + kLanes), second), Tag(), sums + kLanes);
}

template <class Format>
void load(const float* source, size_t stride, size_t rows, const Operand& operand,
          float* column_sums) {
  const Tag tag;
  const Operand to = operand;
  for (size_t row = 0; row < whole_tiles(rows); row += 2) {
    for (size_t column = 0; column < padded_to_groups(to.width); column += 2 * kLanes) {
      const bool is_whole = row + 2 <= rows && column + 2 * kLanes <= to.width;
      Floats values[4];
#pragma GCC unroll 4
      for (size_t i = 0; i < 4; ++i) {
        const size_t own_row = row + i / 2;
        const size_t first = column + i % 2 * kLanes;
        const size_t offset = own_row * stride + first;
        if (HWY_LIKELY(is_whole)) {
          values[i] = hn::LoadU(tag, source + offset);
        } else if (own_row >= rows || first >= to.width) {
          values[i] = hn::Zero(tag);
        } else if (offset + kLanes <= (rows - 1) * stride + to.width) {
          values[i] = hn::IfThenElseZero(hn::FirstN(tag, HWY_MIN(to.width - first, kLanes)),
                                         hn::LoadU(tag, source + offset));
        } else {  // a whole vector would reach beyond the source
          float last[kLanes] = {};
          std::memcpy(last, source + offset, (to.width - first) * sizeof(float));
          values[i] = hn::LoadU(tag, last);
        }
      }
      Format::store(values, to, row, column);
      if (column_sums != nullptr)
        add_to(column_sums + column, hn::Add(values[0], values[2]), hn::Add(values[1], values[3]));
    }
  }
}

template <class Format>
void hidden_layer(const Operand& x, size_t rows, const float* weight, const float* bias,
                  Activation f, const Operand& output) {
  const auto apply = [is_elu = f == Activation::kElu](Floats sum) HWY_ATTR {
    return is_elu ? elu(sum) : hn::IfThenZeroElse(hn::Lt(sum, hn::Zero(Tag())), sum);
  };
  const Operand y = output;
  const Product product = over_columns<Format>(x, weight, y.width);
  for (size_t column = 0; column < padded_to_groups(y.width); column += 2 * kLanes) {
    for (size_t row = 0; row < rows; row += kTileRows) {
      Floats sums[2 * kTileRows];
      fill_tile(bias + column, 0, sums);
      accumulate<Format, 2>(product, row, column, sums);
#pragma GCC unroll 4
      for (size_t i = 0; i < kTileRows; i += 2) {
        const Floats values[]{apply(sums[2 * i]), apply(sums[2 * i + 1]), apply(sums[2 * i + 2]),
                              apply(sums[2 * i + 3])};
        Format::store(values, y, row + i, column);
      }
    }
  }
}

template <class Format>
void linear_layer(const Operand& x, size_t rows, const float* weight, const float* bias,
                  size_t outputs, float* y) {
  add_product<Format>(over_columns<Format>(x, weight, outputs), rows, outputs, bias, 0, y);
}

// elu'(z) = 1 + min(elu(z), 0)
template <class Format>
void input_gradient(const Operand& dy, size_t rows, const float* transposed, Activation f,
                    const Operand& x, const Operand& output, float* d_bias) {
  const Floats zero = hn::Zero(Tag());
  const Operand dx = output;
  const float* activations = x.column_pairs;
  const Product product = over_columns<Format>(dy, transposed, dx.width);
  for (size_t column = 0; column < padded_to_groups(dx.width); column += 2 * kLanes) {
    Floats column_sums[]{zero, zero};
    for (size_t row = 0; row < rows; row += kTileRows) {
      Floats sums[2 * kTileRows];
#pragma GCC unroll 16
      for (Floats& sum : sums) sum = zero;
      accumulate<Format, 2>(product, row, column, sums);
#pragma GCC unroll 16
      for (size_t i = 0; i < 2 * kTileRows; ++i) {
        const Floats activation =
            Format::fetch(activations + (row + i / 2) * stride_for(dx.width), column, i % 2);
        sums[i] = f == Activation::kElu ? hn::MulAdd(hn::Min(activation, zero), sums[i], sums[i])
                                        : hn::IfThenElseZero(hn::Gt(activation, zero), sums[i]);
        column_sums[i % 2] = hn::Add(column_sums[i % 2], sums[i]);
      }
#pragma GCC unroll 4
      for (size_t i = 0; i < kTileRows; i += 2) Format::store(sums + 2 * i, dx, row + i, column);
    }
    add_to(d_bias + column, column_sums[0], column_sums[1]);
  }
}

template <class Format>
void weight_gradient(const Operand& dy, size_t rows, const Operand& x, float* d_weight) {
  const size_t stride = stride_for(x.width);
  const Product product{dy.row_pairs,         1,
                        stride_for(dy.width), whole_tiles(rows) / Format::kRowsInWord,
                        x.row_pairs,          stride};
  add_product<Format>(product, dy.width, x.width, d_weight, stride, d_weight);
}

template <class Format>
constexpr BlockKernels kKernels{Format::kRowsInWord == 2,
                                kLanes,
                                load<Format>,
                                hidden_layer<Format>,
                                linear_layer<Format>,
                                input_gradient<Format>,
                                weight_gradient<Format>};

}  // namespace tandem::algos::HWY_NAMESPACE::blocks

namespace tandem::algos::HWY_NAMESPACE {

const BlockKernels* find_block_kernels(bool bfloat16) {
  if (!bfloat16) return &blocks::kKernels<blocks::Float32>;
#if HWY_TARGET == HWY_AVX3 || HWY_TARGET == HWY_AVX3_DL
  if (__builtin_cpu_supports("avx512bf16")) return &blocks::kKernels<blocks::Bfloat16<true>>;
#endif
  return &blocks::kKernels<blocks::Bfloat16<false>>;
}

}  // namespace tandem::algos::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace tandem::algos {

HWY_EXPORT(find_block_kernels);

const BlockKernels& BlockKernels::find(bool bfloat16) {
  return *HWY_DYNAMIC_DISPATCH(find_block_kernels)(bfloat16);
}

void BlockKernels::pack(const float* source, size_t inner, size_t inner_stride, size_t columns,
                        size_t column_stride, float* weight) const {
  const auto rounded = [](float value) { return std::bit_cast<uint32_t>(value) + 0x8000U; };
  // A few strided columns at a time stay in the cache.
  const size_t group = column_stride == 1 ? columns : 8;
  const size_t stride = stride_for(columns);
  const size_t distance = lanes;
  for (size_t first = 0; first < columns; first += group) {
    const size_t end = std::min(first + group, columns);
    for (size_t k = 0; !is_bfloat16 && k < inner; ++k) {
      for (size_t i = first; i < end; ++i)
        weight[k * stride + i] = source[k * inner_stride + i * column_stride];
    }
    for (size_t k = 0, word = 0; is_bfloat16 && k < inner; ++word) {
      const float* low = source + k * inner_stride;
      const float* high = k + distance < inner ? low + distance * inner_stride : low;
      const uint32_t mask = k + distance < inner ? 0xffff0000U : 0;
      for (size_t i = first; i < end; ++i) {
        weight[word * stride + i] = std::bit_cast<float>(rounded(low[i * column_stride]) >> 16 |
                                                         (rounded(high[i * column_stride]) & mask));
      }
      k += (word + 1) % distance == 0 ? distance + 1 : 1;
    }
  }
}

}  // namespace tandem::algos
#endif
