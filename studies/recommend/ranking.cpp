#include "studies/recommend/ranking.hpp"

#include "simulation/ask.hpp"
#include "simulation/choices.hpp"

namespace understudy::recommend {
namespace {

/// As in LLMRank.
constexpr double ranking_temperature = 0.2;

/// Drops the digits at the end of a reply that was cut off, where a 1 may be the start of 17.
std::string_view finished_part(const chat_reply& reply) {
  const std::string_view text = reply.text;
  return reply.end == ending::cut_off ? text.substr(0, text.find_last_not_of("0123456789") + 1) : text;
}

}  // namespace

ordering read_ordering(std::string_view reply, std::span<const std::string> texts, seeded_rng rng) {
  ordering order;
  std::vector<bool> is_placed(texts.size());
  const auto place = [&](std::size_t entry) {
    const bool is_new = !is_placed[entry];
    if (is_new) {
      is_placed[entry] = true;
      order.places.push_back(entry);
    }
    return is_new;
  };
  for (const auto number : simulation::parse_choices(reply, texts, simulation::matching::closest)) {
    if (number < 1 || number > std::ssize(texts)) {
      ++order.inventions;
    } else if (!place(number - 1)) {
      ++order.repeats;
    }
  }
  order.stated = order.places.size();
  std::ranges::for_each(rng.permutation(texts.size()), place);
  return order;
}

task<ordering> ask_for_ordering(simulation::context& ctx, std::string request, draw label,
                                std::vector<std::string> texts, seeded_rng rng) {
  const auto validate = [&](const chat_reply& reply) {
    const auto order = read_ordering(finished_part(reply), texts, rng);
    return order.stated > 0 && order.stated >= std::min(order.inventions, texts.size())
               ? ""
               : "It must be one list of numbers, with commas between them.";
  };
  const auto reply = co_await simulation::ask(
      ctx, simulation::message_to("", std::move(request), ranking_temperature), std::move(label), {validate});
  auto order =
      read_ordering(reply.placeholder_kind == placeholder::no ? finished_part(reply) : "", texts, rng);
  order.cut_off = reply.end == ending::cut_off;
  order.placeholder_kind = reply.placeholder_kind;
  co_return order;
}

}  // namespace understudy::recommend
