# Settings for working on Matchwood itself. A project that depends on Matchwood gets none of them.

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release)
endif()
set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)

add_compile_options(-Wall -Wextra -Wpedantic -Wshadow -Wno-missing-field-initializers)
if(CMAKE_UNITY_BUILD AND CMAKE_CXX_COMPILER_ID STREQUAL "GNU")
  # It takes a source that a unity file includes for a header.
  add_compile_options($<$<COMPILE_LANGUAGE:CXX>:-Wno-subobject-linkage>)
endif()

if(CMAKE_CXX_COMPILER_ID STREQUAL "Clang")
  add_compile_options(-Wno-deprecated-declarations) # libstdc++ 12's own stable_sort trips it
endif()

set(MATCHWOOD_SANITIZE "" CACHE STRING "Value for -fsanitize=, such as address,undefined")
if(MATCHWOOD_SANITIZE)
  add_compile_options(-fsanitize=${MATCHWOOD_SANITIZE} -fno-sanitize-recover=all -fno-omit-frame-pointer)
  add_link_options(-fsanitize=${MATCHWOOD_SANITIZE})
endif()
if(MATCHWOOD_SANITIZE STREQUAL "address,undefined")
  # ASan catches most of what these do, and they are a third of the compile time. The fuzz preset keeps them.
  add_compile_options(-fno-sanitize=vptr,null,object-size,pointer-overflow)
endif()
if(MATCHWOOD_SANITIZE STREQUAL "thread")
  add_compile_definitions(MATCHWOOD_THREAD_SANITIZER)
endif()

# It links the many test programs in a fifth of the time.
find_program(MATCHWOOD_MOLD mold)
if(MATCHWOOD_MOLD AND NOT CMAKE_CROSSCOMPILING)
  add_link_options(-fuse-ld=mold)
endif()

# These do little in a test, and under a sanitizer optimizing them doubles the time that they take to compile.
function(matchwood_leave_cold_code_unoptimized)
  foreach(target IN ITEMS matchwood-gateway matchwood_fleet matchwood_http_client matchwood_http_server matchwood_server
      matchwood_service matchwood_support matchwood_xdp)
    if(TARGET ${target})
      target_compile_options(${target} PRIVATE -O0)
    endif()
  endforeach()
endfunction()
if(MATCHWOOD_SANITIZE)
  cmake_language(DEFER CALL matchwood_leave_cold_code_unoptimized)
endif()
