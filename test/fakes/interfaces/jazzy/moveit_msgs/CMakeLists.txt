cmake_minimum_required(VERSION 3.16)
project(moveit_msgs)
include(../../interfaces.cmake)
