// Checks an algorithm against the contract of algorithm.h, on synthetic experience.
#pragma once

#include <functional>

#include "conformance/subject.hpp"

namespace tandem::conformance {

// Makes another learner with the same settings and seed.
using MakeSubject = std::function<std::unique_ptr<Subject>()>;

struct AlgorithmCheck {
  std::string name;
  // The calling thread is bound to the device. It throws if the algorithm fails.
  void (*run)(const MakeSubject&);
};

std::vector<AlgorithmCheck> algorithm_checks();

}  // namespace tandem::conformance
