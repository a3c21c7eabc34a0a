# Everything that the product uses is header-only, so its two binaries depend on nothing but the system.
find_package(fmt REQUIRED)
find_package(CLI11 REQUIRED)
find_package(Threads REQUIRED)

function(objc_isa_headers name header)
  find_path(${name}_INCLUDE_DIR ${header} HINTS ${ARGN})
  if(${name}_INCLUDE_DIR)
    add_library(${name} INTERFACE)
    target_include_directories(${name} SYSTEM INTERFACE "${${name}_INCLUDE_DIR}")
  endif()
endfunction()

# Neither Debian nor Homebrew puts LLVM where a compiler looks. Homebrew has LLDB in a formula of its own.
file(GLOB llvm_hints /usr/lib/llvm-*/include)
list(SORT llvm_hints COMPARE NATURAL ORDER DESCENDING)
foreach(homebrew "$ENV{HOMEBREW_PREFIX}" /opt/homebrew /usr/local)
  list(APPEND llvm_hints "${homebrew}/opt/lldb/include" "${homebrew}/opt/llvm/include")
endforeach()

objc_isa_headers(rapidjson rapidjson/writer.h REQUIRED)
objc_isa_headers(lldb-sdk lldb/API/SBDebugger.h ${llvm_hints})
objc_isa_headers(llvm-macho llvm/BinaryFormat/MachO.h ${llvm_hints} REQUIRED)
target_compile_definitions(llvm-macho INTERFACE LLVM_DISABLE_ABI_BREAKING_CHECKS_ENFORCING=1)
