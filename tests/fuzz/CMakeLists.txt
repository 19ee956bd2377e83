# The other presets list it too, so that it is linted.
file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_executable(fuzzer ${sources})
target_link_libraries(fuzzer PRIVATE character evolve gateway panel persona recommend support PkgConfig::minizip)
target_link_options(fuzzer PRIVATE -fsanitize=fuzzer)
