cmake_minimum_required(VERSION 3.22)
project(joint_target_reward VERSION 1.0.0 LANGUAGES CXX)

find_package(Tandem REQUIRED)
tandem_add_plugin(joint_target_reward SOURCES reward.cpp)
