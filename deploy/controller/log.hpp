// Prints lines from a thread of its own, since a paused terminal or a full pipe blocks the writer.
#pragma once

#include <cstdio>
#include <string>

#include "controller/worker.hpp"

namespace deploy {

class Log {
 public:
  void print(std::string line) {
    worker_.post([line = std::move(line)] {
      std::puts(line.c_str());
      std::fflush(stdout);
    });
  }

 private:
  Worker worker_;
};

}  // namespace deploy
