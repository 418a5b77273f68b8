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

# One executable from the tests in these folders.
function(stockade_tests name)
  list(TRANSFORM ARGN APPEND /*.cpp)
  file(GLOB sources CONFIGURE_DEPENDS ${ARGN})
  add_executable(${name} ${sources})
  target_link_libraries(${name} PRIVATE support)
  target_precompile_headers(${name} REUSE_FROM support)
endfunction()

stockade_tests(stockade-unit-tests unit)
target_link_libraries(stockade-unit-tests PRIVATE rapidcheck)
stockade_tests(stockade-tests guarantees box native cli)
add_dependencies(stockade-tests stockade stockade-probe)
stockade_tests(stockade-judge-tests judge)
add_dependencies(stockade-judge-tests stockade)
stockade_tests(stockade-host-tests hosts)

set(discovery DISCOVERY_MODE PRE_TEST NO_PRETTY_VALUES PROPERTIES TIMEOUT 600)
gtest_discover_tests(stockade-unit-tests ${discovery})
gtest_discover_tests(stockade-tests ${discovery})
gtest_discover_tests(stockade-judge-tests ${discovery})

# The suites of guarantees/ and box/, which every backend must pass.
set(portable Blame.*:Containment.*:*/Files.*:Memory.*:Processes.*:Runtimes.*:Streams.*:Time.*)
string(APPEND portable :Box.*:Cancelling.*:Connected.*:Flow.*)
gtest_discover_tests(stockade-tests TEST_PREFIX streamed. TEST_FILTER ${portable}
                     ${discovery} ENVIRONMENT STOCKADE_TEST_BACKEND=streamed)

function(lab_test name)
  add_test(NAME lab.${name} COMMAND ${ARGN} --gtest_brief=1)
  set_tests_properties(lab.${name} PROPERTIES LABELS lab TIMEOUT 1500 ENVIRONMENT CGROUP2_VM_TIMEOUT=1400)
endfunction()

set(lab ${CMAKE_CURRENT_SOURCE_DIR}/lab)
set(tests $<TARGET_FILE:stockade-tests>)
set(host_tests $<TARGET_FILE:stockade-host-tests>)
set(strictly env STOCKADE_TEST_ALL=1)

# The guest is emulated, so it is spared what is slow and has nothing to do with cgroups.
set(not_for_guest *Gigabyte*:*Traps*:BadInput.*:Hardening.*:*OfDescriptors)

lab_test(user ${lab}/as-user.sh ${tests} --gtest_filter=-*AsRoot*)
lab_test(user_judges ${lab}/as-user.sh $<TARGET_FILE:stockade-judge-tests> --gtest_filter=Cases.*:Packages.*)
lab_test(container ${lab}/docker-lab.sh run ${host_tests} --gtest_filter=Container.*)
lab_test(cgroup2_root ${lab}/cgroup2-vm.sh ${strictly} ${tests} --gtest_filter=-${not_for_guest})
lab_test(cgroup2_user ${lab}/cgroup2-vm.sh ${strictly} ${lab}/as-user.sh ${tests}
         --gtest_filter=-*AsRoot*:Runtimes.*:${not_for_guest})
lab_test(systemd ${lab}/cgroup2-vm.sh --systemd ${host_tests} --gtest_filter=Systemd.*)
