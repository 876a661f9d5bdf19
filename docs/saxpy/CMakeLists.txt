cmake_minimum_required(VERSION 3.21)
project(saxpy LANGUAGES HIP)

enable_testing()
add_executable(saxpy saxpy.hip)
add_test(NAME small COMMAND saxpy 3)
add_test(NAME large COMMAND saxpy 100000)
