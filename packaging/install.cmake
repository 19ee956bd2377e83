# What `cmake --install` and CPack put where. Templates, prices, examples and the trainer are in the programs.
include(GNUInstallDirs)

set(manual_pages ${PROJECT_BINARY_DIR}/understudy.1.gz ${PROJECT_BINARY_DIR}/understudyd.8.gz)
add_custom_command(
  OUTPUT ${manual_pages}
  COMMAND understudy __manual > understudy.1
  COMMAND gzip -9nf understudy.1
  COMMAND gzip -9n < ${CMAKE_CURRENT_LIST_DIR}/understudyd.8 > understudyd.8.gz
  DEPENDS understudy ${CMAKE_CURRENT_LIST_DIR}/understudyd.8)
add_custom_target(installable ALL DEPENDS ${manual_pages} understudy understudyd)

install(TARGETS understudy understudyd)
install(FILES ${PROJECT_BINARY_DIR}/understudy.1.gz DESTINATION ${CMAKE_INSTALL_MANDIR}/man1)
install(FILES ${PROJECT_BINARY_DIR}/understudyd.8.gz DESTINATION ${CMAKE_INSTALL_MANDIR}/man8)
install(FILES packaging/completion.bash DESTINATION share/bash-completion/completions RENAME understudy)
install(FILES packaging/completion.fish DESTINATION share/fish/vendor_completions.d RENAME understudy.fish)
install(FILES packaging/completion.zsh DESTINATION share/zsh/vendor-completions RENAME _understudy)
install(DIRECTORY systemd/system systemd/user DESTINATION lib/systemd)
install(FILES systemd/sysusers.conf DESTINATION lib/sysusers.d RENAME understudy.conf)
install(FILES README.md ARCHITECTURE.md CHANGELOG.md LICENSE packaging/debian/copyright TYPE DOC)
install(DIRECTORY docs TYPE DOC)
# Reference copies of what the manual links to, at the same relative paths as in the source tree.
file(GLOB_RECURSE references RELATIVE ${PROJECT_SOURCE_DIR}
     api/openapi.json config/*.toml simulation/*.mustache simulation/*.tsv studies/*.mustache)
foreach(reference IN LISTS references)
  cmake_path(GET reference PARENT_PATH folder)
  install(FILES ${reference} DESTINATION ${CMAKE_INSTALL_DOCDIR}/${folder})
endforeach()
file(GLOB examples RELATIVE ${PROJECT_SOURCE_DIR} examples/*)
foreach(example IN LISTS examples)
  # Those of the studies are links, and the slash copies what they point to.
  install(DIRECTORY ${example}/ DESTINATION ${CMAKE_INSTALL_DOCDIR}/${example})
endforeach()

set(CPACK_GENERATOR DEB)
set(CPACK_STRIP_FILES ON)
set(CPACK_PACKAGE_CONTACT "The Understudy authors <maintainers@understudy.invalid>" CACHE STRING
    "The package's maintainer")
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "language models standing in for people, measured")
set(CPACK_PACKAGE_DESCRIPTION "A daemon and a command line that simulate consumers, speakers and characters,
and evolve prompts. Runs keep within a budget and go on after a crash.")
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION science)
set(CPACK_DEBIAN_COMPRESSION_TYPE xz)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_DEPENDS "ca-certificates")
# It runs the trainer.
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS "python3-venv")
file(GLOB CPACK_DEBIAN_PACKAGE_CONTROL_EXTRA packaging/debian/p*)
set(CPACK_DEBIAN_PACKAGE_CONTROL_STRICT_PERMISSION ON)
include(CPack)
