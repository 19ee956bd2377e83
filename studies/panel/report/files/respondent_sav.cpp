#include "studies/panel/report/files/respondent_sav.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "core/text.hpp"
#include "report/conditions.hpp"
#include "report/csv.hpp"
#include "studies/panel/report/files/respondent_csv.hpp"
#include "studies/panel/report/wording.hpp"

namespace understudy::panel {
namespace {

using report::spss_value;
using report::spss_variable;
using spss_kind = spss_variable::kind;
using spss_level = spss_variable::level;
using code_labels = std::vector<std::pair<double, std::string>>;

/// The label of the first missing code. The options outside a scale have the next ones.
constexpr const char* unusable_label = "No usable answer";

/// The name if it is ASCII, and otherwise such as "q3" for the index 2.
std::string ascii_name_or(const std::string& name, std::string_view prefix, std::size_t index) {
  return std::ranges::all_of(name, [](unsigned char byte) { return byte < 0x80; })
             ? name
             : fmt::format("{}{}", prefix, index + 1);
}

code_labels coded_from(double first, const std::vector<std::string>& labels) {
  code_labels codes(labels.size());
  std::ranges::transform(labels, codes.begin(),
                         [&](const std::string& label) { return std::pair{first++, label}; });
  return codes;
}

spss_value code_of_index(std::optional<std::size_t> index) {
  return index ? spss_value{static_cast<double>(*index + 1)} : spss_value{};
}

/// Such as "[1] Yes; [2] No".
std::string describe_codes(const code_labels& codes) {
  std::vector<std::string> parts(codes.size());
  std::ranges::transform(codes, parts.begin(),
                         [](const auto& code) { return fmt::format("[{}] {}", code.first, code.second); });
  return join(parts, "; ");
}

bool has_one_concept_each(const stored_panel& panel) {
  std::size_t showings = 0;
  std::ranges::for_each(panel.cells, [&](const auto& cell) { showings += cell.size; });
  return !panel.cells.empty() && showings == panel.everybody.size;
}

json codebook_line(const spss_variable& variable) {
  constexpr std::array levels{"nominal", "ordinal", "scale"};
  return {{"variable", variable.name},
          {"label", variable.label},
          {"question", nullptr},
          {"concept", nullptr},
          {"question_type", nullptr},
          {"type", variable.holds == spss_kind::text ? "string" : "numeric"},
          {"level", levels.at(static_cast<std::size_t>(variable.measured))},
          {"codes", describe_codes(variable.value_labels)},
          {"missing_codes", describe_codes(coded_from(variable.first_missing_code, variable.missing_labels))},
          {"asked", nullptr},
          {"weight", nullptr},
          {"question_text", nullptr}};
}

}  // namespace

respondent_sav::respondent_sav(const std::deque<point_counter>& points,
                               const report::summary_sources& sources)
    : points_{points},
      panel_{points.front().panel()},
      files_{sources.files},
      is_monadic_{has_one_concept_each(panel_)} {
  define_person(sources.input(survey::column_labels_name));
  const auto has_room = [&] { return variables_.size() <= report::spss_file::variables_max; };
  for (std::size_t index = 0; index < panel_.questions.size() && has_room(); ++index) {
    const auto name = ascii_name_or(panel_.questions[index].id, "q", index);
    if (!panel_.questions[index].is_per_concept() || is_monadic_ || panel_.concepts.size() < 2) {
      define_answers({index, std::nullopt, name});
      continue;
    }
    for (std::size_t about = 0; const auto& stimulus : panel_.concepts) {
      define_answers(
          {index, stimulus.id, fmt::format("{}_{}", name, ascii_name_or(stimulus.id, "c", about++))});
    }
  }
  if (has_room()) {
    file_.emplace(std::move(variables_));
  }
}

void respondent_sav::define_person_variable(spss_variable variable, person_reader reader) {
  variables_.push_back(std::move(variable));
  person_readers_.push_back(std::move(reader));
}

void respondent_sav::define_person(const json& column_labels) {
  define_person_variable({"id", "Respondent", spss_kind::text},
                         [](std::size_t, const respondent_rows& person) { return person.id; });
  define_person_variable(
      {.name = "weight", .label = "Weight", .measured = spss_level::scale, .is_weight = true},
      [this](std::size_t point, const respondent_rows& person) {
        return person.weight * points_[point].fieldwork().screened().factor(person.cell);
      });
  define_person_variable({.name = "qualified",
                          .label = "Passed the screening",
                          .value_labels = coded_from(0, {"Screened out", "Qualified"}),
                          .missing_labels = {unusable_label}},
                         [this](std::size_t point, const respondent_rows& person) {
                           if (points_[point].fieldwork().has_qualified(person)) {
                             return spss_value{1.0};
                           }
                           return person.is_screened_out ? spss_value{0.0} : report::user_missing{};
                         });
  if (points_.size() > 1) {
    std::vector<std::string> labels(points_.size());
    std::ranges::transform(points_, labels.begin(),
                           [](const auto& each) { return report::label_of(each.point()); });
    define_person_variable(
        {.name = "point", .label = "Point of the sweep", .value_labels = coded_from(1, labels)},
        [](std::size_t point, const respondent_rows&) { return code_of_index(point); });
  }
  if (is_monadic_) {
    std::vector<std::string> ids(panel_.concepts.size());
    std::ranges::transform(panel_.concepts, ids.begin(), &survey::stimulus::id);
    define_person_variable({.name = "concept", .label = "Concept", .value_labels = coded_from(1, ids)},
                           [](std::size_t, const respondent_rows& person) {
                             return code_of_index(person.record.at("concepts").at(0).get<std::size_t>());
                           });
  }
  const auto label_of_column = [&](const std::string& column) {
    return column_labels.contains(column) ? text_at(column_labels, column) : column;
  };
  for (std::size_t index = 0; const auto& column : panel_.columns) {
    define_person_variable(
        {ascii_name_or(column, "column", index++), label_of_column(column), spss_kind::number_or_text},
        [&column](std::size_t, const respondent_rows& person) {
          const auto& value = person.column(column);
          return value.is_null() ? "" : to_display_string(value);
        });
  }
  // A segment's groups may be bands of the column's values. One that is a question needs no variable.
  for (std::size_t index = 0; index < panel_.segments.size() && !panel_.segments[index].question_text;
       ++index) {
    const auto& segment = panel_.segments[index];
    define_person_variable(
        {.name = fmt::format("{}_group", ascii_name_or(segment.column, "segment", index)),
         .label = fmt::format("{} (as in the tables)", label_of_column(segment.column)),
         .value_labels = coded_from(1, segment.groups)},
        [index](std::size_t, const respondent_rows& person) { return code_of_index(person.groups[index]); });
  }
}

// The question's text is what is cut, since the rest tells its variables apart.
std::string respondent_sav::variable_label(const answer_set& set, const std::string& detail) const {
  constexpr std::size_t part_bytes_max = 60;
  const auto& question = panel_.questions[set.question];
  std::string ending;
  for (const auto& part : {question.grid ? question.grid->row : "", set.concept_id.value_or(""), detail}) {
    ending += part.empty() ? "" : fmt::format(" - {}", abbreviate(part, part_bytes_max));
  }
  const auto room = spss_variable::label_bytes_max - ending.size() - std::string_view{"…"}.size();
  return abbreviate(question.text, room) + ending;
}

void respondent_sav::define_answer_variable(answer_set& set, spss_variable suffixes, answer_reader reader) {
  auto& variable = variables_.emplace_back(std::move(suffixes));
  variable.name.insert(0, set.name);
  variable.label = variable_label(set, variable.label);
  if (variable.holds == spss_kind::number) {
    variable.missing_labels = panel_.questions[set.question].missing;
    variable.missing_labels.insert(variable.missing_labels.begin(), unusable_label);
  }
  set.readers.push_back(std::move(reader));
}

void respondent_sav::define_options(answer_set& set) {
  const auto& question = panel_.questions[set.question];
  if (question.is(survey::question_type::choice)) {
    define_answer_variable(
        set, {.value_labels = coded_from(1, question.options)},
        [](const answer_row&, const numeric_answer& answer) { return answer.shares.at(0).first + 1; });
    return;
  }
  for (std::size_t index = 0; index < question.options.size(); ++index) {
    const auto& option = question.options[index];
    spss_variable variable{fmt::format("_{}", index + 1), option};
    answer_reader reader;
    if (question.is(survey::question_type::multi)) {
      variable.value_labels = coded_from(0, {"Not chosen", "Chosen"});
      reader = [index](const answer_row&, const numeric_answer& answer) {
        return answer.option_score(index);
      };
    } else if (question.is(survey::question_type::rank)) {
      variable.measured = spss_level::ordinal;
      reader = [index](const answer_row&, const numeric_answer& answer) { return answer.ranks.at(index); };
    } else {
      variable.measured = spss_level::scale;
      reader = [&option](const answer_row& row, const numeric_answer&) {
        return row.answer.value(option, 0.0);
      };
    }
    define_answer_variable(set, std::move(variable), std::move(reader));
  }
}

void respondent_sav::define_answers(answer_set set) {
  const auto& question = panel_.questions[set.question];
  set.first_variable = variables_.size();
  const auto points =
      question.has_points() ? coded_from(question.min.value(), question.answer_names()) : code_labels{};
  if (question.has_options()) {
    define_options(set);
  } else if (question.is_numeric()) {
    const auto level = points.empty() || question.by_similarity ? spss_level::scale : spss_level::ordinal;
    define_answer_variable(set, {.measured = level, .value_labels = points},
                           [](const answer_row&, const numeric_answer& answer) { return answer.value; });
  }
  // A rating of words is spread over the points, and the tables' shares are the means of these.
  for (std::size_t index = 0; question.by_similarity && index < points.size(); ++index) {
    define_answer_variable(
        set,
        {fmt::format("_p{}", index + 1), fmt::format("Probability of {}", points[index].second),
         spss_kind::number, spss_level::scale},
        [point = points[index].first](const answer_row&, const numeric_answer& answer) {
          return answer.share_at(point);
        });
  }
  if (question.is_open() || question.by_similarity) {
    define_answer_variable(
        set,
        points.empty() ? spss_variable{.holds = spss_kind::text}
                       : spss_variable{"_text", "In words", spss_kind::text},
        [](const answer_row& row, const numeric_answer&) { return row.text.value_or(""); });
  }
  set.has_own_weight = needs_own_weight(points_, set.question);
  if (set.has_own_weight) {
    variables_.push_back(
        {set.name + "_weight", variable_label(set, "Weight"), spss_kind::number, spss_level::scale});
  }
  answer_sets_.push_back(std::move(set));
}

void respondent_sav::add(std::size_t point, const respondent_rows& person) {
  if (!file_ || std::ranges::all_of(person.rows, [](const auto& rows) { return rows.empty(); })) {
    return;
  }
  values_.resize(person_readers_.size());
  std::ranges::transform(person_readers_, values_.begin(),
                         [&](const auto& read) { return read(point, person); });
  std::ranges::for_each(answer_sets_, [&](const answer_set& set) { add_answers(set, point, person); });
  file_->add_case(values_);
}

void respondent_sav::add_answers(const answer_set& set, std::size_t point, const respondent_rows& person) {
  const auto& rows = person.rows[set.question];
  const auto row =
      set.concept_id ? std::ranges::find(rows, set.concept_id, &answer_row::concept_id) : rows.begin();
  const bool has_answer = row != rows.end() && row->has_answer();
  const auto answer =
      has_answer ? numeric_answer::of_row(panel_.questions[set.question], *row) : numeric_answer{};
  for (const auto& read : set.readers) {
    auto& value = values_.emplace_back();
    if (answer.outside) {
      value = report::user_missing{1 + *answer.outside};
    } else if (has_answer) {
      value = read(*row, answer);
    } else if (row != rows.end()) {
      value = report::user_missing{};
    }
  }
  if (set.has_own_weight) {
    const auto& counter = points_[point].questions()[set.question];
    values_.push_back(has_answer ? counter.weight_of(person, panel_.concept_index_of(row->concept_id))
                                 : spss_value{});
  }
}

void respondent_sav::finish() {
  if (file_) {
    write_codebook(file_->save({"respondents.sav", files_}));
    return;
  }
  const auto reason = fmt::format(
      "There is no respondents.sav, since it would have more than {} variables. respondents.csv has the "
      "answers.",
      report::spss_file::variables_max);
  files_("codebook.csv", report::csv_writer{}.line({{"note", reason}}));
}

void respondent_sav::write_codebook(const std::vector<spss_variable>& variables) const {
  report::export_file file{"codebook.csv", files_};
  report::csv_writer writer;
  for (const auto& variable : std::span{variables}.first(person_readers_.size())) {
    file.write(writer.line(codebook_line(variable)));
  }
  const auto usual_weight = std::ranges::find_if(variables, &spss_variable::is_weight);
  for (const auto& set : answer_sets_) {
    const auto& question = panel_.questions[set.question];
    const auto own =
        std::span{variables}.subspan(set.first_variable, set.readers.size() + (set.has_own_weight ? 1 : 0));
    const json about{{"question", question.id},
                     {"concept", report::or_null(set.concept_id)},
                     {"question_type", survey::question_type_names[question.type]},
                     {"asked", describe_who_is_asked(question, panel_, question.asked_if.value_or(""))},
                     {"weight", set.has_own_weight ? own.back().name : usual_weight->name},
                     {"question_text", question.full_text()}};
    for (const auto& variable : own) {
      auto line = codebook_line(variable);
      line.update(about);
      file.write(writer.line(line));
    }
  }
  file.flush();
}

}  // namespace understudy::panel
