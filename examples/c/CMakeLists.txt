cmake_minimum_required(VERSION 3.22)
project(coin LANGUAGES C)

find_package(kilochain 0.1 REQUIRED)
add_executable(coin coin.c)
target_link_libraries(coin PRIVATE kilochain::kilochain)
