add_executable(objc-isa main.cpp)
target_link_libraries(objc-isa PRIVATE objc-isa-commands)
# Loading the shared C++ library would be most of a cold start.
if(CMAKE_SYSTEM_NAME STREQUAL "Linux" AND NOT OBJC_ISA_SANITIZE)
  target_link_options(objc-isa PRIVATE -static-libstdc++ -static-libgcc)
  # The rest is mostly page faults, so the program is kept small.
  target_link_options(objc-isa PRIVATE LINKER:--gc-sections)
endif()
