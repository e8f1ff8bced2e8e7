# matchwood_plugin: the C library as one file for Linux players, which needs only glibc and libcurl. It is a second
# link of matchwood_c's objects. `./dev plugin` makes the static wslay that Debian lacks.
find_library(static_wslay libwslay.a HINTS ${PROJECT_SOURCE_DIR}/build/wslay NO_CACHE)
find_library(static_sodium libsodium.a HINTS ${sodium_LIBRARY_DIRS} NO_CACHE)
if(NOT static_wslay OR NOT static_sodium)
  return()
endif()

add_library(matchwood_plugin SHARED EXCLUDE_FROM_ALL $<TARGET_OBJECTS:matchwood_c>)
# As files, since the targets would bring the shared libsodium and wslay.
foreach(module client replica protocol http_client transport)
  target_link_libraries(matchwood_plugin PRIVATE $<TARGET_FILE:matchwood_${module}>)
  add_dependencies(matchwood_plugin matchwood_${module})
endforeach()
target_link_libraries(matchwood_plugin PRIVATE ${static_sodium} ${static_wslay} CURL::libcurl Threads::Threads)
# GNU's linker, since mold keeps the imports of code that it dropped, and those ask for a newer glibc.
target_link_options(matchwood_plugin PRIVATE
  ${linux_link_options} -fuse-ld=bfd -static-libstdc++ -static-libgcc -s LINKER:--gc-sections,--no-undefined)
set_target_properties(matchwood_plugin PROPERTIES
  OUTPUT_NAME matchwood_c LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/plugin LINKER_LANGUAGE CXX SKIP_BUILD_RPATH ON)
