// The host's values as notes hold them, and back.
#pragma once

#include "host/journal.hpp"
#include "matchwood/protocol/control.hpp"

namespace matchwood::hosting {

std::unique_ptr<notes::PersonT> toNote(const PlayerInfo& info);
PlayerInfo fromNote(const notes::PersonT* person);
std::unique_ptr<notes::NoticeT> toNote(const control::Ended& notice);
control::Ended fromNote(const notes::NoticeT& notice);

/// Seals a join code for a summary, and opens it again.
std::string toggleSeal(std::string code, const Seed& matchSecret);

std::string encodeSummary(const notes::SummaryT& summary);
/// Nothing unless the bytes are one.
std::optional<notes::SummaryT> decodeSummary(std::string_view bytes);

/// Whether the journal keeps such an event from the moment that the host notes it. A job's result is got
/// again, and an operator's command fails with its connection.
bool isKeptWhenNoted(const record::Event& event);

/// Set in the number of a command that another match gave.
inline constexpr std::uint64_t toldBit = std::uint64_t{1} << 63U;

}  // namespace matchwood::hosting
