find_package(GTest CONFIG REQUIRED)
find_package(rapidcheck CONFIG REQUIRED)
include(GoogleTest)

# Read the layers before adding the test libraries, which may include from any folder.
get_property(layers GLOBAL PROPERTY understudy_layers)
file(WRITE ${CMAKE_CURRENT_BINARY_DIR}/layers.cmake "${layers}")
add_test(NAME includes_follow_the_layers WORKING_DIRECTORY ${PROJECT_SOURCE_DIR}
         COMMAND ${CMAKE_COMMAND} -DLAYERS=${CMAKE_CURRENT_BINARY_DIR}/layers.cmake -P cmake/layers.cmake)

set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
# Optimising the tests themselves would double the build and make them no quicker.
add_compile_options(-O0)

understudy_library(support PUBLIC core)
target_compile_definitions(support PRIVATE UNDERSTUDY_SOURCE_DIR="${PROJECT_SOURCE_DIR}")
understudy_library(model_fixtures PUBLIC models support GTest::gmock)
understudy_library(provider PUBLIC net support)
understudy_library(lab PUBLIC provider)
target_compile_definitions(lab PRIVATE UNDERSTUDY_PROGRAMS_DIR="${PROJECT_BINARY_DIR}/bin")
understudy_study(slogans)
understudy_registry(test_studies)
add_executable(forgetful_daemon lab/main.cpp)
target_link_libraries(forgetful_daemon PRIVATE daemon test_studies RocksDB::rocksdb)
set_target_properties(forgetful_daemon PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
add_dependencies(lab forgetful_daemon understudy understudyd)

# Builds the tests in the folder `name`. Further arguments are the libraries that they test.
function(understudy_tests name)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${name}/*.cpp)
  add_executable(${name}_test ${sources})
  target_link_libraries(${name}_test PRIVATE support GTest::gmock_main rapidcheck ${ARGN})
  understudy_precompile(${name}_test)
  gtest_discover_tests(${name}_test DISCOVERY_MODE PRE_TEST DISCOVERY_TIMEOUT 120
    PROPERTIES LABELS ${name} ENVIRONMENT "RC_PARAMS=seed=1")
endfunction()

understudy_tests(actors actors lab)
understudy_tests(config config)
understudy_tests(core core)
understudy_tests(datasets datasets PkgConfig::minizip PkgConfig::xlsxwriter ReadStat::readstat ZLIB::ZLIB)
understudy_tests(gateway gateway provider)
understudy_tests(metrics metrics)
understudy_tests(models model_fixtures)
understudy_tests(net net OpenSSL::SSL)
understudy_tests(programs lab model_fixtures daemon shipped_studies ReadStat::readstat)
understudy_tests(report report)
understudy_tests(store store RocksDB::rocksdb)
understudy_tests(studies character evolve market panel persona recommend reviews)

# The fuzzers are built only on request: see scripts/fuzz.
add_subdirectory(fuzz EXCLUDE_FROM_ALL)
