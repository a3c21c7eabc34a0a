# For scripts/cross-build: Debian's header-only libraries are wanted, but must not hide macOS's C headers.
list(APPEND CMAKE_CXX_IMPLICIT_INCLUDE_DIRECTORIES /usr/include)
list(APPEND CMAKE_PREFIX_PATH /usr "/usr/lib/${CMAKE_HOST_SYSTEM_PROCESSOR}-linux-gnu/cmake")
add_compile_options("SHELL:-idirafter /usr/include")
