cmake_minimum_required(VERSION 3.16)
project(program C CXX)

add_library(total SHARED total.cpp)
add_executable(program main.c)
target_compile_definitions(program PRIVATE LENGTH=10)
target_link_libraries(program total)
