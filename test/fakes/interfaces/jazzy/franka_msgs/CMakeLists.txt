cmake_minimum_required(VERSION 3.16)
project(franka_msgs)
include(../../interfaces.cmake)
