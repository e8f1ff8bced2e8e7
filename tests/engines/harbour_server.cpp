// The game with a ferry, for the tests of group prediction in C, C# and TypeScript.
#include "matchwood/server/serve.hpp"
#include "netcode/harbour_game.hpp"

int main(int argc, char** argv) { return matchwood::serve(harbour::harbourGame(true), argc, argv); }
