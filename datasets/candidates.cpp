#include "datasets/candidates.hpp"

#include <algorithm>

#include "core/error.hpp"
#include "core/text.hpp"
#include "datasets/cells.hpp"
#include "datasets/html.hpp"
#include "datasets/list_cell.hpp"

namespace understudy::datasets {
namespace {

enum candidate_field : std::size_t {
  list_user_field,
  one_item_field,
  items_field,
  target_field,
  candidate_title_field
};

std::vector<std::string> items_in(const row& input) {
  const auto cell =
      input.cells[items_field].empty() ? id_at(input, one_item_field) : input.cells[items_field];
  const bool is_list =
      !input.cells[items_field].empty() || cell.find(list_cell::separator) != std::string_view::npos;
  if (!is_list) {
    return cell.empty() ? std::vector<std::string>{} : std::vector{std::string{cell}};
  }
  const auto items = list_cell{cell}.readings().front();
  return items.size() == 1 ? split_trimmed(items.front(), ' ') : items;
}

void add_items(candidate_lists& lists, const std::string& user, const std::vector<std::string>& items,
               const row& input) {
  if (items.empty()) {
    refuse(input.file, input.line,
           R"(the row has no item. Remove it, or give an id under "item" or a list under "candidates".)");
  }
  auto& list = lists.by_user[user].items;
  for (const auto& item : items) {
    if (std::ranges::count(list, item) > 0) {
      ++lists.repeats;
    } else if (list.size() <= candidates_max) {
      list.push_back(item);
    }
  }
  if (list.size() > candidates_max) {
    refuse(
        input.file, input.line,
        fmt::format("a list has more than {} items, which no model ranks well. Give each user a shorter one.",
                    candidates_max));
  }
  if (lists.by_user.size() > 1 && lists.by_user.contains("")) {
    refuse(input.file, input.line,
           "some rows have a user and others have none. Name a user in every row, or in none.");
  }
  if (items.size() == 1 && !is_missing(input.cells[candidate_title_field])) {
    lists.titles[items.front()] = plain_text(input.cells[candidate_title_field]);
  }
}

}  // namespace

const table_layout& candidate_layout() {
  static const table_layout layout{
      .fields = {{"candidate_user", {"user", "user_id", "reviewer_id", "customer_id", "customer"}},
                 {"candidate_item",
                  {"item", "item_id", "candidate", "parent_asin", "asin", "product_id", "sku", "product",
                   "id"}},
                 {"candidate_items", {"candidates", "items", "item_ids"}},
                 {"target", {"target", "target_item", "is_target"}},
                 {"candidate_title", {"title", "item_title", "product_title", "product_name", "name"}}},
      .row_lists = {"data", "rows", "records"},
      .list_separator = {list_cell::separator},
      .bare_column = "item"};
  return layout;
}

candidate_lists read_candidates(const data_file& file, const column_map& columns) {
  candidate_lists lists;
  // Whether "1" is a yes or an item's id shows only in the whole column.
  std::map<std::string, std::vector<std::string>> targets_by_flag;
  std::map<std::string, std::vector<std::string>> targets_by_id;
  bool are_flags = true;
  read_table(file, candidate_layout(), columns, [&](const row& input) {
    const std::string user{id_at(input, list_user_field)};
    const auto items = items_in(input);
    add_items(lists, user, items, input);
    const std::string target{id_at(input, target_field)};
    are_flags = are_flags && items.size() == 1 && parse_flag(target).has_value();
    if (parse_flag(target) == true) {
      targets_by_flag[user].push_back(items.front());
    }
    if (!target.empty() && std::ranges::count(targets_by_id[user], target) == 0) {
      targets_by_id[user].push_back(target);
    }
  });

  for (const auto& [user, targets] : are_flags ? targets_by_flag : targets_by_id) {
    if (user.empty() || targets.size() > 1) {
      throw input_error{"{} has {}. Give each user one target.", file.name,
                        user.empty() ? "a target but no column of users"
                                     : fmt::format("several targets for {}", printable(user))};
    }
    lists.by_user.at(user).target = targets.front();
  }
  return lists;
}

}  // namespace understudy::datasets
