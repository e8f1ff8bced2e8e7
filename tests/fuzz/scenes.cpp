// Saved scenes, loaded and merged.
#include "game.hpp"
#include "saving/files.hpp"

namespace matchwood::fuzz {
namespace {

enum class SceneStep : std::uint8_t {
  Load,   ///< A scene's table, which is put in a file with the right checksum.
  Apply,  ///< The same, merged.
  File,   ///< A whole file.
  Last = File,
};

struct SavedWorld {
  SavedWorld() {
    serializer.component<Body>("body", bodyFields());
    serializer.component<Cargo>("cargo", cargoFields());
    serializer.component<Hoard>("hoard", every_type::hoardFields());
    serializer.component<Marked>("marked");
    serializer.resource<Score>("score", scoreFields());
    serializer.retire("cargo.weighs");

    const Entity port = world.spawn(Body{{1, 2}}, Marked{});
    const Entity ship = world.spawn(Cargo{"thé", Mood::Wary, {{-3, port}, {4, {}}}, {1, 2}, UINT64_MAX, 0.5});
    world.setParent(ship, port);
    world.setParent(world.spawn(Body{}, Cargo{"boat"}, smallHoard()), ship);
    world.restoreUid(port, Uid{77});
    world.restoreUid(ship, Uid{78});
    world.bindResource(Score{12, ship});
  }

  World world;
  SceneSerializer serializer{world};
};

std::vector<Buffer> sceneSeeds() {
  const Buffer file = SavedWorld{}.serializer.save();
  const auto& scene = *saved::GetFile(file.data())->scene();
  std::vector<Buffer> seeds(3);
  addStep(seeds[0], SceneStep::Load, {scene.data(), scene.size()});
  addStep(seeds[1], SceneStep::Apply, {scene.data(), scene.size()});
  addStep(seeds[2], SceneStep::File, file);
  return seeds;
}

std::size_t runScenes(Bytes input) {
  SavedWorld saved;
  std::size_t loaded = 0;
  eachStep<SceneStep>(input, [&](SceneStep step, Bytes data) {
    const std::size_t before = saved.world.entityCount();
    try {
      if (step == SceneStep::Apply) {
        saved.serializer.apply(saving::sealFile(saving::sceneFormat, data));
      } else {
        saved.serializer.load(step == SceneStep::File ? copyOf(data)
                                                      : saving::sealFile(saving::sceneFormat, data));
      }
    } catch (const SceneFileError&) {
      return expect(saved.world.entityCount() == before, "a refused file leaves the entities alone");
    }
    const std::size_t after = saved.world.entityCount();
    saved.serializer.load(saved.serializer.save());
    expect(saved.world.entityCount() == after, "what was loaded can be saved and loaded again");
    loaded += after;
  });
  return loaded;
}

}  // namespace

const Target scenesTarget{"scenes", sceneSeeds, runScenes};

}  // namespace matchwood::fuzz
