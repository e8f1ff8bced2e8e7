#include <algorithm>

#include "scene.hpp"

namespace matchwood {
namespace ecs_detail {
namespace {

/// It does not follow the number of threads, since it decides which rows an exception leaves unvisited.
constexpr std::size_t mostBatches = 64;

Crew& crewOf(const Family& family) {
  if (family.hostCrew != nullptr) return *family.hostCrew;
  return family.pool ? *family.pool : Crew::alone();
}

}  // namespace

/// While it lives, the scene lends no column and gives no draw, and the query's own cannot be read.
class ParallelLoop::Closure {
 public:
  Closure(Scene& scene, const QueryState& query)
      : query_{query},
        era_{scene.era, Directory::lendsNothing},
        random_{scene.random.closed_, &scene.random} {
    for (Column* column : query.written) column->lentIn = Column::claimed;
  }
  Closure(const Closure&) = delete;
  Closure& operator=(const Closure&) = delete;
  ~Closure() {
    for (Column* column : query_.written) column->lentIn = query_.lentIn;
  }

 private:
  const QueryState& query_;
  Setting<Era> era_;
  Setting<const Random*> random_;
};

void ParallelLoop::run(const QueryState& query, std::size_t rows, std::size_t leastRows, Visitor visit) {
  const std::size_t count =
      std::clamp<std::size_t>(rows / std::max<std::size_t>(leastRows, 1), 1, mostBatches);
  while (batches_.size() < count) batches_.emplace_back(scene_.commands, scene_.events, scene_.random);
  const auto forEachBatch = [&](auto act) { std::for_each_n(batches_.begin(), count, act); };
  ThreadState inLoop = thisThread;
  inLoop.loop = &scene_;

  forEachBatch([](Batch& batch) { batch.key_.reset(); });
  std::exception_ptr error;
  try {
    const Closure closure{scene_, query};
    crewOf(*scene_.family).forkJoin(count, [&](std::size_t piece, std::size_t /*thread*/) {
      const Setting acting{thisThread, inLoop};
      visit(batches_[piece], rows * piece / count, rows * (piece + 1) / count);
    });
  } catch (...) {
    error = std::current_exception();
  }

  bool hasDrawn = false;
  forEachBatch([&](Batch& batch) {
    hasDrawn = hasDrawn || batch.key_;
    try {
      while (!error && !batch.queue_.empty()) batch.queue_.runNext(*scene_.world);
    } catch (...) {
      error = std::current_exception();
    }
    batch.queue_.clear();
  });
  if (hasDrawn) scene_.random();
  if (error) std::rethrow_exception(error);
}

void ParallelLoop::trim() noexcept {
  for (Batch& batch : batches_) batch.queue_.trim();
}

void ParallelLoop::checkNested(const QueryState& query) {
  for (const QueryTerm& term : query.definition->terms) {
    if (term.writes) throwAccessInLoop(*term.type, true);
    if (term.use != Use::Read && term.use != Use::Optional) continue;
    for (const Table* table : query.tables) {
      const std::uint16_t column = table->find(*term.type);
      if (column < TableView::tag && table->size != 0 && table->columns[column].lentIn == Column::claimed)
        throwAccessInLoop(*term.type, false);
    }
  }
}

void throwAccessInLoop(const ComponentType& type, bool isWritable) {
  if (isWritable) {
    misuse({"Inside parallelEach, only its arguments can be changed: ask for const ", type.name,
            ", and change it through the Batch"});
  }
  misuse({"Inside parallelEach, ", type.name,
          " cannot be read from an entity that the loop may be changing: copy it before the loop"});
}

void runInParallel(QueryState& state, const ChangeTracker* changes, std::size_t leastRows,
                   ParallelLoop::Visitor visit) {
  Scene& scene = *state.scene;
  refuseInLoop(*scene.family, "parallelEach");
  const std::size_t rows = changes != nullptr ? changes->published.size() : countMatches(state, nullptr);
  if (rows == 0) return;
  if (!scene.loop) scene.loop = std::make_unique<ParallelLoop>(scene);
  scene.loop->run(state, rows, leastRows, visit);
}

}  // namespace ecs_detail

void Batch::despawn(Entity entity) {
  later([entity](Commands& to) { to.despawn(entity); });
}

void Batch::setParent(Entity child, Entity parent) {
  later([child, parent](Commands& to) { to.setParent(child, parent); });
}

// Recordings depend on these numbers. Each entity has 2^32 places of the loop's stream.
Random& Batch::random() {
  if (std::exchange(hasStream_, true)) return stream_;
  if (!key_) {
    const auto [seed, draws] = source_->state();
    key_ = seed.derive("parallelEach").derive(std::to_string(draws));
  }
  // From its second place, since at the first the block that is made here would be made again.
  return stream_ = Random{Random::State{*key_, std::uint64_t{index_} << 32U | 1U}};
}

}  // namespace matchwood
