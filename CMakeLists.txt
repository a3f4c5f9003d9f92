cmake_minimum_required(VERSION 3.18...4.0)
project(sbmcert LANGUAGES C CXX)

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
target_compile_options(_core PRIVATE -Wall -Wextra -Wshadow -Wno-psabi -fno-math-errno
                                     $<$<BOOL:${SBMCERT_WERROR}>:-Werror>)

install(TARGETS _core DESTINATION sbmcert)

set(walk ${CMAKE_CURRENT_SOURCE_DIR}/src/sbmcert/io/_walk.pyx)
add_custom_command(OUTPUT _walk.c DEPENDS ${walk} VERBATIM
                   COMMAND Python::Interpreter -m cython ${walk} --output-file _walk.c)
Python_add_library(_walk MODULE WITH_SOABI ${CMAKE_CURRENT_BINARY_DIR}/_walk.c)
install(TARGETS _walk DESTINATION sbmcert/io)
