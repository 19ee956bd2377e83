#include "simulation/survey/concepts.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "core/picture.hpp"
#include "core/text.hpp"
#include "datasets/cells.hpp"
#include "datasets/survey.hpp"
#include "simulation/survey/column_filter.hpp"

namespace understudy::survey {
namespace {

constexpr std::size_t concepts_max = 100;

/// By the index of the concept.
using picture_references = std::map<std::size_t, picture_reference>;

void check_concept(const datasets::row& row, const std::vector<stimulus>& earlier) {
  const auto id = row.cells[0];
  const auto has_same_id = [&](const stimulus& other) {
    return datasets::folded(other.id) == datasets::folded(id);
  };
  if (id.empty() || id == all_concepts || std::ranges::any_of(earlier, has_same_id)) {
    refuse(row.file, row.line,
           "the concept's id is missing, is *, or is that of an earlier row. Give each its own.");
  }
  if (row.cells[1].empty()) {
    refuse(row.file, row.line, "the concept has no text. Write what people are to be shown.");
  }
  if (earlier.size() == concepts_max) {
    refuse(row.file, row.line,
           fmt::format("a panel takes at most {} concepts. Split the file.", concepts_max));
  }
}

/// Removes the `image` cell from the details. Returns it, or "" if it is blank or hidden.
std::string take_picture_path(json& details, column_filter& filter) {
  std::string path;
  for (const auto& column : names_in(details)) {
    if (datasets::column_key(column) == "image") {
      path = filter.shows_concept_column(column) ? text_at(details, column) : "";
      details.erase(column);
    }
  }
  return path;
}

void require_uploads(const picture_references& references, const simulation::data_files& files) {
  std::vector<picture_reference> missing;
  for (const auto& [index, named] : references) {
    if (contains(named.path, "://") || named.path.starts_with("data:") || named.path.starts_with('/')) {
      named.refuse(
          "is an address or an absolute path. Save the picture beside this file, and give its name.");
    }
    if (!files.contains(named.upload_name()) &&
        std::ranges::count(missing, named.path, &picture_reference::path) == 0) {
      missing.push_back(named);
    }
  }
  if (!missing.empty()) {
    throw pictures_needed{std::move(missing)};
  }
}

void store_pictures(const picture_references& references, const simulation::data_files& files,
                    std::vector<stimulus>& concepts, const simulation::input_sink& store) {
  std::int64_t bytes = 0;
  for (const auto& [index, named] : references) {
    auto image = read_picture(files.at(named.upload_name()).path, named);
    bytes += image.bytes;
    if (bytes > pictures_bytes_in_call_max) {
      named.refuse(
          fmt::format("takes the concepts' pictures past {:g} MB in all. Save them smaller, or as JPEGs.",
                      pictures_bytes_in_call_max / 1e6));
    }
    store(understudy::input_name_of(image), {{"media_type", image.media_type}, {"base64", *image.base64}});
    image.base64 = nullptr;
    concepts[index].image = std::move(image);
  }
}

}  // namespace

std::vector<stimulus> read_concepts(const simulation::data_files& files, const datasets::column_map& columns,
                                    column_filter& filter, const simulation::input_sink& store) {
  if (!files.contains("concepts")) {
    return {};
  }
  const auto& file = files.at("concepts");
  std::vector<stimulus> concepts;
  picture_references references;
  read_table(file, datasets::concept_layout(), columns, [&](const datasets::row& row) {
    check_concept(row, concepts);
    auto details = other_cells(row);
    if (auto path = take_picture_path(details, filter); !path.empty()) {
      references[concepts.size()] = {"concepts", std::move(path),
                                     fmt::format("{}, line {}", file.name, row.line)};
    }
    concepts.push_back({std::string{row.cells[0]}, std::string{row.cells[1]}, std::move(details)});
  });
  filter.screen_concepts(concepts, file.name);
  require_uploads(references, files);
  store_pictures(references, files, concepts, store);
  return concepts;
}

std::vector<std::string> options_of(const question& question, const std::vector<stimulus>& concepts) {
  auto options = question.options;
  if (question.across_concepts) {
    std::ranges::transform(concepts, std::back_inserter(options), &stimulus::id);
  }
  if (!question.none.empty()) {
    options.push_back(question.none);
  }
  return options;
}

void show_picture(chat_request& request, const stimulus& about, std::string_view option) {
  if (!about.image) {
    return;
  }
  auto shown = *about.image;
  shown.label = option.empty() ? "" : fmt::format("Option {}:", option);
  bool is_repeat = false;
  for (const auto& turn : request.messages) {
    for (const auto& earlier : turn.pictures) {
      is_repeat = earlier.label == shown.label ? earlier.digest == shown.digest : is_repeat;
    }
  }
  // Two concepts may share a picture, so one without a label is shown with each.
  if (option.empty() || !is_repeat) {
    request.messages.back().pictures.push_back(std::move(shown));
  }
}

}  // namespace understudy::survey
