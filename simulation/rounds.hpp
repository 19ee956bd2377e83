#pragma once

#include <map>
#include <memory>
#include <vector>

#include "simulation/context.hpp"

// Members of a population exchange messages in rounds, so that no result depends on which reply came first.
namespace understudy::simulation {

using member_id = std::size_t;

struct member_message {
  /// The recipient of a message that is being sent, and the sender of one that has been received.
  member_id peer = 0;
  json body;
};

/// What a member knows at the start of its round.
struct round_input {
  std::size_t round = 0;
  member_id member = 0;
  /// From the last round in which it was active, or null. Finding it costs a look-up for each round since. It
  /// is null in a population that has a board.
  json state;
  /// The messages sent to it in the previous round, sorted by sender and then in the order of sending.
  std::vector<member_message> inbox;
};

/// What a member commits, all together, at the end of its round.
struct round_output {
  /// A JSON object. It becomes the unit's result, with the outbox, unless empty, in the field "$outbox".
  json state = json::object();
  std::vector<member_message> outbox;
};

/// A compact record of what members have done, which all of them can read. A large population uses one in
/// place of messages. What they read changes only between rounds, so nobody sees a round half done.
class round_board {
public:
  virtual ~round_board() = default;

  /// Takes each active member's state, in ascending order of members, while others are still reading.
  virtual void post(std::size_t round, member_id member, const json& state) = 0;
  /// Shows members the round's posts. It is called once all of them have been posted.
  virtual void publish() = 0;
  /// All that has been posted, published or not. A resumed run calls `restore` with it, and posts only the
  /// rest.
  virtual json save() const = 0;
  virtual void restore(const json& saved) = 0;
  /// The live figures, as a sentence for the run's status.
  virtual std::string figures() const = 0;
};

/// The argument of `context::run_rounds`. Its functions own all that they use, and are deterministic.
///
/// A member is active in a round if it is scheduled or has a message, and its round is then one unit. If that
/// unit fails, the scheduled units of all later rounds fail too, so that a retry can continue from there. A
/// member that can do without a reply catches the failure, and sets `unit::journals_failures`.
struct round_plan {
  std::size_t rounds = 0;
  /// The members that are active in that round even if they have no message.
  std::function<std::vector<member_id>(std::size_t round)> scheduled;
  /// The unit for a member's round, without its `body`.
  std::function<unit(std::size_t round, member_id member)> unit_of;
  std::function<task<round_output>(context&, round_input)> act;
  /// What messages to the user call a round.
  std::string round_noun = "round";
  /// A pilot buys at most this many rounds. Set it if a member's round is far more than one person's calls.
  std::size_t pilot_rounds_max = SIZE_MAX;
  /// Set it only if the members form groups, and no call of the study depends on more than one group. It says
  /// whether a member is in a random sample of whole groups with about that many people. A pilot then buys
  /// all the rounds of those members.
  std::function<bool(member_id, std::size_t people)> is_in_sample;
  /// May be null. `scheduled` is called once all earlier rounds have been published.
  std::shared_ptr<round_board> board;
  /// For a population in which the answers decide who is asked next. At the first round that is not all
  /// answered, a dry run counts these units in place of that round and all later ones: the fewest calls that
  /// they could make if `side` is cheap, and the most if it is expensive.
  std::function<unit_group(std::size_t round, placeholder side)> forecast;
};

/// Steps through a plan's rounds, for implementations of `context`: run `units`, `collect` them, `advance`.
/// It holds only the active members and their messages.
class round_cursor {
public:
  /// Starts at round 0, or where `bookmark` says.
  explicit round_cursor(std::shared_ptr<const round_plan> plan, const json& bookmark = nullptr);

  std::size_t round() const { return round_; }
  bool is_finished() const { return round_ >= plan_->rounds; }
  /// One unit for each member that is active in this round.
  unit_group units() const;
  /// How many of the first of those members have been collected.
  std::size_t collected() const { return collected_; }
  /// Reads the messages or posts of the members before index `end`, who must all have ended.
  void collect(std::size_t end, const std::function<json(const std::string& unit)>& result_of);
  /// Moves to the next round, once all members have been collected.
  void advance();
  /// Lets a new cursor go on from here or, without a board, from the last round's messages. It is null if a
  /// unit has failed.
  json bookmark() const;

private:
  struct active_members {
    /// In ascending order.
    std::vector<member_id> ids;
    std::map<member_id, std::vector<member_message>> inboxes;
  };

  void collect_member(member_id member, const json& result);
  void begin_round(std::vector<member_id> scheduled);

  std::shared_ptr<const round_plan> plan_;
  std::size_t round_ = 0;
  std::shared_ptr<const active_members> active_;
  std::size_t collected_ = 0;
  std::map<member_id, std::vector<member_message>> next_inboxes_;
  std::vector<member_id> senders_;
  /// The last round that has ended, and its senders.
  json last_round_;
  bool has_failed_ = false;
};

}  // namespace understudy::simulation
