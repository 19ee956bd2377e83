# Builds every source under `folder`, but for a main.cpp, as a library named after its last part. Further
# arguments are what it links.
function(understudy_library folder)
  cmake_path(GET folder FILENAME name)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${CMAKE_CURRENT_SOURCE_DIR}/${folder}/*.cpp)
  list(FILTER sources EXCLUDE REGEX "/main\\.cpp$")
  add_library(${name} STATIC ${sources})
  target_include_directories(${name} PUBLIC ${PROJECT_SOURCE_DIR} ${PROJECT_BINARY_DIR}/generated)
  target_link_libraries(${name} ${ARGN})
  understudy_precompile(${name})
  file(RELATIVE_PATH place ${PROJECT_SOURCE_DIR} ${CMAKE_CURRENT_SOURCE_DIR}/${folder})
  set_target_properties(${name} PROPERTIES UNDERSTUDY_FOLDER ${place})

  # For layers.cmake. A folder may use itself, the folders that it links, and what those may use.
  set(uses ${place})
  foreach(linked IN LISTS ARGN)
    get_property(inherited GLOBAL PROPERTY understudy_uses_${linked})
    list(APPEND uses ${inherited})
  endforeach()
  list(REMOVE_DUPLICATES uses)
  set_property(GLOBAL PROPERTY understudy_uses_${name} ${uses})
  set_property(GLOBAL APPEND_STRING PROPERTY understudy_layers "list(APPEND folders ${place})\nset(uses_${place} ${uses})\n")
endfunction()

# In a file-by-file build, parses the common headers once, with core, for every target.
function(understudy_precompile target)
  if(UNDERSTUDY_PRECOMPILE AND target STREQUAL "core")
    target_precompile_headers(${target} PRIVATE ${PROJECT_SOURCE_DIR}/cmake/precompiled.hpp)
  elseif(UNDERSTUDY_PRECOMPILE)
    target_precompile_headers(${target} REUSE_FROM core)
  endif()
endfunction()

# Optimises numeric kernels in every preset, so that tests stay quick. Sanitizers keep loops from being vectorised.
function(understudy_optimise)
  set_source_files_properties(${ARGN} PROPERTIES
    COMPILE_OPTIONS "-O2;-fno-math-errno;-Wno-pass-failed" SKIP_PRECOMPILE_HEADERS ON SKIP_UNITY_BUILD_INCLUSION ON)
endfunction()

# Builds the program `name` from the main.cpp of the library `folder`.
function(understudy_program name folder)
  add_executable(${name} ${folder}/main.cpp)
  target_link_libraries(${name} PRIVATE ${folder} CLI11::CLI11)
endfunction()

# Compiles the files that match the patterns into `target`. Both they and their keys are relative to `folder`.
# The generated header FOLDER/resources.hpp declares understudy::TARGET::resources(), which gives them.
function(understudy_embed target folder)
  set(base ${CMAKE_CURRENT_SOURCE_DIR}/${folder})
  list(TRANSFORM ARGN PREPEND ${base}/ OUTPUT_VARIABLE patterns)
  file(GLOB_RECURSE paths CONFIGURE_DEPENDS ${patterns})
  file(RELATIVE_PATH place ${PROJECT_SOURCE_DIR} ${base})
  set(generated ${PROJECT_BINARY_DIR}/generated/${place})
  configure_file(${PROJECT_SOURCE_DIR}/cmake/resources.hpp.in ${generated}/resources.hpp)
  add_custom_command(
    OUTPUT ${generated}/embedded.cpp
    COMMAND ${CMAKE_COMMAND} "-DPATHS=${paths}" -DBASE=${base} -DNAMESPACE=${target}
            -DOUTPUT=${generated}/embedded.cpp -P ${PROJECT_SOURCE_DIR}/cmake/embed.cmake
    DEPENDS ${paths} ${PROJECT_SOURCE_DIR}/cmake/embed.cmake
    VERBATIM)
  target_sources(${target} PRIVATE ${generated}/embedded.cpp)
  set_source_files_properties(${generated}/embedded.cpp PROPERTIES
    SKIP_UNITY_BUILD_INCLUSION ON COMPILE_OPTIONS -Wno-overlength-strings)
endfunction()

# Adds the study in `folder`, whose last part is its name and its namespace. Further arguments are what else it links.
function(understudy_study folder)
  understudy_library(${folder} PUBLIC simulation ${ARGN})
  cmake_path(GET folder FILENAME name)
  understudy_embed(${name} ${folder} *.mustache *.tsv)
  set_property(GLOBAL APPEND PROPERTY understudy_studies ${name})
endfunction()

# Makes the library `name`, which defines daemon::registered_studies() as the studies that have been added so far.
function(understudy_registry name)
  get_property(studies GLOBAL PROPERTY understudy_studies)
  foreach(study IN LISTS studies)
    get_target_property(folder ${study} UNDERSTUDY_FOLDER)
    string(APPEND includes "#include \"${folder}/study.hpp\"\n")
    string(APPEND definitions "${study}::define(), ")
  endforeach()
  configure_file(${PROJECT_SOURCE_DIR}/cmake/registry.cpp.in ${PROJECT_BINARY_DIR}/generated/${name}.cpp)
  add_library(${name} OBJECT ${PROJECT_BINARY_DIR}/generated/${name}.cpp)
  target_link_libraries(${name} PUBLIC ${studies})
endfunction()
