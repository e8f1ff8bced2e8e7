#include <cstdio>
#include <matchwood/ecs/ecs.hpp>

int main() {
  struct Fuel {
    int litres;
  };
  matchwood::World world;
  const matchwood::Entity car = world.spawn(Fuel{42});
  std::printf("%d litres\n", world.get<Fuel>(car).litres);
  return 0;
}
