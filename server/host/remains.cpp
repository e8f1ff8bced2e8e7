#include "host/remains.hpp"

#include "host/note_values.hpp"

namespace matchwood::hosting {
namespace {

/// More than one tick of other matches can tell one match, or than it has players between two jobs.
constexpr std::size_t mostRemembered = 4096;

}  // namespace

void Remains::take(Notes notes) {
  if (notes.whole) {
    events.clear();
    eventsTaken = notes.events_taken;
  }
  for (; eventsTaken < notes.events_taken && !events.empty(); ++eventsTaken) events.pop_front();
  for (record::Event& event : notes.events) {
    if (const auto* told = std::get_if<record::Command>(&event)) {
      tells.insert(tellsByAge_.emplace_back(told->number));
      for (; tellsByAge_.size() > mostRemembered; tellsByAge_.pop_front()) tells.erase(tellsByAge_.front());
    }
    events.push_back(std::move(event));
  }
  if (notes.standing) standing = std::move(notes.standing);
  if (!notes.message_shapes.empty()) messageShapes = std::move(notes.message_shapes);
  for (auto& seat : notes.seats) takeSeat(std::move(seat));
  for (const auto& session : notes.sessions) takeSession(*session);
  jobsRan_.insert(notes.jobs_ran.begin(), notes.jobs_ran.end());
}

void Remains::takeSeat(std::unique_ptr<notes::SeatT> seat) {
  const EndReason reason = seat->ending ? fromNote(*seat->ending).reason : EndReason::Closed;
  // The clients of these need not be told.
  if (reason == EndReason::Left || reason == EndReason::Expired || reason == EndReason::Moved) {
    occupants.erase(seat->handle);
  } else {
    Occupant& occupant = occupants[seat->handle];
    occupant.seat = std::move(seat);
  }
}

void Remains::takeSession(notes::SessionT& note) {
  const auto found = occupants.find(note.handle);
  if (found == occupants.end()) return;
  Occupant& occupant = found->second;
  const bool whole = !note.steps.empty() && transport::StreamStep::Kind{note.steps.front()->kind} ==
                                                transport::StreamStep::Kind::Clear;
  if (whole) occupant.session = std::make_shared<Session>();
  if (!occupant.session) return;
  occupant.session->restore(note);
  note.steps.clear();
  occupant.visit = std::move(note);
}

void Remains::take(const TickRecord& record, std::vector<HostRequest>& requests) {
  lastRequests_.clear();
  const auto settleMove = [this](PlayerId player) {
    std::erase_if(moves_, [player](request::Move& move) {
      return std::erase(move.players, player), move.players.empty();
    });
  };
  std::map<PlayerId, const std::string*> users;
  for (const record::Event& event : record.events) {
    if (const auto* join = std::get_if<record::Join>(&event)) {
      joinedAt[join->player] = record.tick;
      users[join->player] = &join->info.userId;
    } else if (const auto* leave = std::get_if<record::Leave>(&event)) {
      joinedAt.erase(leave->player);
      settleMove(leave->player);
    } else if (const auto* failed = std::get_if<record::MoveFailed>(&event)) {
      settleMove(failed->player);
    } else if (const auto* done = std::get_if<record::JobDone>(&event)) {
      jobsAnswered_.insert(done->job);
    }
    closed |= std::holds_alternative<record::Close>(event);
  }
  for (HostRequest& request : requests) {
    if (const auto* arrived = std::get_if<request::Arrived>(&request)) {
      jobs_.push_back({*arrived, *users.at(arrived->player)});
    } else if (std::holds_alternative<request::Job>(request) ||
               std::holds_alternative<request::Departed>(request)) {
      jobs_.push_back({std::move(request)});
    } else if (auto* move = std::get_if<request::Move>(&request)) {
      moves_.push_back(std::move(*move));
    } else {
      lastRequests_.push_back(std::move(request));
    }
  }
  if (!requests.empty() || !record.events.empty()) dropFinishedJobs();
  requests.clear();
}

void Remains::dropFinishedJobs() {
  const auto isJob = [](const JobStep& step) { return std::holds_alternative<request::Job>(step.request); };
  auto first = std::ranges::find_if(jobs_, isJob);
  for (; first != jobs_.end(); first = std::ranges::find_if(jobs_, isJob)) {
    const auto& job = std::get<request::Job>(first->request);
    const bool ran = jobsRan_.contains(job.number);
    if (!jobsAnswered_.contains(job.number) && !(ran && (!job.awaited || closed))) return;
    // One that was given up has an answer, and may be a save that never ran.
    if (!ran && job.origin.event == request::JobOrigin::Event::Leave) return;
    jobsRan_.erase(job.number);
    jobsAnswered_.erase(job.number);
    jobs_.erase(jobs_.begin(), first + 1);
  }
  if (jobs_.size() > mostRemembered) jobs_.erase(jobs_.begin(), jobs_.end() - mostRemembered / 2);
}

std::deque<Remains::JobStep> Remains::takeJobs() {
  dropFinishedJobs();
  return std::exchange(jobs_, {});
}

std::vector<HostRequest> Remains::takeRequests() {
  std::vector<HostRequest> requests(std::make_move_iterator(moves_.begin()),
                                    std::make_move_iterator(moves_.end()));
  std::ranges::move(lastRequests_, std::back_inserter(requests));
  return requests;
}

}  // namespace matchwood::hosting
