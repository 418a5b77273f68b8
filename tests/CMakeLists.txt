find_package(GTest CONFIG REQUIRED)
include(GoogleTest)
include_directories(${CMAKE_CURRENT_SOURCE_DIR})

# Optimising tests would double the time to build them, and fortifying needs it.
add_compile_options(-O0 "SHELL:-U _FORTIFY_SOURCE")

file(GLOB support_sources CONFIGURE_DEPENDS support/*.cpp)
add_library(support STATIC ${support_sources})
target_link_libraries(support PUBLIC cli GTest::gmock)
target_link_options(support PUBLIC -pie)
target_precompile_headers(support PRIVATE support/boxes.h)

function(stockade_tests name)
  list(TRANSFORM ARGN APPEND /*.cpp)
  file(GLOB sources CONFIGURE_DEPENDS ${ARGN})
  add_executable(${name} ${sources})
  target_link_libraries(${name} PRIVATE support)
  target_precompile_headers(${name} REUSE_FROM support)
  gtest_discover_tests(${name} DISCOVERY_MODE PRE_TEST NO_PRETTY_VALUES PROPERTIES TIMEOUT 600)
endfunction()

stockade_tests(stockade-guarantees guarantees box)
add_dependencies(stockade-guarantees stockade-warden stockade-probe)
