cmake_minimum_required(VERSION 3.20)
project(addrbench VERSION 1.0.0 LANGUAGES C CXX)

option(ADDRBENCH_WERROR "Treat warnings as errors" OFF)
option(ADDRBENCH_SANITIZE "Build with ASan and UBSan" OFF)
option(ADDRBENCH_TESTS "Build the tests, which need cmocka" OFF)

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE RelWithDebInfo)
endif()
set(CMAKE_C_STANDARD 11)
set(CMAKE_C_EXTENSIONS OFF)
set(CMAKE_CXX_STANDARD 17)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_POSITION_INDEPENDENT_CODE ON) # twin's injected library links the parts too
add_compile_definitions(_GNU_SOURCE)
add_compile_options(-Wall -Wextra -Wshadow -Wconversion -Wformat=2)
if(ADDRBENCH_WERROR)
  add_compile_options(-Werror)
endif()
if(ADDRBENCH_SANITIZE)
  add_compile_options(-fsanitize=address,undefined -fno-sanitize-recover=all)
  add_link_options(-fsanitize=address,undefined)
endif()
# An RPATH, unlike a RUNPATH, also serves the libraries that those in .deps need.
add_link_options(LINKER:--disable-new-dtags)

set(GENERATED "${PROJECT_BINARY_DIR}/generated")
include(cmake/dependencies.cmake)
include(cmake/toolkit.cmake)

configure_file(cmake/build_info.h.in "${GENERATED}/build_info.h")
add_custom_target(commit BYPRODUCTS "${GENERATED}/build_commit.h" VERBATIM
                  COMMAND "${CMAKE_COMMAND}" "-DSOURCE=${PROJECT_SOURCE_DIR}"
                          "-DOUTPUT=${GENERATED}/build_commit.h" -P "${PROJECT_SOURCE_DIR}/cmake/commit.cmake")
file(GLOB_RECURSE embedded CONFIGURE_DEPENDS code/*.ptx kernels/*.ptx harness/*.ptx twin/*.ptx twin/*.py results/*.sql
     report/*.ini report/*.css report/*.js report/*.html)
add_custom_command(OUTPUT "${GENERATED}/embedded.c" DEPENDS ${embedded} cmake/embed.cmake VERBATIM
                   COMMAND "${CMAKE_COMMAND}" "-DFILES=${embedded}" "-DOUTPUT=${GENERATED}/embedded.c"
                           -P "${PROJECT_SOURCE_DIR}/cmake/embed.cmake")

# A library of every source file in some folders, so that adding a file needs no change here.
function(add_part name folders)
  list(TRANSFORM folders APPEND /*.c OUTPUT_VARIABLE c_files)
  list(TRANSFORM folders APPEND /*.cc OUTPUT_VARIABLE cc_files)
  file(GLOB sources CONFIGURE_DEPENDS ${c_files} ${cc_files})
  add_library(${name} STATIC ${sources})
  target_link_libraries(${name} PUBLIC ${ARGN})
endfunction()

add_part(base base deps::glib deps::jansson m)
target_sources(base PRIVATE "${GENERATED}/embedded.c")
target_include_directories(base PUBLIC "${PROJECT_SOURCE_DIR}" "${GENERATED}")
add_part(code code base stdc++)
add_part(kernels kernels code)
add_part(results results code deps::sqlite deps::zlib)
add_part(harness harness kernels results ${CMAKE_DL_LIBS})
add_part(plots plots base)
add_part(scan scan kernels results)
add_part(report report harness scan plots)
add_part(twin twin harness scan)
add_part(bench bench report twin deps::benchmark Threads::Threads)
add_dependencies(bench commit)

# Each folder uses only those on lower lines, which come first here.
add_custom_target(layout VERBATIM COMMAND "${PROJECT_SOURCE_DIR}/scripts/check-layout.sh" "${PROJECT_BINARY_DIR}"
                  base code "kernels results" "harness scan plots" twin report bench)
add_dependencies(layout bench)

# The real GPU. As objects, so that a program can link a test's device in its place.
file(GLOB cuda_sources CONFIGURE_DEPENDS harness/cuda/*.c)
if(HAVE_RANGE_PROFILER)
  list(FILTER cuda_sources EXCLUDE REGEX "/no_profiler\\.c$")
else()
  list(FILTER cuda_sources EXCLUDE REGEX "/profiler[^/]*\\.c$")
endif()
add_library(cuda_device OBJECT ${cuda_sources})
target_link_libraries(cuda_device PUBLIC harness deps::cuda)

add_executable(addrbench)
target_link_libraries(addrbench PRIVATE cuda_device bench)
add_dependencies(addrbench layout)

# The build tree has the shape of an installation, with build/addrbench as a short cut.
set_target_properties(addrbench PROPERTIES RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/bin")
set(SHARE "${PROJECT_BINARY_DIR}/share/addrbench")
file(MAKE_DIRECTORY "${SHARE}")
file(CREATE_LINK bin/addrbench "${PROJECT_BINARY_DIR}/addrbench" SYMBOLIC)
file(CREATE_LINK "${PROJECT_SOURCE_DIR}/idioms" "${SHARE}/idioms" SYMBOLIC)
file(CREATE_LINK "${PROJECT_SOURCE_DIR}/plots" "${SHARE}/plots" SYMBOLIC)
file(CREATE_LINK "${PROJECT_SOURCE_DIR}/results/published" "${SHARE}/published" SYMBOLIC)

# The published runs as a database, which commands read in place.
add_executable(addrbench-publish cmake/publish.c)
target_link_libraries(addrbench-publish PRIVATE results)
file(GLOB published CONFIGURE_DEPENDS results/published/[!.]*.json results/published/[!.]*.json.gz)
file(GLOB run_format CONFIGURE_DEPENDS results/*.sql results/run_*.c results/store_write.c)
file(CONFIGURE OUTPUT "${GENERATED}/published.txt" CONTENT "${published}") # changes when a run goes
add_custom_command(OUTPUT "${SHARE}/published.db" DEPENDS ${published} ${run_format} "${GENERATED}/published.txt"
                   COMMAND addrbench-publish "${SHARE}/published.db" ${published} VERBATIM)
add_custom_target(published DEPENDS "${SHARE}/published.db")
add_dependencies(addrbench published)

include(cmake/agent.cmake)
include(cmake/install.cmake OPTIONAL)

if(ADDRBENCH_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
