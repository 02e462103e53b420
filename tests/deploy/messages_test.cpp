// The controller and the stand-in share this code, so it is compared with Unitree's bytes here.
#include "unitree/messages.hpp"

#include <gtest/gtest.h>

#include <cstring>

#include "unitree/layouts.hpp"

namespace deploy {
namespace {

template <class Value, class Message>
Value at(const Message& message, size_t offset) {
  Value value;
  std::memcpy(&value, reinterpret_cast<const char*>(&message) + offset, sizeof value);
  return value;
}

template <class Message>
bool is_signed(const Message& message) {
  return crc32(at<std::array<uint32_t, sizeof message / 4 - 1>>(message, 0)) ==
         at<uint32_t>(message, sizeof message - 4);
}

LowCommand command_for_motor_2() {
  LowCommand command{.mode_machine = 5};
  command.motors[2] = {.q = 1, .dq = 2, .tau = 3, .kp = 4, .kd = 5};
  return command;
}

using FiveFloats = std::array<float, 5>;

TEST(UnitreeMessages, TheCrcHasItsCheckValues) {
  EXPECT_EQ(crc32(std::array{0U}), 0xC704DD7B);
  EXPECT_EQ(crc32(std::array{1U, 2U, 3U}), 0x64C51784);
}

TEST(UnitreeMessages, AGo2CommandHasItsHeaderModesAndZeroPadding) {
  GoLowCmd message;
  std::memset(&message, 0xAA, sizeof message);
  encode(command_for_motor_2(), message);
  EXPECT_EQ(at<uint32_t>(message, 0), 0x00FFEFFE);
  EXPECT_EQ(at<uint32_t>(message, 24 + 36), 0);
  EXPECT_EQ(at<uint32_t>(message, 24 + 2 * 36), 1);
  EXPECT_EQ(at<FiveFloats>(message, 24 + 2 * 36 + 4), (FiveFloats{1, 2, 3, 4, 5}));
  EXPECT_TRUE(is_signed(message));
}

TEST(UnitreeMessages, AG1CommandHasItsModes) {
  HgLowCmd message;
  encode(command_for_motor_2(), message);
  EXPECT_EQ(at<uint32_t>(message, 0), 0x0500);
  EXPECT_EQ(at<uint32_t>(message, 4 + 2 * 28), 1);
  EXPECT_EQ(at<FiveFloats>(message, 4 + 2 * 28 + 4), (FiveFloats{1, 2, 3, 4, 5}));
  EXPECT_TRUE(is_signed(message));
}

TEST(UnitreeMessages, AChangedCommandIsNoticed) {
  HgLowCmd message;
  encode(command_for_motor_2(), message);
  LowCommand read;
  decode(message, read);
  EXPECT_TRUE(read.has_valid_crc && read.has_valid_header);
  message.mode_pr = 1;
  decode(message, read);
  EXPECT_FALSE(read.has_valid_crc || read.has_valid_header);
}

TEST(UnitreeMessages, TheRemoteHasItsBitsAndOffsets) {
  LowState state;
  state.remote = {.buttons = parse_buttons("L2+A"), .lx = 1, .rx = 2, .ry = 3, .l2 = 4, .ly = 5};
  GoLowState message;
  encode(state, message);
  EXPECT_EQ(at<uint16_t>(message, 1104 + 2), 1 << 5 | 1 << 8);
  EXPECT_EQ(at<FiveFloats>(message, 1104 + 4), (FiveFloats{1, 2, 3, 4, 5}));
  EXPECT_TRUE(is_signed(message));
  EXPECT_EQ(parse_buttons("R1+X"), 1 << 0 | 1 << 10);
  EXPECT_EQ(parse_buttons("Start+B+up"), 1 << 2 | 1 << 9 | 1 << 12);
}

}  // namespace
}  // namespace deploy
