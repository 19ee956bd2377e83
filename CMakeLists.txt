cmake_minimum_required(VERSION 3.25)
project(understudy VERSION 0.4.0 LANGUAGES CXX)

if(CMAKE_CXX_COMPILER_ID STREQUAL "GNU" AND CMAKE_CXX_COMPILER_VERSION VERSION_LESS 13)
  message(FATAL_ERROR "GCC before 13 silently miscompiles temporaries in co_await expressions. "
                      "Build with Clang: cmake --preset release")
endif()

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
add_compile_options(-pthread -Wall -Wextra -Wpedantic -Wshadow -Wconversion -Wno-sign-conversion
                    -Wno-missing-field-initializers)

option(UNDERSTUDY_PRECOMPILE "Precompile the headers that nearly every file includes" OFF)

include(cmake/dependencies.cmake)
include(cmake/targets.cmake)

# One library for each folder. A test checks that a library includes only from the folders that it links.
understudy_library(core
  PUBLIC fmt::fmt nlohmann_json::nlohmann_json tl::expected spdlog::spdlog Threads::Threads
  PRIVATE OpenSSL::Crypto ICU::uc LibArchive::LibArchive PkgConfig::RapidJSON)
target_compile_definitions(core PRIVATE UNDERSTUDY_VERSION="${PROJECT_VERSION}")
understudy_library(datasets
  PUBLIC core PRIVATE ICU::uc ICU::i18n ZLIB::ZLIB CSV::csv ReadStat::readstat
  PkgConfig::expat PkgConfig::gumbo PkgConfig::minizip PkgConfig::RapidJSON PkgConfig::re2)
understudy_library(metrics PUBLIC core PRIVATE ICU::uc Boost::headers Eigen3::Eigen hnswlib::hnswlib)
understudy_optimise(metrics/ridge.cpp metrics/vector_index.cpp metrics/choice_design.cpp metrics/choice_likelihood.cpp
  metrics/coefficients.cpp metrics/hierarchical_bayes.cpp metrics/logit.cpp)
understudy_library(net PUBLIC core PRIVATE Boost::headers Boost::url OpenSSL::SSL)
understudy_library(models PUBLIC net PRIVATE ICU::uc ICU::i18n PkgConfig::minizip SentencePiece::processor)
understudy_embed(models models trainer/*.py trainer/*.txt)
understudy_optimise(models/encoders/activations.cpp models/encoders/multiply.cpp)
understudy_library(config PUBLIC core PRIVATE tomlplusplus::tomlplusplus ICU::uc)
understudy_embed(config config *.toml)
# RocksDB is linked statically: the shared library makes a call for each use of its thread-local counters.
understudy_library(store PUBLIC core PRIVATE RocksDB::rocksdb)
understudy_library(gateway PUBLIC config models net store PRIVATE PkgConfig::re2)
understudy_library(report PUBLIC metrics PRIVATE PkgConfig::xlsxwriter ReadStat::readstat)
understudy_embed(report report *.mustache)
understudy_library(simulation PUBLIC datasets metrics report PkgConfig::re2)
understudy_embed(simulation simulation *.mustache *.tsv)
understudy_library(actors PUBLIC gateway simulation PRIVATE CAF::openssl CAF::io CAF::core OpenSSL::Crypto)
understudy_library(api PUBLIC core)
understudy_embed(api api *.json)
understudy_library(daemon PUBLIC actors api PRIVATE PkgConfig::systemd)
understudy_embed(daemon daemon web/client/*)
understudy_library(cli PUBLIC api config net report)
understudy_embed(cli cli ../packaging/understudy.1.in ../studies/*/example/*)

understudy_study(studies/reviews)
understudy_study(studies/recommend)
understudy_study(studies/evolve)
understudy_study(studies/character)
understudy_study(studies/persona)
understudy_study(studies/panel)
understudy_study(studies/market)
understudy_study(studies/focus_group)
understudy_study(studies/conjoint)
understudy_registry(shipped_studies)

understudy_program(understudyd daemon)
target_link_libraries(understudyd PRIVATE shipped_studies)
# jemalloc cuts the CPU time of a call by a quarter. Sanitizer builds need their own allocator.
target_link_libraries(understudyd PRIVATE $<$<CONFIG:Release>:jemalloc::jemalloc>)
understudy_program(understudy cli)

include(packaging/install.cmake)

include(CTest)
if(BUILD_TESTING)
  add_subdirectory(tests)
  # The benchmarks are run by hand, so they are built only on request.
  add_subdirectory(bench EXCLUDE_FROM_ALL)
endif()
