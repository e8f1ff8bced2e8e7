#include "outpost/vault.hpp"

#include <algorithm>

#include "database.hpp"

namespace outpost {
namespace {

constexpr const char* formatOne = R"(
  CREATE TABLE stacks (
    holder TEXT, slot INTEGER CHECK (slot BETWEEN 0 AND 59), item INTEGER NOT NULL CHECK (item > 0),
    count INTEGER NOT NULL CHECK (count > 0), PRIMARY KEY (holder, slot)) WITHOUT ROWID;
  CREATE TABLE yields (source TEXT, item INTEGER, newest INTEGER NOT NULL, PRIMARY KEY (source, item));
  CREATE TABLE receipts (job TEXT NOT NULL UNIQUE, refusal TEXT NOT NULL);
  PRAGMA user_version = 1;
)";

std::unique_ptr<Database> openItems(const std::string& file) {
  auto database = std::make_unique<Database>(file);
  database->transact([&] {
    if (database->run("SELECT name FROM sqlite_schema").empty()) database->script(formatOne);
    const std::string format = database->run("PRAGMA user_version").at(0).at(0);
    if (format != "1") throw std::runtime_error{"its format is " + format + ", and this server reads 1"};
    database->run("SELECT holder FROM stacks LIMIT 1");
  });
  database->script("PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL");
  return database;
}

Slots slotsOf(Database& database, const std::string& holder) {
  Slots slots;
  for (const auto& row : database.run("SELECT slot, item, count FROM stacks WHERE holder = ?", holder))
    slots.at(std::stoi(row[0])) = {static_cast<Item>(std::stoi(row[1])), std::stoi(row[2])};
  return slots;
}

void setSlot(Database& database, const std::string& holder, std::int64_t slot, Stack stack) {
  database.run("DELETE FROM stacks WHERE holder = ? AND slot = ?", holder, slot);
  if (stack.count == 0) return;
  database.run("INSERT INTO stacks VALUES (?, ?, ?, ?)", holder, slot, static_cast<int>(stack.item),
               stack.count);
}

/// Onto a stack that has room for it, or else into an empty slot. False if there is neither.
bool stow(Database& database, const std::string& holder, Stack stack) {
  const Slots slots = slotsOf(database, holder);
  auto place = std::ranges::find_if(
      slots, [&](Stack held) { return held.item == stack.item && held.count + stack.count <= fullStack; });
  if (place == slots.end()) place = std::ranges::find(slots, Stack{});
  if (place == slots.end()) return false;
  setSlot(database, holder, place - slots.begin(), {stack.item, place->count + stack.count});
  return true;
}

}  // namespace

Vault::Vault() : database_(openItems(":memory:")) {}
Vault::~Vault() = default;

void Vault::open(const std::filesystem::path& file) try {
  const std::scoped_lock lock{mutex_};
  database_ = openItems(absolute(file));
} catch (const std::runtime_error& error) {
  throw std::runtime_error{"cannot keep items in " + file.string() + ": " + error.what()};
}

Slots Vault::read(const std::string& holder) {
  const std::scoped_lock lock{mutex_};
  return slotsOf(*database_, holder);
}

void Vault::discard(const std::string& holder) {
  const std::scoped_lock lock{mutex_};
  database_->run("DELETE FROM stacks WHERE holder = ?", holder);
}

std::string Vault::once(const std::string& job, const std::function<std::string()>& change) {
  const std::scoped_lock lock{mutex_};
  std::string refusal;
  database_->transact([&] {
    const auto receipts = database_->run("SELECT refusal FROM receipts WHERE job = ?", job);
    refusal = receipts.empty() ? change() : receipts[0][0];
    if (!receipts.empty()) return;
    database_->run("INSERT INTO receipts VALUES (?, ?)", job, refusal);
    // Without its receipt a job could spend or move again, and still could not yield again.
    database_->run("DELETE FROM receipts WHERE rowid <= last_insert_rowid() - 1000000");
  });
  return refusal;
}

std::string Vault::yield(const std::string& job, const std::string& source, std::int64_t number, Item item,
                         const std::string& to) {
  return once(job, [&] {
    const auto raised = database_->run(
        "INSERT INTO yields VALUES (?1, ?2, ?3) ON CONFLICT DO UPDATE SET newest = ?3 WHERE newest < ?3 "
        "RETURNING newest",
        source, static_cast<int>(item), number);
    if (raised.empty()) return "That was taken before the world went back in time";
    return stow(*database_, to, {item, 1}) ? "" : "The backpack is full";
  });
}

std::string Vault::spend(const std::string& job, Item item, const std::string& from) {
  return once(job, [&] {
    const Slots slots = slotsOf(*database_, from);
    const auto stack = std::ranges::find(slots, item, &Stack::item);
    if (stack == slots.end()) return "There is none in the backpack";
    setSlot(*database_, from, stack - slots.begin(), {item, stack->count - 1});
    return "";
  });
}

std::string Vault::move(const std::string& job, Item item, const std::string& from, int slot,
                        const std::string& to) {
  if (from == to) throw std::invalid_argument{"a move needs two holders"};
  return once(job, [&] {
    const Stack stack = slotsOf(*database_, from).at(slot);
    if (stack.count == 0 || stack.item != item) return "That is no longer there";
    if (!stow(*database_, to, stack)) return "There is no room";
    setSlot(*database_, from, slot, {});
    return "";
  });
}

}  // namespace outpost
