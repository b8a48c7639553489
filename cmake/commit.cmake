# Writes OUTPUT with the commit that SOURCE is at. A copy without its .git folder can name it in
# the environment variable ADDRBENCH_COMMIT.
set(commit "$ENV{ADDRBENCH_COMMIT}")
if(NOT commit AND EXISTS "${SOURCE}/.git")
  execute_process(COMMAND git describe --always --dirty --abbrev=12 --exclude=*
                  WORKING_DIRECTORY "${SOURCE}" OUTPUT_VARIABLE commit
                  OUTPUT_STRIP_TRAILING_WHITESPACE ERROR_QUIET)
endif()
if(NOT commit MATCHES "^[0-9a-f]+(-dirty)?$")
  set(commit unknown)
endif()
file(CONFIGURE OUTPUT "${OUTPUT}" CONTENT "#define BUILD_COMMIT \"${commit}\"\n")
