include(CMakePackageConfigHelpers)

install(TARGETS objc-isa)
install(FILES README.md CHANGELOG.md CONTRIBUTING.md LICENSE DESTINATION share/doc/objc-isa)
install(DIRECTORY docs DESTINATION share/doc/objc-isa)

# The tool writes these itself, which a cross build cannot run.
function(objc_isa_generated what destination name)
  set(file "${PROJECT_BINARY_DIR}/share/${what}/${name}")
  file(MAKE_DIRECTORY "${PROJECT_BINARY_DIR}/share/${what}")
  add_custom_command(OUTPUT "${file}" COMMAND objc-isa generate ${what} > "${file}" DEPENDS objc-isa)
  add_custom_target(generated-${what} ALL DEPENDS "${file}")
  install(FILES "${file}" DESTINATION ${destination})
endfunction()
if(NOT CMAKE_CROSSCOMPILING)
  objc_isa_generated(man share/man/man1 objc-isa.1)
  objc_isa_generated(bash share/bash-completion/completions objc-isa)
  objc_isa_generated(zsh share/zsh/site-functions _objc-isa)
  objc_isa_generated(fish share/fish/vendor_completions.d objc-isa.fish)
endif()

# The library: find_package(objc-isa), then link objc-isa::objc-isa.
set_target_properties(objc-isa-analysis PROPERTIES EXPORT_NAME objc-isa)
get_property(layers GLOBAL PROPERTY OBJC_ISA_LAYERS)
list(REMOVE_ITEM layers objc-isa-commands)
install(TARGETS ${layers} EXPORT objc-isa
        ARCHIVE DESTINATION lib INCLUDES DESTINATION include/objc-isa)
install(DIRECTORY decoder runtime-model DESTINATION include/objc-isa FILES_MATCHING PATTERN "*.h")
install(EXPORT objc-isa NAMESPACE objc-isa:: FILE objc-isa-targets.cmake DESTINATION lib/cmake/objc-isa)
write_basic_package_version_file("${PROJECT_BINARY_DIR}/objc-isa-config-version.cmake" COMPATIBILITY SameMinorVersion)
install(FILES packaging/objc-isa-config.cmake "${PROJECT_BINARY_DIR}/objc-isa-config-version.cmake"
        DESTINATION lib/cmake/objc-isa)

set(CPACK_GENERATOR TGZ)
if(EXISTS /etc/debian_version)
  list(APPEND CPACK_GENERATOR DEB)
endif()
set(CPACK_PACKAGE_CONTACT "The objc-isa authors")
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "Reads Apple's Objective-C runtime out of memory")
set(CPACK_DEBIAN_PACKAGE_DEPENDS "libc6, libstdc++6")
set(CPACK_DEBIAN_PACKAGE_SUGGESTS "lldb-19, libfmt-dev")
set(CPACK_PACKAGE_DIRECTORY "${PROJECT_BINARY_DIR}/packages")
include(CPack)
