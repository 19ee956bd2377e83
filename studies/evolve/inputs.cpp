#include "studies/evolve/inputs.hpp"

#include <fmt/format.h>

#include <numeric>
#include <unordered_set>

#include "core/hash.hpp"
#include "core/text.hpp"
#include "datasets/cells.hpp"
#include "studies/evolve/example_reader.hpp"

namespace understudy::evolve {
namespace {

using split_sizes = std::array<std::size_t, 3>;

/// Defaults for the training, validation and test sets. Every candidate pays for the first two, so a large
/// file is not used whole.
constexpr std::array<double, 3> default_shares{0.4, 0.3, 0.3};
constexpr split_sizes default_sizes_max{200, 150, 1000};
constexpr std::size_t split_rows_max = 100'000;

std::string name_of_group(std::size_t group) {
  return fmt::format("test/{}", group);
}

class importer {
public:
  importer(const simulation::data_files& files, const study_settings& settings,
           const simulation::study_setup& setup, const simulation::input_sink& store)
      : settings_{settings},
        seed_{setup.seed},
        store_{store},
        reader_{files, setup.columns, settings.metric, settings.variables_of_sweep(setup.swept)} {}

  void read_test_rows(const datasets::data_file& file) {
    reader_.read(file, needs_answers() && !settings_.only_applies(), [&](example item) {
      if (!settings_.only_applies()) {
        set_aside_.insert(hash_of(item));
      }
      add_test_row(std::move(item));
    });
  }

  void read_validation_rows(const datasets::data_file& file) {
    std::vector<example> rows;
    reader_.read(file, needs_answers(), [&](example item) {
      if (rows.size() == split_rows_max) {
        throw input_error{"{} has more than {} rows, and every candidate would answer them all. Give fewer.",
                          file.name, split_rows_max};
      }
      if (set_aside_.insert(hash_of(item)).second) {
        rows.push_back(std::move(item));
      } else {
        reader_.count_issue("repeated_question");
      }
    });
    store_split(1, rows);
  }

  /// Splits the rows in the order of their hashes. It holds only as many rows as the splits can use.
  void read_and_split(const datasets::data_file& file) {
    std::map<std::uint64_t, example> by_hash;
    std::unordered_set<std::uint64_t> seen;
    const auto sizes_max = sizes_for(3 * split_rows_max, file);
    reader_.read(file, needs_answers(), [&](example item) {
      const auto hash = hash_of(item);
      if (const bool is_aside = set_aside_.contains(hash); is_aside || !seen.insert(hash).second) {
        reader_.count_issue(is_aside ? "set_aside" : "repeated_question");
        return;
      }
      by_hash.emplace(hash, std::move(item));
      if (by_hash.size() > std::reduce(sizes_max.begin(), sizes_max.end())) {
        by_hash.erase(std::prev(by_hash.end()));
      }
    });

    if (seen.empty()) {
      throw input_error{
          "Every question of {} is also in the validation or test file, so none is left to learn from. To "
          "learn and score on the same rows, remove those files from [data] and set closed = true.",
          file.name};
    }
    const auto sizes = sizes_for(seen.size(), file);
    std::array<std::vector<example>, 3> splits;
    for (auto next = by_hash.begin(); const auto part : {0, 1, 2}) {
      next = settings_.closed ? by_hash.begin() : next;
      while (splits.at(part).size() < sizes.at(part)) {
        splits.at(part).push_back(next++->second);
      }
      std::ranges::sort(splits.at(part), {}, &example::row);
    }
    unused_ = seen.size() - (settings_.closed ? sizes[0] : std::reduce(sizes.begin(), sizes.end()));
    store_split(0, splits[0]);
    store_split(1, splits[1]);
    std::ranges::for_each(splits.back(), [&](auto& item) { add_test_row(std::move(item)); });
  }

  import_summary finish(report::result_schema& schema) {
    store_group();
    result_.spec = reader_.spec();
    result_.spec.test_groups = groups_;
    store_("sheet", result_.spec);

    schema.notes.push_back(describe_split());
    reader_.add_counts_to(schema);
    for (std::size_t part = 0; part < sizes_.size(); ++part) {
      schema.data["rows"][split_names.at(part)] = sizes_.at(part);
    }
    schema.pairs = sizes_.back();
    schema.data["rows"]["unused"] = unused_;
    return result_;
  }

private:
  bool needs_answers() const { return needs_true_answer(settings_.metric); }

  std::uint64_t hash_of(const example& item) const {
    const auto question = item.columns.empty() ? item.question : to_text(item.columns) + item.question;
    return seeded_number(seed_, {datasets::folded(question), datasets::folded(join(item.options, "|"))});
  }

