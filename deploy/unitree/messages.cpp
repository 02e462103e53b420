#include "unitree/messages.hpp"

#include <algorithm>
#include <boost/crc.hpp>
#include <cstring>

#include "unitree/layouts.hpp"

namespace deploy {
namespace {

constexpr std::array<uint8_t, 2> kGoHead{0xFE, 0xEF};
constexpr uint8_t kGoLowLevel = 0xFF;
constexpr uint8_t kHgPitchAndRoll = 0;  // mode_pr; 1 addresses the parallel motors

template <class Message>
constexpr bool kIsHg = std::is_same_v<Message, HgLowCmd> || std::is_same_v<Message, HgLowState>;

// Of every word but the last, which holds it.
template <class Message>
uint32_t crc_of(const Message& message) {
  std::array<uint32_t, sizeof(Message) / 4 - 1> words;
  std::memcpy(words.data(), &message, sizeof words);
  return crc32(words);
}

template <class Message>
void start_message(uint8_t mode_machine, Message& message) {
  std::memset(&message, 0, sizeof message);
  if constexpr (kIsHg<Message>) {
    message.mode_pr = kHgPitchAndRoll;
    message.mode_machine = mode_machine;
  } else {
    std::copy(kGoHead.begin(), kGoHead.end(), message.head);
    message.level_flag = kGoLowLevel;
  }
}

}  // namespace

uint32_t crc32(std::span<const uint32_t> words) {
  std::vector<uint32_t> swapped(words.begin(), words.end());
  for (uint32_t& word : swapped) word = __builtin_bswap32(word);
  return boost::crc<32, 0x04C11DB7, 0xFFFFFFFF, 0, false, false>(swapped.data(),
                                                                 words.size_bytes());
}

template <class Message>
void encode(const LowState& state, Message& message) {
  start_message(state.mode_machine, message);
  message.tick = state.tick;
  std::copy_n(state.orientation.begin(), 4, message.imu_state.quaternion);
  std::copy_n(state.angular_velocity.begin(), 3, message.imu_state.gyroscope);
  for (size_t i = 0; i < std::size(message.motor_state); ++i) {
    auto& motor = message.motor_state[i];
    motor.q = static_cast<float>(state.motors[i].q);
    motor.dq = static_cast<float>(state.motors[i].dq);
    motor.tau_est = static_cast<float>(state.motors[i].tau);
  }
  std::memcpy(message.wireless_remote, &state.remote, sizeof state.remote);
  message.crc = state.has_valid_crc ? crc_of(message) : ~crc_of(message);
}

template <class Message>
void decode(const Message& message, LowState& state) {
  if constexpr (kIsHg<Message>) state.mode_machine = message.mode_machine;
  state.tick = message.tick;
  std::copy_n(message.imu_state.quaternion, 4, state.orientation.begin());
  std::copy_n(message.imu_state.gyroscope, 3, state.angular_velocity.begin());
  for (size_t i = 0; i < std::size(message.motor_state); ++i) {
    const auto& motor = message.motor_state[i];
    state.motors[i] = {motor.q, motor.dq, motor.tau_est};
  }
  state.remote = std::bit_cast<Remote>(message.wireless_remote);
  state.has_valid_crc = message.crc == crc_of(message);
}

template <class Message>
void encode(const LowCommand& command, Message& message) {
  start_message(command.mode_machine, message);
  for (size_t i = 0; i < std::size(message.motor_cmd); ++i) {
    if (!command.motors[i]) continue;
    const auto [q, dq, tau, kp, kd] = *command.motors[i];
    auto& motor = message.motor_cmd[i];
    motor.mode = 1;
    motor.q = static_cast<float>(q);
    motor.dq = static_cast<float>(dq);
    motor.tau = static_cast<float>(tau);
    motor.kp = static_cast<float>(kp);
    motor.kd = static_cast<float>(kd);
  }
  message.crc = crc_of(message);
}

template <class Message>
void decode(const Message& message, LowCommand& command) {
  if constexpr (kIsHg<Message>) {
    command.mode_machine = message.mode_machine;
    command.has_valid_header = message.mode_pr == kHgPitchAndRoll;
  } else {
    command.has_valid_header = std::equal(kGoHead.begin(), kGoHead.end(), message.head) &&
                               message.level_flag == kGoLowLevel;
  }
  for (size_t i = 0; i < std::size(message.motor_cmd); ++i) {
    const auto& motor = message.motor_cmd[i];
    command.motors[i].reset();
    if (motor.mode == 1) command.motors[i] = {motor.q, motor.dq, motor.tau, motor.kp, motor.kd};
  }
  command.has_valid_crc = message.crc == crc_of(message);
}

template void encode(const LowState&, GoLowState&);
template void encode(const LowState&, HgLowState&);
template void encode(const LowCommand&, GoLowCmd&);
template void encode(const LowCommand&, HgLowCmd&);
template void decode(const GoLowState&, LowState&);
template void decode(const HgLowState&, LowState&);
template void decode(const GoLowCmd&, LowCommand&);
template void decode(const HgLowCmd&, LowCommand&);

}  // namespace deploy
