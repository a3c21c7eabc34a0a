# Everything that the product uses is header-only, so its two binaries depend on nothing but the system.
find_package(fmt REQUIRED)
find_package(CLI11 REQUIRED)
find_package(Threads REQUIRED)

function(objc_isa_headers name header)
  find_path(${name}_INCLUDE_DIR ${header} HINTS ${ARGN} REQUIRED)
  add_library(${name} INTERFACE)
  target_include_directories(${name} SYSTEM INTERFACE "${${name}_INCLUDE_DIR}")
endfunction()

set(llvm_hints /usr/lib/llvm-19/include /opt/homebrew/opt/llvm/include /usr/local/opt/llvm/include)
objc_isa_headers(rapidjson rapidjson/writer.h)
objc_isa_headers(lldb-sdk lldb/API/SBDebugger.h ${llvm_hints})
objc_isa_headers(llvm-macho llvm/BinaryFormat/MachO.h ${llvm_hints})
target_compile_definitions(llvm-macho INTERFACE LLVM_DISABLE_ABI_BREAKING_CHECKS_ENFORCING=1)