  /// The sizes of the splits that have no file of their own. Those that the user does not size share the
  /// rest.
  split_sizes sizes_for(std::size_t rows, const datasets::data_file& file) const {
    std::vector<std::size_t> parts{2, 1, 0};
    std::erase_if(parts, [&](std::size_t part) { return sizes_.at(part) > 0; });
    split_sizes sizes{};
    auto left = rows;
    double shares_left = 0;
    bool has_enough = true;
    for (const auto part : parts) {
      const auto requested = settings_.split.at(part).value_or(0);
      const std::size_t size =
          std::llround(requested < 1 ? requested * static_cast<double>(rows) : requested);
      // Shares that make a whole may round to one row more.
      has_enough = has_enough && size <= left + (requested < 1 ? 1 : 0);
      sizes.at(part) = std::min({size, left, split_rows_max});
      left -= sizes.at(part);
      shares_left += requested == 0 ? default_shares.at(part) : 0;
    }
    for (const auto part : parts) {
      if (settings_.closed) {
        sizes.at(part) = std::min(rows, split_rows_max);
      } else if (!settings_.split.at(part)) {
        sizes.at(part) = std::min<std::size_t>(
            std::llround(static_cast<double>(left) * default_shares.at(part) / shares_left),
            default_sizes_max.at(part));
        left -= sizes.at(part);
        shares_left -= default_shares.at(part);
      }
    }
    if (!has_enough || std::ranges::any_of(parts, [&](std::size_t part) { return sizes.at(part) == 0; })) {
      throw input_error{
          "The usable rows of {} do not reach for train, validation and test. Add rows, ask for fewer under "
          "[evolve], or set closed = true to learn and score on the same ones.",
          file.name};
    }
    return sizes;
  }

  void store_split(std::size_t part, const std::vector<example>& rows) {
    if (!rows.empty()) {
      store_(split_names.at(part), rows);
      sizes_.at(part) = rows.size();
    }
  }

  void add_test_row(example item) {
    ++sizes_.back();
    if (!result_.has_answers) {
      result_.has_answers = !item.answer.is_null();
      result_.sample = item;
    }
    group_.push_back(std::move(item));
    if (group_.size() == settings_.questions_per_call) {
      store_group();
    }
  }

  void store_group() {
    if (!group_.empty()) {
      store_(name_of_group(groups_++), std::exchange(group_, {}));
    }
  }

  std::string describe_split() const {
    if (settings_.only_applies()) {
      return fmt::format("Applying the prompt to {}.", counted(sizes_[2], "row"));
    }
    if (settings_.closed) {
      return fmt::format("Learning from and selecting on the same {}.", counted(sizes_[0], "row"));
    }
    return fmt::format(
        "Using {} to train, {} to select and {} to test.{}", counted(sizes_[0], "row"), sizes_[1], sizes_[2],
        unused_ == 0 ? "" : fmt::format(" To use the other {}, raise train, validation or test.", unused_));
  }

  const study_settings& settings_;
  std::uint64_t seed_;
  const simulation::input_sink& store_;
  example_reader reader_;
  /// The hashes of the rows of the validation and test files.
  std::unordered_set<std::uint64_t> set_aside_;
  std::vector<example> group_;
  std::size_t groups_ = 0;
  split_sizes sizes_{};
  std::size_t unused_ = 0;
  import_summary result_;
};

}  // namespace

import_summary import_examples(const simulation::data_files& files, const study_settings& settings,
                               const simulation::study_setup& setup, const simulation::input_sink& store,
                               report::result_schema& schema) {
  const bool has_test_file = files.contains("test");
  if (!files.contains("tasks") && !(has_test_file && settings.only_applies())) {
    throw setting_error{"data.tasks", "data.tasks is missing. Under [data], add tasks = \"FILE\"."};
  }
  for (const auto part : {1, 2}) {
    if (const std::string name = split_names.at(part); files.contains(name) && settings.split.at(part)) {
      throw setting_error{
          "evolve." + name,
          fmt::format("evolve.{0} sets rows aside, but [data] has a {0} file. Remove one.", name)};
    }
  }
  if (files.contains("validation") && settings.closed) {
    throw setting_error{
        "evolve.closed",
        "evolve.closed selects on the training rows, but [data] has a validation file. Remove one."};
  }
  importer examples{files, settings, setup, store};
  if (has_test_file || settings.only_applies()) {
    examples.read_test_rows(files.at(has_test_file ? "test" : "tasks"));
  }
  if (!settings.only_applies()) {
    if (files.contains("validation")) {
      examples.read_validation_rows(files.at("validation"));
    }
    examples.read_and_split(files.at("tasks"));
  }
  return examples.finish(schema);
}

task_spec load_spec(simulation::context& ctx) {
  return ctx.input("sheet").get<task_spec>();
}

std::vector<example> load_split(simulation::context& ctx, std::string_view name) {
  const auto stored = ctx.input(name);
  return stored.is_null() ? std::vector<example>{} : stored.get<std::vector<example>>();
}

std::vector<example> load_test_group(simulation::context& ctx, std::size_t group) {
  return load_split(ctx, name_of_group(group));
}

}  // namespace understudy::evolve
