file(GLOB sources CONFIGURE_DEPENDS *.cpp)
stockade_executable(stockade-probe STATIC SOURCES ${sources} LIBRARIES protocol)
target_include_directories(stockade-probe PRIVATE ..)
