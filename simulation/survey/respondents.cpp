#include "simulation/survey/respondents.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <numeric>
#include <span>

#include "core/hash.hpp"
#include "core/percent.hpp"
#include "simulation/sort_by_hash.hpp"

namespace understudy::survey {
namespace {

constexpr std::size_t ids_in_a_page = 4096;

}  // namespace

std::uint64_t respondent_list::sort_key(std::string_view user, std::uint64_t seed) {
  return seeded_number(seed, {"roster", user});
}

std::string respondent_list::page_name(std::size_t first) {
  return fmt::format("roster/{}", first);
}

sample_profile sample_profile::without_people() const {
  sample_profile profile{0, strata};
  for (auto& stratum : profile.strata) {
    std::ranges::fill(stratum.counts, 0);
    std::ranges::fill(stratum.weights, 0);
  }
  return profile;
}

void to_json(json& out, const stimulus& about) {
  out = {{"id", about.id}, {"text", about.text}, {"details", about.details}};
  if (about.image) {
    out["image"] = *about.image;
  }
}

void from_json(const json& in, stimulus& about) {
  about = {in.at("id"), in.at("text"), in.at("details")};
  if (in.contains("image")) {
    about.image = in.at("image").get<picture>();
  }
}

json labelled_attributes(const json& attributes, const json& labels) {
  auto list = named_values(attributes);
  for (auto& entry : list) {
    if (const auto label = labels.is_null() ? "" : text_at(labels, text_at(entry, "name")); !label.empty()) {
      entry["name"] = fmt::format("{} ({})", text_at(entry, "name"), label);
    }
  }
  return list;
}

std::string unit_prefix_of(std::string_view user) {
  return percent_escaped(user, [](unsigned char byte) { return byte != '/' && byte != '%'; });
}

std::vector<std::string> respondent_list::store(std::vector<std::string> ids, const concept_set& concepts,
                                                std::uint64_t seed, const simulation::input_sink& sink) {
  std::vector<std::uint32_t> order(ids.size());
  std::iota(order.begin(), order.end(), 0);
  order = simulation::sort_by_hash(std::move(order),
                                   [&](std::uint32_t index) { return sort_key(ids[index], seed); });
  const auto set_size = ids.empty() ? 0 : concepts.size() / ids.size();
  std::vector<std::string> drawn;
  drawn.reserve(ids.size());
  for (std::size_t first = 0; first < order.size(); first += ids_in_a_page) {
    concept_set page_concepts;
    for (const auto index : std::span{order}.subspan(first, std::min(ids_in_a_page, order.size() - first))) {
      drawn.push_back(std::move(ids[index]));
      std::ranges::copy(std::span{concepts}.subspan(index * set_size, set_size),
                        std::back_inserter(page_concepts));
    }
    const auto page = std::span{drawn}.subspan(first);
    sink(page_name(first), json::array_t{page.begin(), page.end()});
    if (set_size > 0) {
      sink(page_name(first) + "/concepts", page_concepts);
    }
  }
  return drawn;
}

respondent_list::respondent_list(const simulation::input_source& input) {
  for (json page; !(page = input(page_name(size()))).is_null();) {
    const auto page_concepts = input(page_name(size()) + "/concepts");
    concepts_.insert(concepts_.end(), page_concepts.begin(), page_concepts.end());
    for (const auto& id : page) {
      starts_.push_back((characters_ += id.get_ref<const std::string&>()).size());
    }
  }
}

}  // namespace understudy::survey
