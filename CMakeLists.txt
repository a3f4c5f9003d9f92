cmake_minimum_required(VERSION 3.18...4.0)
project(sbmcert LANGUAGES C CXX)

if(NOT CMAKE_CXX_COMPILER_ID MATCHES "GNU|Clang|IntelLLVM")
  message(FATAL_ERROR
    "sbmcert needs GCC or Clang, for their vector types and 128-bit integers, and "
    "${CMAKE_CXX_COMPILER_ID} has neither. On Windows, install Visual Studio's component "
    "\"C++ Clang tools for Windows\" and run: pip install . -C cmake.args=-TClangCL\n"
    "Or, with MinGW-w64 on the PATH, set CC=gcc, CXX=g++ and CMAKE_GENERATOR=Ninja.")
endif()

option(SBMCERT_WERROR "Treat compiler warnings as errors" OFF)
option(SBMCERT_SANITIZE "Build with the address and undefined-behaviour sanitizers" OFF)

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_CXX_VISIBILITY_PRESET hidden)

find_package(Python REQUIRED COMPONENTS Interpreter Development.Module)
find_package(pybind11 CONFIG REQUIRED)
find_package(Threads REQUIRED)

if(SBMCERT_SANITIZE)
  add_compile_options(-fsanitize=address,undefined -fno-sanitize-recover=all -O1 -g1)
  add_link_options(-fsanitize=address,undefined)
endif()

file(GLOB_RECURSE sources CONFIGURE_DEPENDS csrc/*.cpp)
Python_add_library(_core MODULE WITH_SOABI ${sources})
target_include_directories(_core PRIVATE csrc)
target_link_libraries(_core PRIVATE pybind11::headers Threads::Threads)
# No -march: core/simd.hpp picks the instruction set at run time.
# No -ffast-math: the checker's rounding analysis assumes IEEE arithmetic.
set(flags -Wall -Wextra -Wshadow -Wno-psabi -fno-math-errno)
if(SBMCERT_WERROR)
  list(APPEND flags -Werror)
endif()
set(runtime_query --rtlib=compiler-rt -print-libgcc-file-name)
if(MSVC)  # clang-cl, which takes Clang's own flags behind a prefix.
  list(TRANSFORM flags PREPEND /clang:)
  list(TRANSFORM runtime_query PREPEND /clang:)
endif()
target_compile_options(_core PRIVATE ${flags})

if(MINGW)
  # Python does not look for the compiler's DLLs on the PATH.
  target_link_options(_core PRIVATE -static)
  if(CMAKE_CXX_COMPILER_ID STREQUAL "GNU")
    # GCC spills AVX registers as if Windows aligned the stack for them (GCC bug 54412).
    target_compile_options(_core PRIVATE -Wa,-muse-unaligned-vector-move)
  endif()
elseif(WIN32)
  # Microsoft's runtime lacks 128-bit division and __builtin_cpu_supports.
  execute_process(COMMAND ${CMAKE_CXX_COMPILER} ${runtime_query} OUTPUT_VARIABLE builtins
                  OUTPUT_STRIP_TRAILING_WHITESPACE)
  file(TO_CMAKE_PATH "${builtins}" builtins)
  target_link_libraries(_core PRIVATE "${builtins}")
endif()

install(TARGETS _core DESTINATION sbmcert)

set(walk ${CMAKE_CURRENT_SOURCE_DIR}/src/sbmcert/io/_walk.pyx)
add_custom_command(OUTPUT _walk.c DEPENDS ${walk} VERBATIM
                   COMMAND Python::Interpreter -m cython ${walk} --output-file _walk.c)
Python_add_library(_walk MODULE WITH_SOABI ${CMAKE_CURRENT_BINARY_DIR}/_walk.c)
install(TARGETS _walk DESTINATION sbmcert/io)
