#include "simulation/people/inputs.hpp"

#include "core/hash.hpp"
#include "core/text.hpp"
#include "datasets/cells.hpp"
#include "simulation/sort_by_hash.hpp"

namespace understudy::people {

UNDERSTUDY_JSON_MEMBERS(review, user, item, text)

namespace {

/// Extra reviews in a stored sample, to replace the user's own review and copies of it.
constexpr std::size_t spare_reviews = 4;

std::vector<review> sample_of(std::vector<review> reviews, std::size_t count) {
  if (reviews.size() > count) {
    reviews = simulation::sort_by_hash(
        std::move(reviews), [](const review& each) { return seeded_number(0, {each.item, each.user}); });
    reviews.resize(count);
  }
  return reviews;
}

std::string sample_name(const review_pool& pool, std::size_t size, const std::string& item) {
  return fmt::format("{}draw of {}/{}", pool.prefix, size, item);
}

}  // namespace

void store_cohort(const cohort& selected, const simulation::input_sink& store,
                  std::optional<std::size_t> sample_size) {
  auto ids = json::array();
  for (const auto& who : selected.consumers) {
    auto reviews = who.history;
    reviews.push_back(who.held_out);
    store("consumer/" + who.id, reviews);
    ids.push_back(who.id);
  }
  store("consumers", ids);

  for (const auto& product : selected.items) {
    store("item/" + product.id, {{"item", product.id},
                                 {"title", product.title},
                                 {"brand", product.brand},
                                 {"description", abbreviate(product.description, description_bytes_max)}});
    if (!product.reviews.empty()) {
      store("reviews/" + product.id, product.reviews);
    }
    store_sample(product, sample_size.value_or(0), store);
  }
}

void store_sample(const item& product, std::size_t size, const simulation::input_sink& store,
                  const review_pool& pool) {
  if (size > 0 && product.reviews.size() > size + spare_reviews) {
    auto reviews = product.reviews;
    std::erase_if(reviews, pool.excludes);
    store(sample_name(pool, size, product.id), sample_of(std::move(reviews), size + spare_reviews));
  }
}

consumer load_consumer(simulation::context& ctx, const std::string& id, std::size_t history) {
  auto reviews = ctx.input("consumer/" + id).get<std::vector<review>>();
  auto held_out = std::move(reviews.back());
  reviews.pop_back();
  reviews.erase(reviews.begin(), reviews.end() - static_cast<std::ptrdiff_t>(history));
  return {id, std::move(reviews), std::move(held_out)};
}

json load_item_details(simulation::context& ctx, const std::string& item) {
  return ctx.input("item/" + item);
}

std::vector<std::string> load_other_reviews(simulation::context& ctx, const consumer& who,
                                            const review& target, std::optional<std::size_t> count_max,
                                            const review_pool& pool) {
  const auto sample = count_max ? ctx.input(sample_name(pool, *count_max, target.item)) : json();
  const auto stored = sample.is_null() ? ctx.input("reviews/" + target.item) : sample;
  auto others = stored.is_null() ? std::vector<review>{} : stored.get<std::vector<review>>();
  const auto target_text = datasets::folded(target.text);
  const auto held_out_text = datasets::folded(who.held_out.text);
  std::erase_if(others, [&](const review& other) {
    const auto text = datasets::folded(other.text);
    return other.user == who.id || text == target_text || contains(text, held_out_text) ||
           (sample.is_null() && pool.excludes(other));
  });
  others = sample_of(std::move(others), count_max.value_or(SIZE_MAX));
  std::vector<std::string> texts(others.size());
  std::ranges::transform(others, texts.begin(), &review::text);
  return texts;
}

}  // namespace understudy::people
