// What a scenario tells a bot to do in a match: its input patterns and its messages.
#pragma once

#include "input_walk.hpp"
#include "totals.hpp"

namespace matchwood::load {

/// Puts a bot's number in place of each "{n}".
std::string numbered(std::string text, std::size_t number);

/// Sets a field to its pattern's value at this time. Throws std::invalid_argument, with the pattern's origin,
/// if the record has no such field or the value does not fit.
void applyPattern(const FieldPattern& pattern, Record& record, Seconds time, std::size_t number);

class Script final : public Behavior {
 public:
  Script(const Group& group, const BotContext& context, Totals& totals);
  void act(transport::Time now) override;
  void listMemory(MemoryList& out) const { walk_.listMemory(out); }

 private:
  [[nodiscard]] Record compose(const MessagePattern& pattern, Seconds time) const;
  void send(const Record& message, transport::Time due);

  const Group& group_;
  Client& client_;
  Totals& totals_;
  std::size_t number_;
  InputWalk walk_;
  double phase_;  // from 0 to 1, so that bots do not act in step
  std::optional<transport::Time> began_;
  std::vector<transport::Time> messagesDue_;
  std::vector<transport::Time> answered_;  // when the requests that this poll answered were due
};

}  // namespace matchwood::load
