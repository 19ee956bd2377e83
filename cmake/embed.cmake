# Writes OUTPUT, a C++ file that holds the bytes of the files at PATHS, each under its path from BASE.
set(entries "")
foreach(path IN LISTS PATHS)
  file(RELATIVE_PATH key ${BASE} ${path})
  file(SIZE ${path} size)
  file(READ ${path} hex HEX)
  string(REGEX REPLACE "(..)" "\\\\x\\1" bytes "${hex}")
  string(APPEND entries "      {\"${key}\", {\"${bytes}\", ${size}}},\n")
endforeach()

file(WRITE ${OUTPUT} "#include \"core/resources.hpp\"

namespace understudy::${NAMESPACE} {
const resource_map& resources() {
  static const resource_map files{
${entries}  };
  return files;
}
}
")
