cmake_minimum_required(VERSION 3.22)
project(reinforce_algorithm VERSION 1.0.0 LANGUAGES CXX)

find_package(Tandem REQUIRED)
tandem_add_plugin(reinforce_algorithm SOURCES reinforce.cpp PROVIDES algorithm:reinforce)
