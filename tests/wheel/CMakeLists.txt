# Stands in for the project while the tests make a wheel, so that it is not compiled a second time:
# the wheel's contents come from the finished build in BUILT, by the project's own rules.
cmake_minimum_required(VERSION 3.22)
project(wheel LANGUAGES NONE)

add_custom_target(product)
install(SCRIPT ${BUILT}/cmake_install.cmake COMPONENT python)
