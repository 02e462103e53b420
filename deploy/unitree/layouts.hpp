// The structs that idlc generates. The CRC covers their memory, so the layout must be the robot's.
#pragma once

#include <go.h>
#include <hg.h>

#include <bit>
#include <cstddef>

namespace deploy {

using GoLowCmd = unitree_go_msg_dds__LowCmd_;
using GoLowState = unitree_go_msg_dds__LowState_;
using HgLowCmd = unitree_hg_msg_dds__LowCmd_;
using HgLowState = unitree_hg_msg_dds__LowState_;

static_assert(std::endian::native == std::endian::little);

static_assert(sizeof(GoLowCmd) == 812 && sizeof(GoLowCmd::motor_cmd[0]) == 36);
static_assert(offsetof(GoLowCmd, motor_cmd) == 24 && offsetof(GoLowCmd, bms_cmd) == 744);
static_assert(offsetof(GoLowCmd, reserve) == 804);

static_assert(sizeof(GoLowState) == 1180 && sizeof(GoLowState::motor_state[0]) == 48);
static_assert(sizeof(GoLowState::imu_state) == 56 && sizeof(GoLowState::bms_state) == 44);
static_assert(offsetof(GoLowState, imu_state) == 24 && offsetof(GoLowState, motor_state) == 80);
static_assert(offsetof(GoLowState, bms_state) == 1040);
static_assert(offsetof(GoLowState, wireless_remote) == 1104);

static_assert(sizeof(HgLowCmd) == 1004 && sizeof(HgLowCmd::motor_cmd[0]) == 28);
static_assert(offsetof(HgLowCmd, motor_cmd) == 4);

static_assert(sizeof(HgLowState) == 2092 && sizeof(HgLowState::motor_state[0]) == 56);
static_assert(sizeof(HgLowState::imu_state) == 56);
static_assert(offsetof(HgLowState, imu_state) == 16 && offsetof(HgLowState, motor_state) == 72);
static_assert(offsetof(HgLowState, wireless_remote) == 2032);

}  // namespace deploy
