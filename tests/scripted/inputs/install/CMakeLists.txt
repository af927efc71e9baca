cmake_minimum_required(VERSION 3.20)
project(Lists C)
find_package(Rootle 0.1 REQUIRED)
add_compile_definitions(LENGTH=100)

add_executable(whole)
rootle_target_sources(whole main.c list.c)

add_library(list SHARED)
rootle_target_sources(list list.c)
add_executable(split main.c)
target_link_libraries(split PRIVATE list Rootle::shared)

add_executable(jit run.c)
target_link_libraries(jit PRIVATE Rootle::jit Rootle::rootle)
