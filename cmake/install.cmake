# `cmake --install` and CPack. The program finds everything relative to itself, so the folder names
# are fixed and the result can be moved.
option(ADDRBENCH_BUNDLE "Install copies of the libraries that the program loads" ON)

# Left to itself, CMake pads the build's RPATH with empty entries, which mean the current folder. So
# the build has the installation's RPATH and then the folders in .deps, which installing takes off.
set(rpath "$ORIGIN/../lib/addrbench")
set_target_properties(addrbench PROPERTIES BUILD_WITH_INSTALL_RPATH ON)
set_property(TARGET addrbench PROPERTY INSTALL_RPATH "${rpath}" ${DEPS_RPATH})
install(TARGETS addrbench DESTINATION bin)
string(JOIN ":" built_rpath "${rpath}" ${DEPS_RPATH})
install(CODE "file(RPATH_CHANGE FILE \"\$ENV{DESTDIR}\${CMAKE_INSTALL_PREFIX}/bin/addrbench\"
                   OLD_RPATH [[${built_rpath}]] NEW_RPATH [[${rpath}]])")

install(DIRECTORY plots results/published DESTINATION share/addrbench
        PATTERN .keep EXCLUDE PATTERN "*.[ch]" EXCLUDE)
install(FILES "${SHARE}/published.db" DESTINATION share/addrbench)
install(DIRECTORY idioms DESTINATION share/addrbench OPTIONAL)
install(DIRECTORY examples DESTINATION share/addrbench)
install(DIRECTORY kernels/cases kernels/parts DESTINATION share/addrbench/examples)
install(FILES docs/addrbench.1 DESTINATION share/man/man1)
install(FILES LICENSE CITATION.cff CHANGELOG.md DESTINATION share/doc/addrbench)
install(FILES README.md DESTINATION share/doc/addrbench OPTIONAL)
install(DIRECTORY docs DESTINATION share/doc/addrbench PATTERN addrbench.1 EXCLUDE)

# The libraries may come from .deps, which goes away with the checkout, and an archive may be
# unpacked on a machine that has none of them. glibc always stays the machine's own, and so does the
# C++ run-time unless the build used another.
if(ADDRBENCH_BUNDLE)
  install(CODE "set(copy_licences [[${PROJECT_SOURCE_DIR}/scripts/copy-licences.sh]])")
  install(CODE [[
    execute_process(COMMAND ldd "$<TARGET_FILE:addrbench>" OUTPUT_VARIABLE listing
                    COMMAND_ERROR_IS_FATAL ANY)
    string(REGEX MATCHALL "=> /[^\n]+ \\(0x" libraries "${listing}")
    list(TRANSFORM libraries REPLACE "^=> (.*) \\(0x$" "\\1")
    list(FILTER libraries EXCLUDE REGEX "/(ld-linux[^/]*|lib(c|m|dl|rt|pthread|resolv))\\.so[^/]*$")
    list(FILTER libraries EXCLUDE REGEX "^(/usr)?/lib.*/lib(stdc\\+\\+|gcc_s)\\.so")
    foreach(library IN LISTS libraries)
      get_filename_component(name "${library}" NAME)
      file(REAL_PATH "${library}" original)
      file(INSTALL "${original}" DESTINATION "${CMAKE_INSTALL_PREFIX}/lib/addrbench" RENAME "${name}")
    endforeach()
    execute_process(COMMAND "${copy_licences}" "$ENV{DESTDIR}${CMAKE_INSTALL_PREFIX}/share/doc/addrbench/licences"
                            ${libraries} RESULT_VARIABLE unlicensed)
    if(unlicensed AND CMAKE_INSTALL_PREFIX MATCHES /_CPack_Packages/)
      message(FATAL_ERROR "An archive must carry the licences of what it bundles. Build with packaged "
                          "libraries, or configure with -DADDRBENCH_BUNDLE=OFF.")
    endif()
  ]])
endif()

set(CPACK_GENERATOR TGZ)
set(CPACK_PACKAGE_FILE_NAME "addrbench-${PROJECT_VERSION}-linux-${CMAKE_SYSTEM_PROCESSOR}")
set(CPACK_PACKAGE_VENDOR "The addrbench developers")
set(CPACK_RESOURCE_FILE_LICENSE "${PROJECT_SOURCE_DIR}/LICENSE")
set(CPACK_STRIP_FILES ON)
set(CPACK_VERBATIM_VARIABLES ON)
include(CPack)
