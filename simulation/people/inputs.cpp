#include "simulation/people/inputs.hpp"

#include "core/hash.hpp"
#include "core/text.hpp"
#include "datasets/cells.hpp"
#include "simulation/sort_by_hash.hpp"

namespace understudy::people {
namespace {

json store_reviews(const std::vector<review>& reviews) {
  auto stored = json::array();
  for (const auto& each : reviews) {
    stored.push_back({{"user", each.user}, {"item", each.item}, {"text", each.text}});
  }
  return stored;
}

std::vector<review> load_reviews(const json& stored) {
  std::vector<review> reviews;
  for (const auto& entry : stored) {
    reviews.push_back({entry.at("user"), entry.at("item"), entry.at("text")});
  }
  return reviews;
}

/// To stand in for the user's own review and for copies of it.
constexpr std::size_t spare_reviews = 4;

std::vector<review> drawn_from(std::vector<review> reviews, std::size_t count) {
  if (reviews.size() > count) {
    reviews = simulation::sort_by_hash(
        std::move(reviews), [](const review& each) { return seeded_number(0, {each.item, each.user}); });
    reviews.resize(count);
  }
  return reviews;
}

std::string name_of_draw(std::size_t size, const std::string& item) {
  return fmt::format("draw of {}/{}", size, item);
}

std::vector<review> within_limits(std::vector<review> reviews, const review_settings& limits) {
  std::erase_if(reviews, [&](const review& each) { return !limits.is_within_word_limits(each.text); });
  return reviews;
}

std::vector<std::string> texts_of_others(std::vector<review> others, const consumer& who, const review& own,
                                         std::optional<std::size_t> count_max) {
  const auto own_text = datasets::folded(own.text);
  const auto held_out_text = datasets::folded(who.held_out.text);
  std::erase_if(others, [&](const review& other) {
    const auto text = datasets::folded(other.text);
    return other.user == who.id || text == own_text || contains(text, held_out_text);
  });
  others = drawn_from(std::move(others), count_max.value_or(SIZE_MAX));
  std::vector<std::string> texts(others.size());
  std::ranges::transform(others, texts.begin(), &review::text);
  return texts;
}

}  // namespace

void store_cohort(const cohort& chosen, const simulation::input_sink& store,
                  const std::set<std::size_t>& draw_sizes) {
  auto ids = json::array();
  for (const auto& who : chosen.consumers) {
    auto reviews = who.history;
    reviews.push_back(who.held_out);
    store("consumer/" + who.id, store_reviews(reviews));
    ids.push_back(who.id);
  }
  store("consumers", ids);

  for (const auto& product : chosen.items) {
    store("item/" + product.id, {{"item", product.id},
                                 {"title", product.title},
                                 {"brand", product.brand},
                                 {"description", abbreviate(product.description, description_bytes_max)}});
    if (!product.reviews.empty()) {
      store("reviews/" + product.id, store_reviews(product.reviews));
    }
    for (const auto size : draw_sizes) {
      if (size > 0 && product.reviews.size() > size + spare_reviews) {
        store(name_of_draw(size, product.id),
              store_reviews(drawn_from(product.reviews, size + spare_reviews)));
      }
    }
  }
}

void store_rivals(const cohort& chosen, const review_settings& limits, const simulation::input_sink& store) {
  for (const auto& product : chosen.items) {
    for (const auto size : std::set{limits.yardstick_reviews(), limits.max_other_reviews.value_or(0)}) {
      if (size > 0 && product.reviews.size() > size + spare_reviews) {
        store("rivals, " + name_of_draw(size, product.id),
              store_reviews(drawn_from(within_limits(product.reviews, limits), size + spare_reviews)));
      }
    }
  }
}

std::vector<std::string> load_consumer_ids(simulation::context& ctx) {
  return ctx.input("consumers").get<std::vector<std::string>>();
}

consumer load_consumer(simulation::context& ctx, const std::string& id, std::size_t history) {
  auto reviews = load_reviews(ctx.input("consumer/" + id));
  auto held_out = std::move(reviews.back());
  reviews.pop_back();
  reviews.erase(reviews.begin(), reviews.end() - static_cast<std::ptrdiff_t>(history));
  return {id, std::move(reviews), std::move(held_out)};
}

json load_item_details(simulation::context& ctx, const std::string& item) {
  return ctx.input("item/" + item);
}

std::vector<std::string> load_other_reviews(simulation::context& ctx, const consumer& who, const review& own,
                                            std::optional<std::size_t> count_max) {
  const auto drawn = count_max ? ctx.input(name_of_draw(*count_max, own.item)) : json();
  return texts_of_others(load_reviews(drawn.is_null() ? ctx.input("reviews/" + own.item) : drawn), who, own,
                         count_max);
}

std::vector<std::string> load_rivals(simulation::context& ctx, const review_settings& limits,
                                     const consumer& who, std::optional<std::size_t> count_max) {
  const auto& own = who.held_out;
  const auto drawn = count_max ? ctx.input("rivals, " + name_of_draw(*count_max, own.item)) : json();
  return texts_of_others(drawn.is_null()
                             ? within_limits(load_reviews(ctx.input("reviews/" + own.item)), limits)
                             : load_reviews(drawn),
                         who, own, count_max);
}

}  // namespace understudy::people
