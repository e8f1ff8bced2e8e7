// Plays recorded movement through a scene, the encoder and a replica, and prints what it cost.
#include <cinttypes>
#include <cmath>
#include <cstdio>

#include "direct_client.hpp"
#include "tracks_file.hpp"

namespace matchwood::bench {
namespace {

GameTypes trackTypes() {
  GameTypes types;
  types.replicate<TrackPoint>("position", {field("x", &TrackPoint::x).range(-500, 500).step(0.01),
                                           field("y", &TrackPoint::y).range(-500, 500).step(0.01)});
  return types;
}

class Playback {
 public:
  using Rows = Tracks::mapped_type;

  Playback() {
    client_.replica.replicate<TrackPoint>("position",
                                          {field("x", &TrackPoint::x), field("y", &TrackPoint::y)});
  }

  void play(const Rows& rows) {
    std::erase_if(entities_, [&](const auto& entry) {
      if (rows.contains(entry.first)) return false;
      world_->despawn(entry.second);
      return true;
    });
    for (const auto& [id, point] : rows) {
      Entity& entity = entities_[id];
      if (!entity) entity = world_->spawn(point);
      world_->get<TrackPoint>(entity) = point;
    }
    replicator_.capture(++tick_);
    client_.receive(tick_);
    compare(rows);
  }

  void report() const {
    const auto perUpdate = [this](std::uint64_t bytes) {
      return static_cast<double>(bytes) / static_cast<double>(updates_);
    };
    std::printf("{\"updates\": %" PRIu64
                ", \"page_bytes_per_update\": %.4f, \"snapshot_bytes_per_update\": %.4f, "
                "\"max_error\": %.9g, \"ghosts\": %" PRIu64 ", \"missing\": %" PRIu64 "}\n",
                updates_, perUpdate(client_.pageBytes), perUpdate(client_.snapshotBytes), maxError_, ghosts_,
                missing_);
  }

 private:
  void compare(const Rows& rows) {
    std::uint64_t found = 0;
    for (const auto& [id, point] : rows) {
      const ReplicaEntity* entity = client_.replica.find(replicator_.netId(entities_.at(id)));
      if (!entity) continue;
      ++found;
      const auto shown = entity->get<TrackPoint>();
      maxError_ = std::max({maxError_, std::abs(shown.x - point.x), std::abs(shown.y - point.y)});
    }
    updates_ += rows.size();
    missing_ += rows.size() - found;
    ghosts_ += client_.replica.entities().size() - found;
  }

  GameTypes types_ = trackTypes();
  World root_{{.fixedTimestepMs = 40}};
  std::shared_ptr<World> world_ = root_.createScene("tracks");
  Replicator replicator_{*world_, types_};
  DirectClient client_{replicator_, types_};
  std::map<std::string, Entity> entities_;
  std::uint64_t tick_ = 0, updates_ = 0, ghosts_ = 0, missing_ = 0;
  double maxError_ = 0;
};

void playAll(const Tracks& tracks) {
  // A frame without rows is a snapshot of an empty scene. A longer gap is a pause in the recording.
  constexpr std::int64_t longestGap = 10'000;
  Playback playback;
  std::int64_t next = tracks.begin()->first;
  for (const auto& [frame, rows] : tracks) {
    for (std::int64_t empty = std::min(frame - next, longestGap); empty > 0; --empty) playback.play({});
    playback.play(rows);
    next = frame + 1;
  }
  playback.report();
}

}  // namespace
}  // namespace matchwood::bench

int main(int argc, char** argv) {
  if (argc != 2 || argv[1][0] == '-') {
    std::fputs("usage: tracks-bench FILE.csv  (columns frame,id,x,y; metres within ±500)\n", stderr);
    return 2;
  }
  try {
    matchwood::bench::playAll(matchwood::bench::readTracks(argv[1]));
  } catch (const std::exception& error) {
    std::fprintf(stderr, "tracks-bench: %s\n", error.what());
    return 1;
  }
}
