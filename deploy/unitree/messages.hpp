// The parts of rt/lowstate and rt/lowcmd that are used, in one form for both families.
#pragma once

#include <optional>
#include <span>

#include "unitree/remote.hpp"

namespace deploy {

constexpr size_t kMostMotors = 35;

struct MotorState {
  double q = 0, dq = 0, tau = 0;
};

struct LowState {
  uint32_t tick = 0;  // milliseconds
  uint8_t mode_machine = 0;
  Quaternion orientation{};
  Vector angular_velocity{};
  std::array<MotorState, kMostMotors> motors{};
  Remote remote;
  bool has_valid_crc = true;  // false in a message to be sent gives it a wrong one
};

struct LowCommand {
  uint8_t mode_machine = 0;
  std::array<std::optional<MotorCommand>, kMostMotors> motors{};  // none: the motor is off
  // Of a received message: whether the Go2's head and level_flag, or the G1's mode_pr, ask for
  // control of the joints.
  bool has_valid_header = true;
  bool has_valid_crc = true;
};

// Unitree's CRC: CRC-32/MPEG-2 of the byte-swapped words.
uint32_t crc32(std::span<const uint32_t> words);

// `Message` is one of the structs of layouts.hpp. Encoding zeroes the padding and sets the CRC.
template <class Message>
void encode(const LowState& state, Message& message);
template <class Message>
void encode(const LowCommand& command, Message& message);
template <class Message>
void decode(const Message& message, LowState& state);
template <class Message>
void decode(const Message& message, LowCommand& command);

}  // namespace deploy
