# Code that the manual shows and that no test runs.
add_library(manual_code OBJECT collections.cpp replication.cpp)
target_link_libraries(manual_code PRIVATE matchwood::host)
target_compile_options(manual_code PRIVATE -O0)
