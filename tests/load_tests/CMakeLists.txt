find_package(nlohmann_json REQUIRED)

matchwood_test(load SOURCES bots_test.cpp report_test.cpp LIBRARIES matchwood::load nlohmann_json::nlohmann_json)
target_include_directories(load-tests PRIVATE ${PROJECT_SOURCE_DIR}/load_tests/src)
