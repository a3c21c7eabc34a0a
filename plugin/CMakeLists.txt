foreach(script objc_isa.py objc_isa_load.py)
  configure_file(${script} "${CMAKE_LIBRARY_OUTPUT_DIRECTORY}/${script}" COPYONLY)
  install(FILES ${script} DESTINATION lib/objc-isa)
endforeach()

if(NOT TARGET lldb-sdk)
  message(NOTICE "LLDB's headers were not found, so there is no native plugin: LLDB will load objc_isa.py instead")
  add_custom_target(objc-isa-plugin DEPENDS objc-isa)
  return()
endif()

# Not linked to liblldb: the LLDB that loads it supplies every SB call, so one binary serves them all.
# They are bound at load. An LLDB that lacks one then refuses the plugin, where it would die at the first use.
add_library(objc-isa-plugin SHARED lldb_console.cpp lldb_debugger.cpp lldb_variables.cpp plugin.cpp)
set_target_properties(objc-isa-plugin PROPERTIES OUTPUT_NAME objc-isa)
target_link_libraries(objc-isa-plugin PRIVATE objc-isa-commands lldb-sdk ${CMAKE_DL_LIBS})
if(APPLE)
  target_link_options(objc-isa-plugin PRIVATE LINKER:-undefined,dynamic_lookup)
  if(NOT CMAKE_CROSSCOMPILING)  # zig's linker lacks the option.
    target_link_options(objc-isa-plugin PRIVATE LINKER:-bind_at_load)
  endif()
else()
  target_link_options(objc-isa-plugin PRIVATE LINKER:-z,now
                      "LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map")
endif()
install(TARGETS objc-isa-plugin LIBRARY DESTINATION lib/objc-isa)
