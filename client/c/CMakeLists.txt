add_library(matchwood_c SHARED
  src/client_calls.cpp
  src/collection_calls.cpp
  src/fields.cpp
  src/handles.cpp
  src/host_http.cpp
  src/netcode_calls.cpp
  src/record_calls.cpp
  src/records.cpp
  src/session.cpp
  src/status.cpp)
add_library(matchwood::c ALIAS matchwood_c)
target_include_directories(matchwood_c PUBLIC $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include>)
target_link_libraries(matchwood_c PRIVATE matchwood::client)
set_target_properties(matchwood_c PROPERTIES
  EXPORT_NAME c CXX_VISIBILITY_PRESET hidden LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib
  VERSION ${PROJECT_VERSION} SOVERSION 2) # as MW_INTERFACE_VERSION
matchwood_install(matchwood_c include)

if(MINGW)
  # One file, with the name that .NET looks for, and none of MinGW's own libraries beside it.
  set_target_properties(matchwood_c PROPERTIES PREFIX "")
  target_link_options(matchwood_c PRIVATE -static)
elseif(CMAKE_SYSTEM_NAME STREQUAL "Linux")
  # Hidden visibility does not reach the static libraries, or the standard library's templates.
  set(linux_link_options LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/src/exports.map)
  # A name look-up that was called off may still be running when an engine unloads the library.
  list(APPEND linux_link_options LINKER:-z,nodelete)
  target_link_options(matchwood_c PRIVATE ${linux_link_options})
  include(plugin.cmake)
endif()
