find_package(GTest CONFIG REQUIRED)
include(GoogleTest)
include_directories(${CMAKE_CURRENT_SOURCE_DIR})

# Optimising tests would double the time to build them, and fortifying needs it.
add_compile_options(-O0 "SHELL:-U _FORTIFY_SOURCE")

file(GLOB support_sources CONFIGURE_DEPENDS support/*.cpp)
add_library(support STATIC ${support_sources})
target_link_libraries(support PUBLIC frontends_cli GTest::gmock)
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
target_sources(stockade-unit-tests PRIVATE fuzz/targets.cpp)
target_compile_definitions(stockade-unit-tests PRIVATE STOCKADE_SEEDS="${CMAKE_CURRENT_SOURCE_DIR}/fuzz/seeds")
file(GLOB value_seeds CONFIGURE_DEPENDS fuzz/seeds/values/*)
add_test(NAME Fuzz.Values COMMAND /usr/bin/python3 -B ${CMAKE_CURRENT_SOURCE_DIR}/fuzz/values.py ${value_seeds})
stockade_tests(stockade-tests guarantees box native landlock cli)
add_executable(stockade-saboteur saboteur/main.cpp)
target_link_libraries(stockade-saboteur PRIVATE sandbox_landlock)
add_dependencies(stockade-tests stockade stockade-probe stockade-saboteur)
stockade_tests(stockade-judge-tests judge)
add_dependencies(stockade-judge-tests stockade)
stockade_tests(stockade-trial-tests trial)
add_dependencies(stockade-trial-tests stockade stockade-probe)
file(GLOB trial_scripts CONFIGURE_DEPENDS trial/*.sh trial/*.py trial/*.js)
stockade_embed(stockade-trial-tests ${trial_scripts})
target_compile_definitions(stockade-trial-tests PRIVATE STOCKADE_EXAMPLES="${PROJECT_SOURCE_DIR}/examples")
stockade_tests(stockade-host-tests hosts)
stockade_tests(stockade-backend-tests backends)
add_dependencies(stockade-backend-tests stockade stockade-probe)

set(discovery DISCOVERY_MODE PRE_TEST NO_PRETTY_VALUES PROPERTIES TIMEOUT 600)
gtest_discover_tests(stockade-unit-tests ${discovery} LABELS unprivileged ENVIRONMENT RC_PARAMS=seed=1)
gtest_discover_tests(stockade-tests TEST_FILTER -*Landlock.* ${discovery})
gtest_discover_tests(stockade-judge-tests ${discovery} FIXTURES_REQUIRED header)

# Tests that run at once would each do without the precompiled header while another is making it.
file(CONFIGURE OUTPUT header/config.toml CONTENT "cache_folder = '${PROJECT_BINARY_DIR}/test-cache'")
add_test(NAME header COMMAND stockade judge --config header/config.toml --request ${CMAKE_CURRENT_SOURCE_DIR}/judge/header.json)
set_tests_properties(header PROPERTIES FIXTURES_SETUP header COST 100)

gtest_discover_tests(stockade-trial-tests ${discovery})

# Of two functions with one name, the linker would take either without a word.
get_directory_property(libraries DIRECTORY ${PROJECT_SOURCE_DIR}/src BUILDSYSTEM_TARGETS)
list(FILTER libraries EXCLUDE REGEX "^(stockade|embed|version)")
list(JOIN libraries , libraries)
add_test(NAME Libraries.DefineNothingTwice WORKING_DIRECTORY ${PROJECT_BINARY_DIR}/src
         COMMAND bash -ec "nm --defined-only lib{${libraries}}.a >symbols; ! grep -o ' T .*' symbols | sort | uniq -d | grep .")

# The suites of guarantees/ and box/, which every backend must pass. These three native variants are
# part of the full matrix.
set(portable Blame.*:Containment.*:Disk.*:*/Files.*:Memory.*:Processes.*:Runtimes.*:Streams.*:Time.*)
string(APPEND portable :Tenants.*:Box.*:Cancelling.*:Connected.*:Flow.*)
gtest_discover_tests(stockade-tests TEST_PREFIX streamed. TEST_FILTER ${portable}
                     ${discovery} LABELS lab ENVIRONMENT STOCKADE_TEST_BACKEND=streamed)

