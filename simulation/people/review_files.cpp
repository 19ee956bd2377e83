#include "simulation/people/review_files.hpp"

#include "core/hash.hpp"
#include "core/text.hpp"

namespace understudy::simulation {

std::uint64_t user_key(std::string_view id, std::uint64_t seed) {
  return seeded_number(seed, {"users", id});
}

std::uint64_t item_key(std::string_view id) {
  return seeded_number(0, {id});
}

void keep_fuller(std::string& current, std::string candidate) {
  if (candidate.size() > current.size() || (candidate.size() == current.size() && candidate < current)) {
    current = std::move(candidate);
  }
}

void describe_items(details_by_id& details, const datasets::data_file& file,
                    const datasets::column_map& columns, const std::vector<std::uint64_t>& reviewed) {
  bool any_reviewed = false;
  std::string first_id;
  datasets::read_items(file, columns, [&](const datasets::item_row& row) {
    const auto id = row.id();
    if (first_id.empty()) {
      first_id = id;
    }
    any_reviewed = any_reviewed || (!id.empty() && std::ranges::binary_search(reviewed, item_key(id)));
    if (const auto match = details.find(id); match != details.end()) {
      keep_fuller(match->second.title, row.title());
      keep_fuller(match->second.brand, row.brand());
      keep_fuller(match->second.description, row.description());
    }
  });
  if (!any_reviewed) {
    throw input_error{
        "{} has none of the reviewed items: its ids are like \"{}\", and the reviews' like \"{}\". Use the "
        "items file that goes with the reviews, or name its id column as item_id under [data.columns].",
        file.name, printable(abbreviate(first_id, 60)),
        details.empty() ? "" : printable(details.begin()->first)};
  }
}

void account_for_items(report::result_schema& schema, std::size_t used, std::size_t undescribed) {
  schema.data["items"] = {{"used", used}, {"undescribed", undescribed}};
  if (undescribed > 0) {
    schema.notes.push_back(fmt::format(
        "{} of {} have no title or description under [data] items, so the model sees only their ids.",
        undescribed, counted(used, "item")));
  }
}

}  // namespace understudy::simulation
