#include <matchwood/load/run.hpp>

int main(int argc, char** argv) { return matchwood::load::runCommandLine(argc, argv); }
