find_package(GTest REQUIRED)
find_package(Python3 REQUIRED COMPONENTS Interpreter)

file(GLOB unit_sources CONFIGURE_DEPENDS unit/*.cpp)
file(GLOB model_sources CONFIGURE_DEPENDS unit/model/*.cpp)
add_executable(unit-tests ${unit_sources} ${model_sources})
# The model's tests include none of the product's headers, so in a unit of their own they are seldom rebuilt.
set_target_properties(unit-tests PROPERTIES UNITY_BUILD_MODE GROUP)
set_source_files_properties(${unit_sources} PROPERTIES UNITY_GROUP decoders)
list(FILTER model_sources EXCLUDE REGEX "fake_source.cpp$")
set_source_files_properties(${model_sources} PROPERTIES UNITY_GROUP model)
target_link_libraries(unit-tests PRIVATE rapidjson objc-isa-commands GTest::gtest_main)
include(GoogleTest)
gtest_discover_tests(unit-tests DISCOVERY_MODE PRE_TEST)

if(CMAKE_SYSTEM_NAME STREQUAL "Linux" AND CMAKE_SYSTEM_PROCESSOR STREQUAL "x86_64" AND NOT OBJC_ISA_SANITIZE)
  add_executable(fixture-host native/fixture_host.cpp)
  target_compile_options(fixture-host PRIVATE -O0 -g)
  target_link_libraries(fixture-host PRIVATE objc-isa-process)
endif()

# In every build, so that clang-tidy sees it. Only with the sanitizers is there a libFuzzer to link.
add_library(fuzz-targets OBJECT fuzz/harness.cpp fuzz/patched_folder.cpp fuzz/targets.cpp)
target_link_libraries(fuzz-targets PUBLIC objc-isa-commands)
target_compile_definitions(fuzz-targets PRIVATE OBJC_ISA_FIXTURES="${PROJECT_BINARY_DIR}/fixtures")
# The installed library's example, which the tests also build from a package.
add_library(package-example OBJECT package/class_count.cpp)
target_link_libraries(package-example PRIVATE objc-isa-analysis)
if(OBJC_ISA_SANITIZE AND CMAKE_CXX_COMPILER_ID STREQUAL "Clang")
  add_executable(fuzzer)
  target_link_libraries(fuzzer PRIVATE fuzz-targets)
  target_link_options(fuzzer PRIVATE -fsanitize=fuzzer)
endif()

file(GLOB system_tests CONFIGURE_DEPENDS system/test_*.py)
foreach(path IN LISTS system_tests)
  cmake_path(GET path STEM name)
  # LLDB is not built with the sanitizers, so it cannot load a plugin that is.
  if((OBJC_ISA_SANITIZE OR NOT TARGET lldb-sdk) AND name MATCHES "^test_lldb")
    continue()
  endif()
  add_test(NAME ${name} COMMAND Python3::Interpreter -B -m unittest system.${name} WORKING_DIRECTORY "${CMAKE_CURRENT_SOURCE_DIR}")
  set_tests_properties(${name} PROPERTIES ENVIRONMENT "OBJC_ISA_BUILD=${PROJECT_BINARY_DIR}")
endforeach()
