cmake_minimum_required(VERSION 3.25)
project(stockade VERSION 0.1.0 LANGUAGES CXX)

option(STOCKADE_STATIC "Link stockade statically, which halves its start-up time" ON)
option(STOCKADE_SANITIZE "Build with AddressSanitizer and UndefinedBehaviorSanitizer" OFF)
option(STOCKADE_TESTS "Build the tests" OFF)

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})

include(cmake/flags.cmake)
include(cmake/dependencies.cmake)

add_subdirectory(src)
add_subdirectory(tests/probe EXCLUDE_FROM_ALL)
add_subdirectory(bench EXCLUDE_FROM_ALL)
if(STOCKADE_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
