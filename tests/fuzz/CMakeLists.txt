# Only the parsers of the upper layers, since the rest of those libraries is slow to build.
set(src ${PROJECT_SOURCE_DIR}/src)
set(parsers targets.cpp ${src}/frontends/isolate/request.cpp ${src}/frontends/isolate/rules.cpp ${src}/proxy/request.cpp)
list(APPEND parsers ${src}/jobs/judge/testlib_report.cpp ${src}/jobs/judge/package/path_pattern.cpp
     ${src}/jobs/judge/package/domjudge_results.cpp ${src}/jobs/judge0/text.cpp
     ${src}/frontends/server/judge0/multipart.cpp)
foreach(name markdown pickled_text python_text)
  list(APPEND parsers ${src}/jobs/score/formats/${name}.cpp)
endforeach()
set_source_files_properties(${parsers} PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON) # the lint has them elsewhere
add_executable(stockade-fuzz entry.cpp ${parsers})
find_package(PkgConfig REQUIRED)
pkg_check_modules(python REQUIRED IMPORTED_TARGET python3-embed)
target_include_directories(stockade-fuzz PRIVATE ..)
target_link_libraries(stockade-fuzz PRIVATE box jobs_judge_compare languages PkgConfig::python -fsanitize=fuzzer -pie)
