// How replication's cost grows: 100 clients who each see about 200 of the world's entities, with ten times
// the entities, and with most or all of them at rest. It also counts allocations once warm.
#include <cmath>
#include <cstdio>
#include <cstdlib>
#include <ctime>
#include <matchwood/replication/game_types.hpp>
#include <matchwood/replication/replicator.hpp>
#include <random>

namespace {

std::uint64_t allocations = 0;

using namespace matchwood;

struct Walker {
  float x, y, dx, dy;
};

struct Cost {
  double microseconds = 0;  // of CPU, for one capture and all its snapshots
  double pageBytes = 0;     // to one client, in one snapshot
  std::uint64_t allocations = 0;
};

class Plain {
 public:
  static constexpr std::uint32_t clients = 100;

  /// One in `movers` has that speed. The system that moves them writes to all.
  Plain(int entities, float speed, std::uint32_t movers)
      : side_(std::sqrt(static_cast<float>(entities)) * 10) {
    types_.replicate<Walker>("position", {field("x", &Walker::x).range(0, 4000).step(0.01),
                                          field("y", &Walker::y).range(0, 4000).step(0.01)});
    replicator_.emplace(world_, types_);
    replicator_->setInterest<Walker>({.radius = 80});
    std::uniform_real_distribution<float> place{0, side_}, inside{100, side_ - 100}, heading{0, 6.2832F};
    for (std::uint32_t made = 1; made <= static_cast<std::uint32_t>(entities); ++made) {
      const float angle = heading(random_);
      const float own = made % movers == 0 ? speed : 0;
      const Entity entity =
          world_.spawn(Walker{place(random_), place(random_), own * std::cos(angle), own * std::sin(angle)});
      if (made > clients) continue;
      // Clients stand away from the edges, so that they see as many entities in a small world as in a large
      // one.
      world_.get<Walker>(entity) = {inside(random_), inside(random_), 0, 0};
      world_.addComponent(entity, Owner{PlayerId{made}});
      viewers_.push_back({&replicator_->addViewer({.player = PlayerId{made}})});
    }
  }

  Cost run(int snapshots) {
    Cost cost;
    for (int done = 0; done < snapshots; ++done) {
      world_.query<Walker>().each([this](Walker& walker) {
        if (walker.x + walker.dx < 0 || walker.x + walker.dx > side_) walker.dx = -walker.dx;
        if (walker.y + walker.dy < 0 || walker.y + walker.dy > side_) walker.dy = -walker.dy;
        walker.x += walker.dx;
        walker.y += walker.dy;
      });
      const std::uint64_t allocationsBefore = allocations;
      const std::clock_t start = std::clock();
      replicator_->capture(2 * ++snapshot_);
      for (Client& client : viewers_)
        cost.pageBytes += static_cast<double>(send(client)) / clients / snapshots;
      cost.microseconds += 1e6 * static_cast<double>(std::clock() - start) / CLOCKS_PER_SEC / snapshots;
      cost.allocations += allocations - allocationsBefore;
    }
    return cost;
  }

 private:
  struct Client {
    Viewer* viewer;
    std::uint64_t sent = 0, acked = 0;
    std::array<std::uint64_t, 3> sentBy{};  // acks are three snapshots old
  };

  std::size_t send(Client& client) {
    std::uint64_t& due = client.sentBy[snapshot_ % client.sentBy.size()];
    while (client.acked < due) client.viewer->acknowledge(++client.acked);
    std::size_t bytes = 0;
    client.viewer->prepare({});
    while (client.viewer->hasSnapshot()) bytes += client.viewer->writeSnapshot(++client.sent).pages.size();
    due = client.sent;
    return bytes;
  }

  float side_;
  std::mt19937 random_{1};
  GameTypes types_;
  World world_;
  std::optional<Replicator> replicator_;
  std::vector<Client> viewers_;
  std::uint64_t snapshot_ = 0;
};

Cost measure(const char* name, int entities, float unitsPerSecond, std::uint32_t movers = 1) {
  Plain plain{entities, unitsPerSecond / 30, movers};
  plain.run(900);
  const Cost cost = plain.run(300);
  std::printf("%-22s %8.0f us a snapshot for all %8.1f page bytes each %6llu allocations\n", name,
              cost.microseconds, cost.pageBytes, static_cast<unsigned long long>(cost.allocations));
  return cost;
}

}  // namespace

void* operator new(std::size_t size) {
  ++allocations;
  if (void* memory = std::malloc(size)) return memory;
  throw std::bad_alloc{};
}
[[gnu::noinline]] void operator delete(void* memory) noexcept { std::free(memory); }
[[gnu::noinline]] void operator delete(void* memory, std::size_t /*size*/) noexcept { std::free(memory); }

int main() {
  const Cost small = measure("10,000 moving", 10'000, 6);
  const Cost large = measure("100,000 moving", 100'000, 6);
  measure("100,000, 1% moving", 100'000, 6, 100);
  const Cost resting = measure("100,000 at rest", 100'000, 0);
  std::printf("at rest: %.3f times the CPU of moving\n", resting.microseconds / large.microseconds);
  std::printf("ten times the entities: %.2f times the CPU, %.2f times the bytes\n",
              large.microseconds / small.microseconds, large.pageBytes / small.pageBytes);
}