gtest_discover_tests(stockade-tests TEST_PREFIX warm. TEST_FILTER ${portable}
                     ${discovery} LABELS lab ENVIRONMENT STOCKADE_TEST_BACKEND=warm)

gtest_discover_tests(stockade-tests TEST_PREFIX used. TEST_FILTER ${portable}
                     ${discovery} LABELS lab ENVIRONMENT STOCKADE_TEST_BACKEND=used)

foreach(backend gvisor landlock)
  file(STRINGS backends/${backend}_differs.txt differs REGEX "^[A-Z]")
  list(TRANSFORM differs REPLACE " .*" "")
  list(JOIN differs : ${backend}_differs)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS backends/${backend}_differs.txt)
endforeach()

gtest_discover_tests(stockade-tests TEST_PREFIX landlock. TEST_FILTER ${portable}:*Landlock.*-${landlock_differs}
                     ${discovery} LABELS unprivileged ENVIRONMENT STOCKADE_TEST_BACKEND=landlock)

# Those of bulk/ are in Python, as the clients of `score` and `serve` are.
set(unittest env STOCKADE_BUILD=${PROJECT_BINARY_DIR}
    PYTHONPATH=${CMAKE_CURRENT_SOURCE_DIR}/bulk:${CMAKE_CURRENT_SOURCE_DIR}/install:${PROJECT_SOURCE_DIR}/clients/python /usr/bin/python3 -B -m unittest)
file(GLOB modules CONFIGURE_DEPENDS bulk/test_*.py)
list(TRANSFORM modules REPLACE ".*/test_(.*)\\.py" \\1)
foreach(module IN LISTS modules)
  add_test(NAME bulk.${module} COMMAND ${unittest} test_${module})
  set_tests_properties(bulk.${module} PROPERTIES TIMEOUT 600 COST 50)
endforeach()
add_test(NAME landlock.tests_form COMMAND env STOCKADE_TEST_BACKEND=landlock ${unittest} test_tests_form)
set_tests_properties(landlock.tests_form PROPERTIES TIMEOUT 600 COST 50 LABELS unprivileged)
set_tests_properties(bulk.busy_host PROPERTIES RUN_SERIAL TRUE COST 0)
set_tests_properties(bulk.store_crashes PROPERTIES TIMEOUT 1800)
add_test(NAME install COMMAND ${unittest} test_install.Install)

