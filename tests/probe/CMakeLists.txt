file(GLOB sources CONFIGURE_DEPENDS *.cpp)
stockade_executable(stockade-probe STATIC SOURCES ${sources} LIBRARIES base)
target_include_directories(stockade-probe PRIVATE ..)
