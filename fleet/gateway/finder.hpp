// Takes a join that names a match, by resume, party, code or id, to the server that has it.
//
// A name starts with the tag of the server that opened the match. One that has taken the match over since
// lists the name in its reports, and until those have come, the server before says where it went.
#pragma once

#include "directory.hpp"

namespace matchwood::serving::gateway {

bool namesMatch(const JoinOptions& options);

/// On the caller's thread. `done` never gets a forward.
void passToHolder(Directory& directory, const JoinOptions& options, Call call, Caller::Done done);

/// Those that may have the match with this id, the likeliest first.
std::vector<ServerPtr> holdersOf(const Directory& directory, const std::string& matchId);

}  // namespace matchwood::serving::gateway
