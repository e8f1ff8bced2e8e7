// Sets, maps, optionals, variants, blobs and grids in saved scenes.
#include "ecs/fixtures.hpp"
#include "matchwood/replication/scene_serializer.hpp"
#include "support/every_type.hpp"

namespace matchwood::saved_collections_test {

using ecs_test::errorOf;
using ecs_test::says;
using every_type::Hoard;
using Bytes = std::vector<std::uint8_t>;

template <class T>
struct Holder {
  T value{};
};

template <class T>
struct Saved {
  explicit Saved(Field<Holder<T>, T> declared = field("value", &Holder<T>::value)) {
    serializer.resource<Holder<T>>("holder", {std::move(declared)});
  }
  Bytes of(T value) {
    world.bindResource(Holder<T>{std::move(value)});
    return serializer.save();
  }
  T from(const Bytes& bytes) {
    serializer.load(bytes);
    return world.get<Holder<T>>().value;
  }

  World world;
  SceneSerializer serializer{world};
};

TEST(SavedCollections, ComeBackAsTheyWereOverWhateverIsThere) {
  std::mt19937 random{5};
  every_type::Editor editor{random};
  World world;
  SceneSerializer serializer{world};
  serializer.component<Hoard>("hoard", every_type::hoardFields());
  std::array<Hoard, 3> hoards;
  std::vector<Entity> entities;
  for (const Hoard& hoard : hoards) world.uidOf(entities.emplace_back(world.spawn(hoard)));
  for (int round = 0; round < 40; ++round) {
    for (std::size_t index = 0; index < hoards.size(); ++index) {
      for (int edit = 0; edit < 5; ++edit) editor.edit(hoards[index]);
      world.get<Hoard>(entities[index]) = hoards[index];
    }
    const Bytes bytes = serializer.save();
    for (int edit = 0; edit < 30; ++edit) editor.edit(world.get<Hoard>(entities[edit % 3]));
    serializer.apply(bytes);
    for (std::size_t index = 0; index < hoards.size(); ++index)
      ASSERT_TRUE(world.get<Hoard>(entities[index]) == hoards[index]) << round;
  }
}

TEST(SavedCollections, ABlobTakesItsOwnSize) {
  Bytes blob(1 << 20);
  std::ranges::generate(blob, std::mt19937{1});
  const Bytes file = Saved<Bytes>{}.of(blob);
  EXPECT_LT(file.size(), blob.size() + 1000);
  EXPECT_TRUE(Saved<Bytes>{}.from(file) == blob);
}

TEST(SavedCollections, AListBecomesASetOrAnOptionalOnlyIfNothingIsLost) {
  using List = std::vector<std::int16_t>;
  EXPECT_EQ(Saved<std::set<int>>{}.from(Saved<List>{}.of({32767, -32768, -1})),
            (std::set{-32768, -1, 32767}));
  EXPECT_EQ(Saved<std::optional<int>>{}.from(Saved<List>{}.of({4})), 4);
  EXPECT_REFUSED(Saved<std::set<int>>{}.from(Saved<List>{}.of({1, 1})), "holder.value", "the same key twice");
  EXPECT_REFUSED(Saved<std::optional<int>>{}.from(Saved<List>{}.of({1, 2})), "holder.value", "2 items");
}

TEST(SavedCollections, AVariantGoesByNameOrElseByPosition) {
  using Old = std::variant<int, std::string>;
  using New = std::variant<std::monostate, std::string>;
  const auto old = [](const char* first, const char* second) {
    return field("value", &Holder<Old>::value).oneOf(as<int>(first), as<std::string>(second));
  };
  const auto now =
      field("value", &Holder<New>::value).oneOf(as<std::monostate>("none"), as<std::string>("text"));
  EXPECT_EQ(Saved<Old>{}.from(Saved<Old>{old("", "")}.of("hi")), Old{"hi"});
  EXPECT_EQ(Saved<New>{now}.from(Saved<Old>{old("number", "text")}.of("hi")), New{"hi"});

  const Bytes number = Saved<Old>{old("number", "text")}.of(3);
  Saved<New> later{now};
  EXPECT_REFUSED(later.from(number), "holder.value.number", "retire");
  later.serializer.retire("holder.value.number");
  EXPECT_EQ(later.from(number), New{});
}

TEST(SavedCollections, EntitiesAreKeysAfterALoad) {
  using Threats = std::map<Entity, int>;
  Saved<Threats> saved;
  const Entity one = saved.world.spawn(), other = saved.world.spawn();
  const Uid uid = saved.world.uidOf(other);
  const Threats loaded = saved.from(saved.of({{one, 1}, {other, 2}}));
  EXPECT_EQ(loaded.size(), 2U);
  EXPECT_EQ(loaded.at(saved.world.findByUid(uid)), 2);
}

}  // namespace matchwood::saved_collections_test
