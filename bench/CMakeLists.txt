file(GLOB sources CONFIGURE_DEPENDS *.cpp)
stockade_executable(stockade-bench SOURCES ${sources} LIBRARIES native)
add_dependencies(stockade-bench stockade stockade-probe)
