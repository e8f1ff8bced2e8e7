file(GLOB sources CONFIGURE_DEPENDS *_test.cpp)
matchwood_test(host SOURCES ${sources} LIBRARIES matchwood::testing)
