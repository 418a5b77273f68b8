stockade_executable(stockade-bench SOURCES main.cpp LIBRARIES native)
add_dependencies(stockade-bench stockade stockade-probe)
