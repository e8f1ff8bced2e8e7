#include "api/players_api.hpp"

#include <clocale>
#include <cwchar>
#include <cwctype>

namespace matchwood::serving {
namespace {

constexpr std::uint32_t mostPlayersFound = 100;

/// In lower case, in any script. It ends at the first byte that is not UTF-8.
std::wstring folded(const std::string& text) {
  static const locale_t unicode = newlocale(LC_CTYPE_MASK, "C.UTF-8", nullptr);
  const locale_t before = uselocale(unicode);
  std::wstring letters(text.size(), L'\0');
  std::mbstowcs(letters.data(), text.c_str(), letters.size());
  letters.resize(std::wcslen(letters.c_str()));
  for (wchar_t& letter : letters) letter = static_cast<wchar_t>(std::towlower(letter));
  uselocale(before);
  return letters;
}

Json foundJson(const std::vector<SeatList>& lists, const std::wstring& wanted, Paging paging) {
  using Found = std::pair<const SeatList*, const SeatList::Holder*>;
  std::vector<Found> found, inPart;
  for (const SeatList& list : lists) {
    for (const SeatList::Holder& holder : list.holders) {
      const std::wstring name = folded(holder.name), userId = folded(holder.userId);
      if (name == wanted || userId == wanted) {
        found.emplace_back(&list, &holder);
      } else if (name.find(wanted) != std::wstring::npos || userId.find(wanted) != std::wstring::npos) {
        inPart.emplace_back(&list, &holder);
      }
    }
  }
  found.insert(found.end(), inPart.begin(), inPart.end());
  Json players = Json::array();
  for (const auto& [list, holder] : paging.of(found)) {
    players.push_back({{"match_id", list->matchId},
                       {"match", list->type},
                       {"id", holder->id},
                       {"name", holder->name},
                       {"user_id", holder->userId},
                       {"spectator", holder->spectator},
                       {"state", name(holder->state)}});
  }
  return {{"total", found.size()}, {"players", std::move(players)}};
}

}  // namespace

void findPlayers(Mailbox& mailbox, const HttpRequest& request, const HttpReply& reply) {
  allowKeys(request, {"search", "offset", "limit"});
  const std::wstring wanted = folded(searchIn(request));
  if (wanted.empty())
    throw HttpError{400, "bad_request", R"("search" must be part of a name or of a user id.)"};
  askHost(
      mailbox, Mailbox::Lane::Operator, reply, [](const Host& host, Time /*now*/) { return host.seats(); },
      [wanted, paging = pagingIn(request, mostPlayersFound)](const std::vector<SeatList>& lists) {
        return jsonResponse(foundJson(lists, wanted, paging));
      });
}

}  // namespace matchwood::serving
