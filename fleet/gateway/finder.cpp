#include "finder.hpp"

#include <matchwood/fleet/names.hpp>
#include <matchwood/support/ids.hpp>

namespace matchwood::serving::gateway {
namespace {

/// That one request follows.
constexpr int maxForwards = 8;

struct MatchName {
  std::string guest;  ///< As in `Server::guests`.
  std::string tag;    ///< A code holds only the start of one, so it can fit several servers.
};

std::string startOf(std::string text, std::size_t length) {
  text.resize(length, '-');
  return text;
}

MatchName nameOfId(const std::string& id) { return {id, startOf(id, FleetPlace::tagLength)}; }

/// With what to say if no server has it.
std::pair<MatchName, ApiError> nameIn(const JoinOptions& options) {
  const auto nameOfSecret = [](const std::string& text) { return nameOfId(text.substr(0, text.rfind('.'))); };
  if (!options.resume.empty()) {
    return {nameOfSecret(options.resume),
            {ErrorCode::WrongCode, "that resume secret fits no seat: the match has ended"}};
  }
  if (!options.party.empty())
    return {nameOfSecret(options.party), {ErrorCode::WrongCode, "that party holds no seat"}};
  if (options.code.empty()) return {nameOfId(options.matchId), {ErrorCode::NotFound, "no match has that id"}};
  const std::string code = normalizeCode(options.code);
  std::string tag = startOf(code, FleetPlace::codeTagLength);
  for (char& letter : tag) letter = static_cast<char>(std::tolower(letter));
  return {{digestOf(code), tag}, {ErrorCode::WrongCode, "no match has that code"}};
}

std::vector<ServerPtr> candidatesFor(const Directory& directory, const MatchName& name) {
  std::vector<ServerPtr> servers = directory.withGuest(name.guest);
  std::ranges::move(directory.withTagPrefix(name.tag), std::back_inserter(servers));
  return servers;
}

class Search : public std::enable_shared_from_this<Search> {
 public:
  Search(Directory& directory, MatchName name, const ApiError& missing, Call call, Caller::Done done)
      : directory_{directory},
        name_{std::move(name)},
        otherwise_{answerOf(missing)},
        call_{std::move(call)},
        done_{std::move(done)} {}

  void goOn() {
    for (const ServerPtr& server : candidatesFor(directory_, name_)) {
      if (!asked_.contains(server->tag) && (!server->down || isCurrent_)) return ask(server);
    }
    if (!std::exchange(isCurrent_, true))
      return directory_.whenCurrent([self = shared_from_this()] { self->goOn(); });
    // A client gives its seat up on a 404. But a wrong code must get one, to count against its source.
    const bool isCode = name_.tag.size() == FleetPlace::codeTagLength;
    if (!isCode && directory_.hasGaps()) doubt();
    done_(otherwise_);
  }

 private:
  void doubt() { otherwise_ = answerOf(noAnswerFrom("the match's server")); }

  void ask(const ServerPtr& server) {
    asked_.insert(server->tag);
    directory_.call(server, call_, std::bind_front(&Search::hear, shared_from_this()));
  }

  void hear(const CallResult& answer) {
    if (isForward(answer)) {
      const ServerPtr target = directory_.targetOf(answer);
      if (target) directory_.poll(target);  // so that the next request need not be forwarded
      if (target && ++forwards_ <= maxForwards) return ask(target);
      doubt();
    } else if (answer.status == 0) {
      doubt();
      isCurrent_ = false;
    } else if (answer.status != 404) {
      return done_(answer);
    } else if (otherwise_.status == 404) {
      otherwise_ = answer;
    }
    goOn();
  }

  Directory& directory_;
  MatchName name_;
  CallResult otherwise_;
  Call call_;
  Caller::Done done_;
  std::set<std::string> asked_;
  int forwards_ = 0;
  bool isCurrent_ = false;
};

}  // namespace

bool namesMatch(const JoinOptions& options) {
  return !(options.resume + options.party + options.code + options.matchId).empty();
}

void passToHolder(Directory& directory, const JoinOptions& options, Call call, Caller::Done done) {
  auto [name, missing] = nameIn(options);
  std::make_shared<Search>(directory, std::move(name), missing, std::move(call), std::move(done))->goOn();
}

std::vector<ServerPtr> holdersOf(const Directory& directory, const std::string& matchId) {
  return candidatesFor(directory, nameOfId(matchId));
}

}  // namespace matchwood::serving::gateway
