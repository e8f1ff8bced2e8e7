#include "game.hpp"

#include <cmath>

namespace matchwood::fuzz {
namespace {

struct Hand {
  std::uint8_t cards = 0;
};
struct Ping {
  Quat aim;
};
struct Question {
  std::int8_t number = 0;
};
struct Verdict {
  std::string text;
};

void expectReference(const World& world, Entity entity) {
  expect(!entity || world.alive(entity), "a reference is empty or alive");
}

void addMessageHandlers(Match& match) {
  match.onMessage<Cargo>([&match](Player& from, const Cargo& cargo, std::uint64_t tick) {
    expect(cargo.label.size() <= 12 && cargo.mood <= Mood::Angry && cargo.crates.size() <= 3 &&
               std::isfinite(cargo.shields[0]) && std::isfinite(cargo.shields[1]) &&
               std::isfinite(cargo.weight),
           "a message is within its declaration");
    for (const Crate& crate : cargo.crates) expectReference(match.world(), crate.owner);
    expect(tick <= match.tick(), "a message is not from the future");
    if (from.entity()) match.world().addComponent(from.entity(), cargo);
    match.sendToAll(cargo);
  });
  match.onMessage<Hoard>([&match](Player& from, const Hoard& hoard) {
    expect(hoard.stacks.size() <= 400 && hoard.counts.size() <= 400 && hoard.blob.size() <= 5000 &&
               hoard.tiles.cells.size() <= 4096 && (hoard.flags.empty() || *hoard.flags.rbegin() <= 99) &&
               (!hoard.camp || (hoard.camp->x >= 0 && hoard.camp->x <= 100)),
           "a message's collections are within their declaration");
    if (from.entity()) match.world().addComponent(from.entity(), hoard);
    from.send(hoard);
  });
  match.onMessage<Ping>([](Player& from, const Ping& ping) {
    const auto [x, y, z, w] = ping.aim;
    expect(std::abs(x * x + y * y + z * z + w * w - 1) < 0.01, "a rotation has unit length");
    from.send(ping);
  });
  match.onRequest<Question>([](Player&, const Question& question, const Reply& reply) {
    expect(question.number >= -2 && question.number <= 2, "a request is within its declaration");
    question.number < 0 ? reply.refuse("no") : reply.send(Verdict{"yes"});
  });
}

void steerPlayers(Match& match) {
  for (const Player* player : match.players()) {
    const auto& steer = player->input<Steer>();
    expect(std::abs(steer.dx) <= 1, "an input is within its declaration");
    expect(player->viewTick() <= static_cast<double>(match.tick()), "an input is not from the future");
    match.world().get<Body>(player->entity()).at.x += steer.dx;
    match.world().get<Hand>(player->entity()).cards += steer.fire ? 1 : 0;
    match.world().get<Score>().leader = steer.target;
  }
}

void setUpMatch(Match& match, int drones) {
  World& world = match.world();
  world.bindResource(Score{});
  for (int x = -drones / 2; x < drones - drones / 2; ++x) world.spawn(Body{{static_cast<float>(x), 0}});
  match.onJoin([](Player& player) { player.spawn(Body{}, Hand{}, Cargo{"new"}); });
  addMessageHandlers(match);
  world.registerSystem([shot = Entity{}](Match& self, Query<Body> bodies) mutable {
    steerPlayers(self);
    const auto tick = static_cast<float>(self.tick());
    bodies.each([tick](Body& body) {
      if (std::abs(body.at.x) > 2) return;
      body.at.y = body.heading = tick / 10;
      body.turn = {std::sin(tick / 9), 0, 0, std::cos(tick / 9)};
    });
    if (self.tick() % 5 != 0) return;
    if (self.world().alive(shot)) self.world().despawn(shot);
    shot = self.world().spawn(Body{}, Marked{});
    ++self.world().get<Score>().points;
  });
}

void setUpVault(Match& match) {
  setUpMatch(match, 0);
  World& world = match.world();
  Hoard large = smallHoard();
  large.blob.resize(2500);
  std::ranges::generate(large.blob, std::mt19937{1});
  const Entity streamed = world.spawn(std::move(large));
  world.setParent(world.spawn(smallHoard()), streamed);
  world.registerSystem([random = std::mt19937{2}](Query<Hoard> hoards) mutable {
    hoards.each([&](Hoard& hoard) { every_type::Editor{random}.edit(hoard); });
  });
}

Game makeFuzzGame() {
  Game game{"fuzz"};
  game.replicate<Body>("body", bodyFields());
  game.predict<Body>();
  game.replicate<Cargo>("cargo", cargoFields());
  game.replicate<Hand>("hand", {field("cards", &Hand::cards)}, Audience::Owner);
  game.replicate<Hoard>("hoard", every_type::hoardFields());
  game.replicate<Marked>("marked");
  game.replicateState<Score>("score", scoreFields());
  game.input<Steer>({field("dx", &Steer::dx).range(-1, 1).step(0.3), field("fire", &Steer::fire),
                     field("target", &Steer::target)});
  game.message<Cargo>("cargo", cargoFields(), {.burst = 4});
  game.message<Hoard>("hoard", every_type::hoardFields());
  game.message<Ping>("ping", {field("aim", &Ping::aim).step(0.01)},
                     {.reliable = false, .fromSpectators = true});
  game.request<Question, Verdict>("question", {field("number", &Question::number).range(-2, 2)},
                                  {field("text", &Verdict::text).maxBytes(8)});
  game.match("small", {.seats = 3, .spectators = 1}, [](Match& match) { setUpMatch(match, 2); });
  game.match("wide", {.seats = 3}, [](Match& match) {
    match.setInterest<Body>({.radius = 34});
    setUpMatch(match, 80);
  });
  game.match("vault", {.seats = 3}, setUpVault);
  return game;
}

HostOptions onVirtualClock(HostOptions options, const Time& now) {
  options.publicAddresses = {transport::Address::v4({192, 0, 2, 1}, 7777)};
  options.jobThreads = 0;
  options.seed = 1;
  options.clock = [&now] { return now; };
  return options;
}

}  // namespace

Hoard smallHoard() {
  return {.stacks = {{1, 2, "thé"}, {3, 4, {}}},
          .counts = {{"iron", 1}, {"wood", -2}},
          .routes = {{-5, {1, 2}}},
          .marks = {{{0, 1}, every_type::Burn{{3}}}, {{2, 0}, std::string{"hex"}}, {{2, 1}, {}}},
          .flags = {4, 9},
          .names = {"Zoë"},
          .camp = Vec2{1, 2},
          .seal = std::array<std::uint8_t, 40>{1},
          .effect = 5,
          .blob = {1, 2, 3},
          .tiles = {3, 2, 1},
          .diary = "day one"};
}

Fields<Body> bodyFields() {
  return {field("at", &Body::at).range(-100, 100).step(0.01), field("heading", &Body::heading).angle(200),
          field("turn", &Body::turn).step(0.002)};
}

Fields<Cargo> cargoFields() {
  return {field("label", &Cargo::label).maxBytes(12),
          field("mood", &Cargo::mood).labels({"calm", "wary", "angry"}),
          field("crates", &Cargo::crates)
              .maxItems(3)
              .of({field("count", &Crate::count), field("owner", &Crate::owner)}),
          field("shields", &Cargo::shields),
          field("serial", &Cargo::serial).once(),
          field("weight", &Cargo::weight),
          field("sealed", &Cargo::sealed)};
}

Fields<Score> scoreFields() { return {field("points", &Score::points), field("leader", &Score::leader)}; }

const Game& theGame() {
  static const Game game = makeFuzzGame();
  return game;
}

Venue::Venue(HostOptions options) : host(theGame(), onVirtualClock(std::move(options), now), &nowhere, now) {}

Outcome<JoinReply> Venue::reserve(JoinOptions options) {
  options.transport = TransportKind::WebSocket;
  Outcome<JoinReply> reply;
  host.join({.options = std::move(options)}, now,
            [&](Outcome<JoinReply> given) { reply = std::move(given); });
  return reply;
}

std::shared_ptr<transport::Connection> Venue::socketOn(Stream stream) {
  return std::make_shared<transport::WebSocketConnection>(
      std::move(stream), transport::WebSocketOptions{.clock = [this] { return now; }});
}

void Venue::connect(const std::string& ticket, std::shared_ptr<transport::Connection> connection) {
  expect(host.connect(ticket, std::move(connection), {}, now), "a fresh ticket connects");
}

void Venue::tick() {
  now = std::max(now, host.nextDeadline());
  host.tickIfDue(now);
}

}  // namespace matchwood::fuzz
