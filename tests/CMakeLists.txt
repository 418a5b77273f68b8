include_directories(${CMAKE_CURRENT_SOURCE_DIR})

file(GLOB probe_sources CONFIGURE_DEPENDS probe/*.cpp)
stockade_executable(stockade-probe STATIC SOURCES ${probe_sources} LIBRARIES base)