set(isolate_tests ${PROJECT_BINARY_DIR}/stockade-isolate-tests)
file(GLOB isolate_modules CONFIGURE_DEPENDS isolate/*.py)
add_custom_command(OUTPUT ${isolate_tests} DEPENDS ${isolate_modules}
  COMMAND /usr/bin/python3 -m zipapp ${CMAKE_CURRENT_SOURCE_DIR}/isolate -p /usr/bin/python3 -o ${isolate_tests})
add_custom_target(isolate-tests ALL DEPENDS ${isolate_tests} stockade stockade-probe)
add_test(NAME isolate COMMAND ${isolate_tests})
set_tests_properties(install isolate PROPERTIES COST 10)

function(lab_test name)
  add_test(NAME lab.${name} COMMAND env GTEST_BRIEF=1 ${ARGN})
  set_tests_properties(lab.${name} PROPERTIES LABELS lab PROCESSORS 3 TIMEOUT 3000 ENVIRONMENT CGROUP2_VM_TIMEOUT=2900)
endfunction()

set(lab ${CMAKE_CURRENT_SOURCE_DIR}/lab)
set(tests $<TARGET_FILE:stockade-tests>)
set(trial_tests $<TARGET_FILE:stockade-trial-tests>)
set(host_tests $<TARGET_FILE:stockade-host-tests>)
set(strictly env STOCKADE_TEST_ALL=1 GTEST_BRIEF=1)

# The guest is emulated, so it is spared what is slow and has nothing to do with cgroups.
set(not_for_guest *Gigabyte*:*Traps*:BadInput.*:Hardening.*:*OfDescriptors:*RandomMoments*:*Sabotage*:*HostProgram*:*Garbage*:*NoBurden:Root.*:*Landlock.*)

lab_test(user ${lab}/as-user.sh ${tests} --gtest_filter=-*AsRoot*:Root.*)
lab_test(user_images ${strictly} ${lab}/as-user.sh --subordinate-ids ${tests} --gtest_filter=Root.*)
lab_test(user_judges ${lab}/as-user.sh $<TARGET_FILE:stockade-judge-tests> --gtest_filter=Cases.*:Packages.*)
lab_test(user_trials ${lab}/as-user.sh --subordinate-ids ${trial_tests} --gtest_filter=Secrecy.*:Cheating.*-*AsRoot)
lab_test(user_isolate ${strictly} ${lab}/as-user.sh --subordinate-ids ${isolate_tests})
lab_test(packages ${unittest} test_install.Packages)
lab_test(clone ${unittest} lab_clone)
lab_test(address_sanitizer ${PROJECT_SOURCE_DIR}/scripts/sanitize address)
lab_test(busy_host STOCKADE_TEST_PROGRAMS=50 ${unittest} test_busy_host)
set_tests_properties(lab.busy_host PROPERTIES RUN_SERIAL TRUE)
lab_test(cgroup2_root ${lab}/cgroup2-vm.sh ${strictly} ${tests} --gtest_filter=-${not_for_guest})
lab_test(cgroup2_user ${lab}/cgroup2-vm.sh ${strictly} ${lab}/as-user.sh ${tests}
         --gtest_filter=-*AsRoot*:Runtimes.*:${not_for_guest})
# From Linux 6.12, a cgroup's memory peak can be reset, and so a warden stays for more commands.
set(in_turn Tenants.*:Resident.*:Memory.*:Processes.*:Time.*:Containment.*)
set(recent CGROUP2_VM_KERNEL=linux-image-6.12-amd64 ${lab}/cgroup2-vm.sh ${strictly})
lab_test(cgroup2_recent_root ${recent} ${tests} --gtest_filter=${in_turn})
lab_test(cgroup2_recent_user ${recent} ${lab}/as-user.sh ${tests} --gtest_filter=${in_turn}-*AsRoot*)
lab_test(cgroup2_images ${recent} ${tests} --gtest_filter=Root.*-*Builds*)
# Debian 12's Landlock has neither scopes nor a rule for truncation.
lab_test(old_landlock ${lab}/cgroup2-vm.sh ${strictly} ${tests} --gtest_filter=*Landlock.*)
lab_test(quota ${lab}/cgroup2-vm.sh ${host_tests} --gtest_filter=Quota.*)
lab_test(systemd ${lab}/cgroup2-vm.sh --systemd ${host_tests} --gtest_filter=Systemd.*)
lab_test(deb STOCKADE_BUILD=${PROJECT_BINARY_DIR} ${lab}/with-deb.sh ${unittest} lab_deb)
set_property(TEST lab.cgroup2_root lab.cgroup2_user lab.cgroup2_recent_root lab.cgroup2_recent_user lab.quota
             lab.cgroup2_images lab.old_landlock lab.systemd lab.deb APPEND PROPERTY LABELS guest)

# The engine and the cluster are started once, for all the tests that use them.
foreach(step up down)
  add_test(NAME lab.backends_${step} COMMAND ${lab}/backends.sh ${step})
  set_tests_properties(lab.backends_${step} PROPERTIES LABELS "lab;backends")
endforeach()
set_tests_properties(lab.backends_up PROPERTIES FIXTURES_SETUP backends)
set_tests_properties(lab.backends_down PROPERTIES FIXTURES_CLEANUP backends)

function(backend_test name shards)
  lab_test(${name} ${lab}/backends.sh exec ${lab}/in-shards.sh ${shards} ${strictly} ${ARGN})
  set_tests_properties(lab.${name} PROPERTIES FIXTURES_REQUIRED backends RESOURCE_LOCK backends)
  set_property(TEST lab.${name} APPEND PROPERTY LABELS backends)
endfunction()

set(backend_tests $<TARGET_FILE:stockade-backend-tests>)
backend_test(container 1 ${host_tests} --gtest_filter=Container.*)
backend_test(docker 2 STOCKADE_TEST_BACKEND=docker ${tests} --gtest_filter=${portable})
backend_test(gvisor 2 STOCKADE_TEST_BACKEND=gvisor ${tests} --gtest_filter=${portable}-${gvisor_differs})
backend_test(kubernetes 4 STOCKADE_TEST_BACKEND=kubernetes ${tests} --gtest_filter=${portable})
# A Pod has a small share of the processors, so beside another lab a gigabyte takes longer than a probe may live.
set_tests_properties(lab.kubernetes PROPERTIES RUN_SERIAL TRUE)
foreach(backend docker kubernetes)
  backend_test(${backend}_trials 3 STOCKADE_TEST_BACKEND=${backend} ${trial_tests} --gtest_filter=Secrecy.*)
endforeach()
backend_test(docker_root 2 STOCKADE_TEST_BACKEND=docker ${tests} --gtest_filter=Root.*)
backend_test(kubernetes_root 3 STOCKADE_TEST_BACKEND=kubernetes STOCKADE_TEST_NAMESPACE=stockade-root ${tests} --gtest_filter=Root.*)
backend_test(kubernetes_root_trials 3 STOCKADE_TEST_BACKEND=kubernetes STOCKADE_TEST_NAMESPACE=stockade-root ${trial_tests}
             --gtest_filter=Secrecy.Prying*:Secrecy.Honest*)
backend_test(gvisor_trials 2 STOCKADE_TEST_BACKEND=gvisor ${trial_tests} --gtest_filter=Secrecy.Honest*:*ByName*)
# The container refuses the dangerous calls even unguarded, so the test of those could show nothing there.
foreach(place docker-root docker-user pod)
  backend_test(landlock_${place} 1 ${lab}/unprivileged.sh ${place} localhost/toolchains:lab ${tests}
               --gtest_filter=${portable}:*Landlock.*-*DangerousSystemCalls*:${landlock_differs})
endforeach()
backend_test(platforms 4 ${backend_tests} --gtest_filter=-*Outage.*)
backend_test(serve 1 ${unittest} lab_serve.Backends lab_serve.Deployment)
backend_test(outages 1 ${backend_tests} --gtest_filter=*Outage.*)

# A few of the guarantees on each other kind of host, with no image but busybox.
set(smoke Blame.*:Time.BusyLoop*:Time.Sleeper*:Memory.Touching*:Processes.Failing*:*/Files.AreCopiedIn*/memory)
add_test(NAME smoke.cgroup2 COMMAND ${lab}/cgroup2-vm.sh ${strictly} ${tests} --gtest_filter=${smoke})
add_test(NAME smoke.up COMMAND ${lab}/backends.sh up --no-toolchains)
add_test(NAME smoke.down COMMAND ${lab}/backends.sh down)
foreach(backend docker kubernetes)
  add_test(NAME smoke.${backend} COMMAND ${lab}/backends.sh exec ${lab}/in-shards.sh 3 ${strictly}
           STOCKADE_TEST_BACKEND=${backend} STOCKADE_TEST_IMAGE=localhost/busybox:lab ${tests} --gtest_filter=${smoke})
endforeach()
add_test(NAME smoke.landlock COMMAND ${lab}/backends.sh exec ${strictly} ${lab}/unprivileged.sh docker-user
         localhost/busybox:lab ${tests} --gtest_filter=${smoke}-*/Files.*:${landlock_differs})
set_tests_properties(smoke.up PROPERTIES FIXTURES_SETUP smoke)
set_tests_properties(smoke.down PROPERTIES FIXTURES_CLEANUP smoke)
set_tests_properties(smoke.docker smoke.kubernetes smoke.landlock PROPERTIES FIXTURES_REQUIRED smoke)
set_tests_properties(smoke.cgroup2 smoke.up smoke.down smoke.docker smoke.kubernetes smoke.landlock PROPERTIES LABELS smoke TIMEOUT 900)
