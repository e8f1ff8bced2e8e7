# matchwood_module(NAME SOURCES... [HEADERS FOLDER] [INTERNAL] [PREFETCHED]): the library matchwood::NAME. Its private headers are
# in this folder's src/, and its public ones in include/, or else in FOLDER. The headers of an INTERNAL library are
# for Matchwood's other libraries, and are not installed. A PREFETCHED one includes the headers of support/ that link nothing.
function(matchwood_module name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "INTERNAL;PREFETCHED" HEADERS "")
  if(NOT arg_HEADERS)
    set(arg_HEADERS ${CMAKE_CURRENT_SOURCE_DIR}/include)
  endif()
  add_library(matchwood_${name} STATIC ${arg_UNPARSED_ARGUMENTS})
  add_library(matchwood::${name} ALIAS matchwood_${name})
  target_compile_features(matchwood_${name} PUBLIC cxx_std_20)
  target_include_directories(matchwood_${name}
    PUBLIC $<BUILD_INTERFACE:${arg_HEADERS}>
    PRIVATE ${CMAKE_CURRENT_SOURCE_DIR}/src)
  if(arg_PREFETCHED)
    target_include_directories(matchwood_${name} PRIVATE ${matchwood_SOURCE_DIR}/support/include)
  endif()
  set_target_properties(matchwood_${name} PROPERTIES EXPORT_NAME ${name} POSITION_INDEPENDENT_CODE ON)
  if(CMAKE_CXX_COMPILER_ID MATCHES "GNU|Clang")
    target_compile_options(matchwood_${name} PRIVATE -fno-semantic-interposition)
    # A fused multiply-add, the default on Arm, would quantize and attach differently from the other end.
    target_compile_options(matchwood_${name} PRIVATE -ffp-contract=off)
  endif()
  if(arg_INTERNAL)
    matchwood_install(matchwood_${name})
  else()
    matchwood_install(matchwood_${name} ${arg_HEADERS})
  endif()
endfunction()

# matchwood_flatbuffers(TARGET [OBJECTS] SCHEMAS...): lets TARGET's sources include <name>_generated.h.
function(matchwood_flatbuffers target)
  set(folder ${CMAKE_CURRENT_BINARY_DIR}/generated)
  cmake_parse_arguments(PARSE_ARGV 1 arg OBJECTS "" "")
  if(arg_OBJECTS) # plain structs beside the tables
    set(flags --gen-object-api)
  endif()
  foreach(schema IN LISTS arg_UNPARSED_ARGUMENTS)
    cmake_path(ABSOLUTE_PATH schema)
    cmake_path(GET schema STEM stem)
    add_custom_command(OUTPUT ${folder}/${stem}_generated.h
      COMMAND flatbuffers::flatc --cpp --scoped-enums ${flags} -o ${folder} ${schema}
      DEPENDS ${schema} VERBATIM)
    list(APPEND headers ${folder}/${stem}_generated.h)
  endforeach()
  add_custom_target(${target}_schemas DEPENDS ${headers})
  add_dependencies(${target} ${target}_schemas)
  add_dependencies(matchwood_generated ${target}_schemas)
  target_include_directories(${target} SYSTEM PRIVATE ${folder})
  target_link_libraries(${target} PRIVATE $<BUILD_INTERFACE:flatbuffers::flatbuffers>)
endfunction()

# Every generated header, which clang-tidy needs without a build.
add_custom_target(matchwood_generated)
