# Finds what the build needs, and installs nothing. The system comes first, then what
# scripts/setup.sh put in .deps.
set(DEPS_PREFIXES "${PROJECT_SOURCE_DIR}/.deps/kit" "${PROJECT_SOURCE_DIR}/.deps/conda")
file(GLOB kit_prefixes "${PROJECT_SOURCE_DIR}/.deps/kit/*")
list(APPEND CMAKE_SYSTEM_PREFIX_PATH ${kit_prefixes} ${DEPS_PREFIXES})

# Declares the imported target deps::NAME.
function(find_dependency_by_header name header library)
  find_path(${name}_INCLUDE "${header}" PATH_SUFFIXES ${ARGN})
  find_library(${name}_LIBRARY "${library}")
  if(NOT ${name}_INCLUDE OR NOT ${name}_LIBRARY)
    message(FATAL_ERROR "${header} or lib${library} was not found; `make setup` fetches them")
  endif()
  add_library(deps::${name} UNKNOWN IMPORTED GLOBAL)
  set_target_properties(deps::${name} PROPERTIES IMPORTED_LOCATION "${${name}_LIBRARY}"
                        INTERFACE_INCLUDE_DIRECTORIES "${${name}_INCLUDE}")
  # conda's libraries need the newer C++ run-time that lies beside them.
  get_filename_component(directory "${${name}_LIBRARY}" DIRECTORY)
  if(EXISTS "${directory}/libstdc++.so")
    target_link_directories(deps::${name} INTERFACE "${directory}")
  endif()
endfunction()

find_package(Threads REQUIRED)
find_dependency_by_header(glib glib.h glib-2.0 glib-2.0)
find_dependency_by_header(jansson jansson.h jansson)
find_dependency_by_header(sqlite sqlite3.h sqlite3)
find_dependency_by_header(benchmark benchmark/benchmark.h benchmark)
get_filename_component(glib_directory "${glib_LIBRARY}" DIRECTORY)
target_include_directories(deps::glib INTERFACE "${glib_directory}/glib-2.0/include")
target_compile_definitions(deps::glib INTERFACE GLIB_VERSION_MIN_REQUIRED=GLIB_VERSION_2_68
                           GLIB_VERSION_MAX_ALLOWED=GLIB_VERSION_2_68)

# Only headers are taken from the toolkit: its libraries are loaded at run time.
find_package(CUDAToolkit 12.6 REQUIRED)
get_filename_component(toolkit "${CUDAToolkit_BIN_DIR}" DIRECTORY)
find_path(CUPTI_INCLUDE cupti_range_profiler.h REQUIRED
          HINTS ${CUDAToolkit_INCLUDE_DIRS} "${toolkit}/extras/CUPTI/include")
find_library(CUPTI_LIBRARY cupti REQUIRED
             HINTS "${CUDAToolkit_LIBRARY_DIR}" "${toolkit}/extras/CUPTI/lib64")
get_filename_component(CUPTI_DIRECTORY "${CUPTI_LIBRARY}" DIRECTORY)
file(GLOB conda_targets "${PROJECT_SOURCE_DIR}/.deps/conda/targets/*/include")
find_path(NVML_INCLUDE nvml.h REQUIRED HINTS ${CUDAToolkit_INCLUDE_DIRS} PATHS ${conda_targets})

# Where the program looks for tools that are not on the PATH.
list(TRANSFORM DEPS_PREFIXES APPEND /bin OUTPUT_VARIABLE TOOL_PATH)
list(PREPEND TOOL_PATH "${CUDAToolkit_BIN_DIR}")
list(JOIN TOOL_PATH ":" TOOL_PATH)
