# FlatBuffers for a cross build: the build machine's flatc, and headers that need no library.
if(NOT TARGET flatbuffers::flatc)
  find_program(MATCHWOOD_FLATC flatc REQUIRED)
  find_path(MATCHWOOD_FLATBUFFERS_INCLUDE_DIR flatbuffers/flatbuffers.h REQUIRED)
  add_executable(flatbuffers::flatc IMPORTED)
  set_target_properties(flatbuffers::flatc PROPERTIES IMPORTED_LOCATION ${MATCHWOOD_FLATC})
  add_library(flatbuffers::flatbuffers INTERFACE IMPORTED)
  target_include_directories(flatbuffers::flatbuffers INTERFACE ${MATCHWOOD_FLATBUFFERS_INCLUDE_DIR})
endif()
