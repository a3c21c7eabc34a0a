# A layer is a static library that can include only itself and the layers that it links.
# Each gets an include folder of its own, holding one link to its sources.
function(objc_isa_layer name folder)
  cmake_parse_arguments(PARSE_ARGV 2 layer "" "" "USES")
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS "${PROJECT_SOURCE_DIR}/${folder}/*.cpp")
  add_library(${name} STATIC ${sources})
  set_property(GLOBAL APPEND PROPERTY OBJC_ISA_LAYERS ${name})

  # Each folder compiles as one unit. Parsing the same headers for every file is most of the cost of
  # a build and of clang-tidy, so names in anonymous namespaces must be unique within a folder.
  set_target_properties(${name} PROPERTIES UNITY_BUILD_MODE GROUP)
  foreach(source IN LISTS sources)
    cmake_path(GET source PARENT_PATH group)
    cmake_path(GET group FILENAME group)
    set_source_files_properties("${source}" PROPERTIES UNITY_GROUP "${group}")
  endforeach()
  # Only what result.h brings to nearly every file, so that a missing include still fails.
  if(NOT CMAKE_UNITY_BUILD)
    target_precompile_headers(${name} PRIVATE <fmt/format.h> <functional> <optional> <string> <variant> <vector>)
  endif()

  set(include_root "${PROJECT_BINARY_DIR}/include/${name}")
  cmake_path(GET folder PARENT_PATH parent)
  file(MAKE_DIRECTORY "${include_root}/${parent}")
  file(CREATE_LINK "${PROJECT_SOURCE_DIR}/${folder}" "${include_root}/${folder}" SYMBOLIC)
  target_include_directories(${name} PUBLIC "$<BUILD_INTERFACE:${include_root}>")
  target_link_libraries(${name} PUBLIC ${layer_USES})
endfunction()
