cmake_minimum_required(VERSION 3.25)
project(understudy VERSION 0.3.0 LANGUAGES CXX)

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

# One library for each folder. Its dependencies say which way includes may point.
understudy_library(core
  PUBLIC fmt::fmt nlohmann_json::nlohmann_json tl::expected spdlog::spdlog Threads::Threads
  PRIVATE OpenSSL::Crypto ICU::uc LibArchive::LibArchive simdjson::simdjson)
target_compile_definitions(core PRIVATE UNDERSTUDY_VERSION="${PROJECT_VERSION}")
understudy_embed(core config/*.toml docs/openapi.json examples/* local/trainer/*.py local/trainer/*.txt
  packaging/understudy.1.in report/*.mustache studies/*.mustache studies/*.tsv)

understudy_library(datasets
  PUBLIC core PRIVATE ICU::uc ICU::i18n ZLIB::ZLIB CSV::csv
  PkgConfig::gumbo PkgConfig::RapidJSON PkgConfig::re2)
understudy_library(metrics PUBLIC core PRIVATE ICU::uc Boost::headers hnswlib::hnswlib)
understudy_optimise(metrics/vector_index.cpp)
understudy_library(net PUBLIC core PRIVATE Boost::headers Boost::url OpenSSL::SSL)
understudy_library(local PUBLIC net PRIVATE PkgConfig::minizip)
understudy_library(encoders PUBLIC local PRIVATE ICU::uc ICU::i18n SentencePiece::processor)
understudy_optimise(encoders/activations.cpp encoders/multiply.cpp)
understudy_library(config PUBLIC core PRIVATE tomlplusplus::tomlplusplus ICU::uc)
understudy_library(llm PUBLIC config PRIVATE PkgConfig::re2)
# The shared RocksDB pays for a call on each use of its many thread-local counters.
understudy_library(store PUBLIC core PRIVATE PkgConfig::isal RocksDB::rocksdb)
# rocksdb::crc32c::Extend, which store/checksum.cpp replaces.
set(checksum _ZN7rocksdb6crc32c6ExtendEjPKcm)
target_compile_definitions(store PRIVATE ROCKSDB_CHECKSUM_SYMBOL="${checksum}")
target_link_options(store INTERFACE LINKER:--wrap=${checksum},--undefined=__wrap_${checksum})
understudy_library(studies PUBLIC datasets metrics PRIVATE PkgConfig::re2)
understudy_library(actors PUBLIC llm local store studies PRIVATE CAF::openssl CAF::io CAF::core)
understudy_library(report PUBLIC metrics PRIVATE PkgConfig::re2)
understudy_library(daemon PUBLIC actors config encoders net report PRIVATE PkgConfig::systemd)
understudy_library(cli PUBLIC config net report)

understudy_program(understudyd daemon)
# It takes a quarter off the CPU of a call. Sanitizers bring their own.
target_link_libraries(understudyd PRIVATE $<$<CONFIG:Release>:jemalloc::jemalloc>)
understudy_program(understudy cli)

include(packaging/install.cmake)

include(CTest)
if(BUILD_TESTING)
  add_subdirectory(tests)
  # Only on request, since the benchmarks are run by hand.
  add_subdirectory(bench EXCLUDE_FROM_ALL)
endif()
