cmake_minimum_required(VERSION 3.16)
project(controller_manager_msgs)
include(../../interfaces.cmake)
