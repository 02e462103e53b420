// The syntax of formulas: a subset of Python's expressions.
#pragma once

#include <stdexcept>
#include <string>
#include <vector>

namespace tandem::formula {

inline constexpr size_t kMaxLength = 4096;  // bytes
inline constexpr int kMaxNesting = 32;

// A problem at a byte of the formula's text.
struct FormulaError : std::runtime_error {
  FormulaError(size_t position, const std::string& problem)
      : std::runtime_error(problem), position(position) {}
  size_t position;
};

// In postfix order: each token takes its operands from a stack.
struct Token {
  enum class Kind {
    kNumber,
    kText,
    kName,
    kUnary,
    kBinary,
    kComparison,
    kChainedComparison,  // the second of a < b < c
    kOpen,               // begins the operands of the next three
    kCall,               // named by its kOpen
    kList,
    kSubscript,  // its operands are an index, or indices and kColon
    kColon
  };

  Kind kind;
  std::string text;
  size_t position;
};

std::vector<Token> parse(const std::string& text);

}  // namespace tandem::formula
