# Not linked to liblldb: the LLDB that loads it supplies every SB call, so one binary serves them all.
add_library(objc-isa-plugin SHARED lldb_debugger.cpp plugin.cpp)
set_target_properties(objc-isa-plugin PROPERTIES OUTPUT_NAME objc-isa)
target_link_libraries(objc-isa-plugin PRIVATE objc-isa-commands lldb-sdk ${CMAKE_DL_LIBS})
if(APPLE)
  target_link_options(objc-isa-plugin PRIVATE LINKER:-undefined,dynamic_lookup)
else()
  target_link_options(objc-isa-plugin PRIVATE "LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map")
endif()

foreach(script objc_isa.py objc_isa_load.py)
  configure_file(${script} "${CMAKE_LIBRARY_OUTPUT_DIRECTORY}/${script}" COPYONLY)
endforeach()
