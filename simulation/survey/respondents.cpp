#include "simulation/survey/respondents.hpp"

#include <fmt/format.h>

#include <span>

#include "core/hash.hpp"
#include "core/percent.hpp"
#include "simulation/sort_by_hash.hpp"

namespace understudy::survey {
namespace {

constexpr std::size_t ids_in_a_page = 4096;

}  // namespace

std::string respondent_list::page_name(std::size_t first) {
  return fmt::format("roster/{}", first);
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

std::string unit_prefix_of(std::string_view user) {
  return percent_escaped(user, [](unsigned char byte) { return byte != '/' && byte != '%'; });
}

std::vector<std::string> respondent_list::store(std::vector<std::string> ids, std::uint64_t seed,
                                                const simulation::input_sink& sink) {
  auto drawn = simulation::sort_by_hash(
      std::move(ids), [&](const std::string& id) { return seeded_number(seed, {"roster", id}); });
  for (std::size_t first = 0; first < drawn.size(); first += ids_in_a_page) {
    const auto page = std::span{drawn}.subspan(first, std::min(ids_in_a_page, drawn.size() - first));
    sink(page_name(first), json::array_t{page.begin(), page.end()});
  }
  return drawn;
}

respondent_list::respondent_list(simulation::context& ctx) {
  for (json page; !(page = ctx.input(page_name(size()))).is_null();) {
    for (const auto& id : page) {
      starts_.push_back((characters_ += id.get_ref<const std::string&>()).size());
    }
  }
}

}  // namespace understudy::survey
