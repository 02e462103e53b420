// What several test files need.
#pragma once

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <fstream>
#include <string>

#include "host/files.hpp"
#include "tandem/sdk/error.hpp"

namespace tandem {

using ::testing::AllOf;
using ::testing::HasSubstr;

struct TestFolder : TemporaryFolder {
  fs::path write(const std::string& name, const std::string& bytes) const {
    fs::create_directories((path() / name).parent_path());
    std::ofstream(path() / name, std::ios::binary) << bytes;
    return path() / name;
  }
};

// The message of the bad-input error that `action` must throw.
template <class Action>
std::string refusal(Action action) {
  try {
    action();
  } catch (const sdk::Error& error) {
    EXPECT_EQ(error.status(), TANDEM_BAD_INPUT) << error.what();
    return error.what();
  }
  ADD_FAILURE() << "nothing was refused";
  return "";
}

}  // namespace tandem
