#include "datasets/columns.hpp"

namespace understudy::datasets {

std::vector<std::string> column_names(std::span<const table_layout* const> layouts) {
  std::vector<std::string> names;
  for (const auto* layout : layouts) {
    for (const auto& layout_field : layout->fields) {
      names.push_back(layout_field.name);
    }
  }
  return names;
}

const table_layout& review_layout() {
  // In Amazon's 2023 layout `asin` is only a colour or size of `parent_asin`, and `title` is the headline.
  static const table_layout layout{
      .fields = {{"user",
                  {"user_id", "reviewer_id", "customer_id", "author_id", "user", "reviewer", "customer",
                   "author", "username"},
                  true},
                 {"item",
                  {"parent_asin", "asin", "item_id", "product_id", "sku", "item", "product", "movie_id"},
                  true},
                 {"text",
                  {"review_text", "review_body", "text", "review", "body", "content", "comment"},
                  true},
                 {"rating", {"rating", "overall", "star_rating", "stars", "score"}, false},
                 {"time",
                  {"timestamp", "unix_review_time", "datetime", "review_date", "date", "review_time",
                   "created_at", "time"},
                  true},
                 {"product_title", {"product_title", "product_name", "item_title", "item_name"}, false}},
      .row_lists = {"reviews", "data", "rows", "records"},
      // MovieLens 1M and 10M, and 100K. Four numbers between tabs could be anything, so there the name
      // counts.
      .headerless_forms = {{R"(\d+::\d+::[\d.]+::\d+)", "::", {"user", "item", "rating", "time"}},
                           {R"(\d+\t\d+\t[\d.]+\t\d+)",
                            "\t",
                            {"user", "item", "rating", "time"},
                            R"((^|/)(u\.data|u[1-5ab]\.(base|test))(\.gz)?$)"}}};
  return layout;
}

const table_layout& item_layout() {
  static const table_layout layout{
      .fields = {{"item_id",
                  {"object_key", "parent_asin", "asin", "item_id", "product_id", "sku", "id", "item",
                   "product", "movie_id"},
                  true},
                 {"item_title",
                  {"item_title", "product_title", "item_name", "product_name", "title", "name",
                   "movie_title"},
                  false},
                 {"item_brand", {"item_brand", "brand", "store", "manufacturer"}, false},
                 {"item_description", {"item_description", "product_description", "description"}, false}},
      .row_lists = {"items", "products", "data", "rows", "records"},
      .key_column = "object_key",
      // MovieLens 1M and 10M, and 100K.
      .headerless_forms = {{R"(\d+::.+::[^:]*)", "::", {"item", "title", "genres"}},
                           {R"(\d+\|[^|]+(\|[^|]*){3}(\|[01]){19})", "|", {"item", "title"}}}};
  return layout;
}

}  // namespace understudy::datasets
