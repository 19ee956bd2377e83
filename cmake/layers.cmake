# Fails if a source includes a header that its folder may not use. Run it with cmake -P, from the project's root.
# LAYERS is a file that sets `folders`, and for each FOLDER the list `uses_FOLDER` of those that it links.
cmake_minimum_required(VERSION 3.25)
include(${LAYERS})

# The headers of each of these libraries stay in one folder.
set(home_of_caf actors)
set(home_of_hnswlib metrics)
set(home_of_rocksdb store)
set(home_of_systemd daemon)
set(home_of_toml++ config)

foreach(folder IN LISTS folders)
  list(JOIN uses_${folder} "|" allowed)
  file(GLOB_RECURSE sources ${folder}/*.cpp ${folder}/*.hpp)
  foreach(source IN LISTS sources)
    file(STRINGS ${source} includes REGEX "^#include ")
    foreach(include IN LISTS includes)
      if(include MATCHES "\"" AND NOT include MATCHES "\"(${allowed})/")
        message(SEND_ERROR "${source}: ${include}, but ${folder}/ may use only ${allowed}.")
      elseif(include MATCHES "<([^/]+)/")
        set(home ${home_of_${CMAKE_MATCH_1}})
        if(home AND NOT home STREQUAL folder)
          message(SEND_ERROR "${source}: ${include}, but that library is only for ${home}/.")
        endif()
      endif()
    endforeach()
  endforeach()
endforeach()
