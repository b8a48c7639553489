find_listed_library(cmocka)
set(ADDRBENCH_TEST_CACHE "${CMAKE_CURRENT_BINARY_DIR}/cache" CACHE PATH "What the tests keep between runs")

# The tests' programs have a share folder of their own, without the published runs.
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY "${CMAKE_CURRENT_BINARY_DIR}/bin")
file(MAKE_DIRECTORY "${CMAKE_CURRENT_BINARY_DIR}/share/addrbench")
foreach(folder share/addrbench/plots share/addrbench/idioms lib)
  file(CREATE_LINK "${PROJECT_BINARY_DIR}/${folder}" "${CMAKE_CURRENT_BINARY_DIR}/${folder}" SYMBOLIC)
endforeach()

add_executable(addrbench-scripted scripted/device.c)
target_link_libraries(addrbench-scripted PRIVATE bench)

# The scripted driver stands in for CUPTI too. A library whose path has CUPTI's name is taken for it.
if(CUPTI_INCLUDE)
  add_library(scripted_cuda SHARED scripted/cuda_driver.c)
  set_target_properties(scripted_cuda PROPERTIES OUTPUT_NAME cuda SOVERSION 1
                        LIBRARY_OUTPUT_DIRECTORY "${CMAKE_CURRENT_BINARY_DIR}/libcupti.so.scripted")
  target_include_directories(scripted_cuda PUBLIC "${PROJECT_SOURCE_DIR}")
  target_link_libraries(scripted_cuda PUBLIC deps::cuda Threads::Threads ${CMAKE_DL_LIBS})
  target_compile_options(scripted_cuda PUBLIC -fno-sanitize=all) # the worker has no run-time for it
  target_link_options(scripted_cuda PUBLIC -fno-sanitize=all)
  add_executable(scripted-program scripted/cuda_program.c)
  target_link_libraries(scripted-program PRIVATE scripted_cuda)
endif()

# The tests' toolkit is links to the real one, but its nvcc and nvdisasm remember their answers.
set(toolkit "${CMAKE_CURRENT_BINARY_DIR}/toolkit")
file(REAL_PATH "${NVCC}" real_nvcc)
get_filename_component(root "${real_nvcc}/../.." ABSOLUTE)
file(REMOVE_RECURSE "${toolkit}")
file(MAKE_DIRECTORY "${toolkit}/bin" "${ADDRBENCH_TEST_CACHE}/tools")
file(GLOB entries RELATIVE "${root}" "${root}/*" "${root}/bin/fatbinary")
list(REMOVE_ITEM entries bin)
foreach(entry IN LISTS entries)
  file(CREATE_LINK "${root}/${entry}" "${toolkit}/${entry}" SYMBOLIC)
endforeach()
function(add_tool name script)
  file(WRITE "${toolkit}/${name}" "#!/bin/sh\n${script} \"$@\"\n")
  file(CHMOD "${toolkit}/${name}" PERMISSIONS OWNER_READ OWNER_WRITE OWNER_EXECUTE WORLD_READ WORLD_EXECUTE)
endfunction()
# Most commands ask for ptxas's help, which it writes a byte at a time.
execute_process(COMMAND "${root}/bin/ptxas" --help OUTPUT_FILE "${toolkit}/ptxas-help" COMMAND_ERROR_IS_FATAL ANY)
add_tool(bin/ptxas "[ \"$*\" != --help ] || exec /bin/cat '${toolkit}/ptxas-help'\nexec '${root}/bin/ptxas'")
string(REPLACE : ";" folders "${TOOL_PATH}")
foreach(name bin/nvcc nvdisasm) # not beside ptxas, where it would win over a test's stand-in
  get_filename_component(program ${name} NAME)
  unset(tool CACHE)
  find_program(tool ${program} HINTS ${folders} REQUIRED)
  add_tool(${name} "exec '${CMAKE_CURRENT_SOURCE_DIR}/support/remembered.sh' '${ADDRBENCH_TEST_CACHE}/tools' \
'${PROJECT_SOURCE_DIR}' '${tool}'")
endforeach()

add_part(support support report twin deps::cmocka)
target_compile_definitions(support PUBLIC
  ADDRBENCH_PROGRAM="$<TARGET_FILE:addrbench>" SCRIPTED_PROGRAM="$<TARGET_FILE:addrbench-scripted>"
  SOURCE_DIRECTORY="${PROJECT_SOURCE_DIR}" BUILD_DIRECTORY="${PROJECT_BINARY_DIR}"
  TEST_CACHE="${ADDRBENCH_TEST_CACHE}" TEST_TOOLS="${toolkit}/bin:${toolkit}")

# Each file is a test program. One named gpu_* needs a GPU, and exits with 77 where there is none;
# one named slow_* is left out of the run under sanitizers.
file(GLOB sources CONFIGURE_DEPENDS test_*.c gpu_*.c slow_*.c)
if(NOT HAVE_RANGE_PROFILER)
  list(FILTER sources EXCLUDE REGEX "/test_profiler[^/]*$")
endif()
if(ADDRBENCH_SANITIZE) # CUPTI loads its host library with RTLD_DEEPBIND, which ASan refuses
  list(FILTER sources EXCLUDE REGEX "/test_profiler_chips.c$")
endif()
foreach(source IN LISTS sources)
  get_filename_component(name "${source}" NAME_WE)
  string(REGEX MATCH "^[a-z]+" label "${name}")
  add_executable(${name} "${source}")
  target_link_libraries(${name} PRIVATE support)
  add_test(NAME ${name} COMMAND ${name})
  set_tests_properties(${name} PROPERTIES LABELS ${label} SKIP_RETURN_CODE 77 TIMEOUT 1500)
  if(name MATCHES "^(gpu_|test_profiler)")
    target_link_libraries(${name} PRIVATE cuda_device)
  endif()
  if(label STREQUAL slow)
    set_tests_properties(${name} PROPERTIES COST 1000) # first, so that none is left to run alone
  elseif(label STREQUAL gpu)
    set_tests_properties(${name} PROPERTIES RUN_SERIAL ON)
  endif()
endforeach()

add_library(scripted_nvml SHARED scripted/nvml.c)
set_target_properties(scripted_nvml PROPERTIES OUTPUT_NAME nvidia-ml SOVERSION 1
                      LIBRARY_OUTPUT_DIRECTORY "${CMAKE_CURRENT_BINARY_DIR}/scripted")
add_dependencies(test_monitor scripted_nvml)
target_link_libraries(test_monitor PRIVATE cuda_device)
target_compile_definitions(test_monitor PRIVATE SCRIPTED_NVML="$<TARGET_FILE:scripted_nvml>")
