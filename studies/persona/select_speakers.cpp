#include "studies/persona/select_speakers.hpp"

#include <numeric>

#include "core/language.hpp"
#include "core/percent.hpp"
#include "core/seeded_rng.hpp"
#include "core/text.hpp"
#include "datasets/corpus.hpp"
#include "datasets/folder.hpp"
#include "simulation/sort_by_hash.hpp"

namespace understudy::persona {
namespace {

/// One for each part of the split.
constexpr std::size_t dialogues_needed = 3;
constexpr std::size_t hosted_examples_min = 10;

using scored_people = std::map<std::string, datasets::scored_person>;
/// By speaker.
using dialogue_ids = std::map<std::string, std::set<std::string>, std::less<>>;

scored_people read_people(const simulation::data_files& files, const study_settings& settings,
                          const datasets::column_map& columns) {
  if (files.contains("traits")) {
    return read_traits(files.at("traits"), columns, settings.trait_scale);
  }
  const auto& corpus = files.at("corpus");
  scored_people people;
  for_each_file(corpus, [&](const datasets::data_file& file) {
    if (file.path != corpus.path && holds_traits(file)) {
      people.merge(read_traits(file, columns, settings.trait_scale));
    }
  });
  if (people.empty()) {
    throw input_error{
        "{} has no interlocutors.json. Name the folder that holds it, or under [data] add traits = \"FILE\": "
        "a table of speaker, gender, openness, conscientiousness, extraversion, agreeableness and "
        "neuroticism.",
        corpus.name};
  }
  return people;
}

/// Shuffles by a seeded hash of each id, so that adding an id does not reorder the others.
std::vector<std::string> shuffle_ids(std::vector<std::string> ids, std::uint64_t seed,
                                     std::string_view purpose) {
  return simulation::sort_by_hash(std::move(ids),
                                  [&](const std::string& id) { return seeded_number(seed, {purpose, id}); });
}

std::vector<std::string> listed_speakers(const study_settings& settings, const dialogue_ids& spoken,
                                         const scored_people& people) {
  for (const auto& id : settings.speaker_ids) {
    const auto count = spoken.contains(id) ? spoken.at(id).size() : 0;
    if (count < dialogues_needed || !people.contains(id)) {
      throw setting_error{
          "persona.speakers",
          fmt::format("persona.speakers has \"{}\", who has {} and {} Big Five scores. A speaker needs "
                      "those, and at least {} dialogues.",
                      id, counted(count, "dialogue"), people.contains(id) ? "has" : "no", dialogues_needed)};
    }
  }
  return settings.speaker_ids;
}

std::vector<std::string> drawn_speakers(const study_settings& settings, const dialogue_ids& spoken,
                                        const scored_people& people, std::uint64_t seed,
                                        report::result_schema& schema) {
  const auto needed = std::max(settings.dialogues_min, dialogues_needed);
  std::vector<std::string> eligible;
  std::size_t dialogues_most = 0;
  for (const auto& [id, dialogues] : spoken) {
    dialogues_most = std::max(dialogues_most, people.contains(id) ? dialogues.size() : 0);
    if (people.contains(id) && dialogues.size() >= needed) {
      eligible.push_back(id);
    }
  }
  if (dialogues_most == 0) {
    throw input_error{"No speaker of the dialogues has Big Five scores. Spell their ids alike in both."};
  }
  if (eligible.empty()) {
    throw setting_error{
        "persona.min_dialogues",
        fmt::format("No speaker has {} dialogues: the most is {}. Lower persona.min_dialogues, to no "
                    "less than {}.",
                    needed, dialogues_most, dialogues_needed)};
  }
  schema.notes.push_back(fmt::format("Of {}, {} have Big Five scores and {} or more dialogues.",
                                     counted(spoken.size(), "speaker"), eligible.size(), needed));
  eligible = shuffle_ids(std::move(eligible), seed, "speaker");
  eligible.resize(std::min(eligible.size(), settings.speaker_count));
  return eligible;
}

std::string slug_of(std::string_view id) {
  return percent_escaped(id, [](unsigned char byte) {
    return byte >= 0x80 || std::isalnum(byte) != 0 || byte == '-' || byte == '_';
  });
}

void split_dialogues(speaker& person, const std::set<std::string>& all, const study_settings& settings,
                     std::uint64_t seed) {
  auto ids = shuffle_ids({all.begin(), all.end()}, seed, "dialogue");
  ids.resize(std::min(ids.size(), settings.dialogues_max.value_or(SIZE_MAX)));
  const auto tenth = std::max<std::ptrdiff_t>((std::ssize(ids) + 5) / 10, 1);
  person.splits = {{{ids.begin() + 2 * tenth, ids.end()},
                    {ids.begin() + tenth, ids.begin() + 2 * tenth},
                    {ids.begin(), ids.begin() + tenth}}};
}

/// Gives each speaker the scores of the most different person, preferring one who is neither a speaker nor
/// already used. If everybody has the speaker's scores, those are mirrored.
void assign_distractors(std::vector<speaker>& speakers, const scored_people& people) {
  std::set<std::string> used;
  std::ranges::transform(speakers, std::inserter(used, used.end()), &speaker::id);
  for (auto& person : speakers) {
    const auto& [id, farthest] = *std::ranges::max_element(people, {}, [&](const auto& other) {
      const auto distance =
          std::transform_reduce(person.traits.begin(), person.traits.end(), other.second.traits.begin(), 0.0,
                                std::plus{}, [](double a, double b) { return (a - b) * (a - b); });
      return std::pair{distance > 0 && !used.contains(other.first), distance};
    });
    used.insert(id);
    person.distractor = farthest.traits;
    if (person.distractor == person.traits) {
      std::ranges::transform(person.traits, person.distractor.begin(),
                             [](double score) { return 8 - score; });
    }
  }
}

using utterances = std::vector<std::pair<std::string, std::string>>;

void store_dialogues(speaker& person, const std::map<std::string, utterances, std::less<>>& dialogues,
                     const study_settings& settings, std::uint64_t seed,
                     const simulation::input_sink& store) {
  for (const auto& part : person.splits) {
    for (const auto& id : part) {
      dialogue lines;
      for (const auto& [speaker_id, text] : dialogues.at(id)) {
        if (speaker_id == person.id && &part == &person.part(split_part::test)) {
          person.targets.emplace_back(id, lines.size());
        }
        lines.push_back({speaker_id == person.id, text});
      }
      store(person.input_name(id), lines);
    }
  }
  seeded_rng{seed, {"targets", person.id}}.shuffle(person.targets);
  person.targets.resize(std::min(person.targets.size(), settings.replies_max.value_or(SIZE_MAX)));
}

void check_and_record(const speaker& person, const study_settings& settings,
                      const simulation::study_setup& setup, report::result_schema& schema) {
  const auto training = person.part(split_part::train).size();
  if (settings.needs().tunes && !is_local_model(setup.model) && training < hosted_examples_min) {
    throw input_error{
        "{} has {} to train on, and a fine-tuning job takes at least {}. Use 12 or more in all.", person.id,
        counted(training, "dialogue"), hosted_examples_min};
  }
  json described{{"id", person.id}, {"traits", named_traits{person.traits}}};
  for (std::size_t part = 0; part < person.splits.size(); ++part) {
    described[split_names.names.at(part)] = person.splits.at(part);
  }
  schema.data["speakers"].push_back(std::move(described));
}

}  // namespace

speaker_selection select_speakers(const simulation::data_files& files, const study_settings& settings,
                                  const simulation::study_setup& setup, const simulation::input_sink& store,
                                  report::result_schema& schema) {
  const auto people = read_people(files, settings, setup.columns);
  dialogue_ids spoken;
  const auto unused =
      read_corpus(files.at("corpus"), setup.columns, [&](const datasets::utterance& utterance) {
        spoken[std::string{utterance.speaker}].emplace(utterance.dialogue);
      });
  auto ids = settings.speaker_ids.empty() ? drawn_speakers(settings, spoken, people, setup.seed, schema)
                                          : listed_speakers(settings, spoken, people);
  std::ranges::sort(ids);

  speaker_selection selection;
  std::map<std::string, utterances, std::less<>> dialogues;
  for (const auto& id : ids) {
    auto& person =
        selection.speakers.emplace_back(speaker{id, slug_of(id), people.at(id).gender, people.at(id).traits});
    split_dialogues(person, spoken.at(id), settings, setup.seed);
    for (const auto& part : person.splits) {
      std::ranges::for_each(part, [&](const auto& dialogue_id) { dialogues[dialogue_id]; });
    }
  }
  std::int64_t japanese_margin = 0;
  read_corpus(files.at("corpus"), setup.columns, [&](const datasets::utterance& utterance) {
    if (const auto entry = dialogues.find(utterance.dialogue); entry != dialogues.end()) {
      entry->second.emplace_back(utterance.speaker, utterance.text);
      japanese_margin += has_kana(utterance.text) ? 1 : -1;
    }
  });
  assign_distractors(selection.speakers, people);
  for (auto& person : selection.speakers) {
    store_dialogues(person, dialogues, settings, setup.seed, store);
    check_and_record(person, settings, setup, schema);
  }
  selection.speaks_japanese =
      setup.language.empty() ? japanese_margin > 0 : language_code(setup.language) == "ja";

  datasets::trait_scores mean_traits{};
  for (const auto& [id, scored] : people) {
    std::ranges::transform(mean_traits, scored.traits, mean_traits.begin(), [&](double sum, double score) {
      return sum + score / static_cast<double>(people.size());
    });
  }
  schema.data["mean_traits"] = named_traits{mean_traits};
  schema.data["rows_without_text"] = unused;
  schema.notes.push_back(
      fmt::format("Using {} by {}{}.", counted(dialogues.size(), "dialogue"), counted(ids.size(), "speaker"),
                  unused > 0 ? ", less " + counted(unused, "row") + " without a speaker or text" : ""));
  if (selection.speaks_japanese && setup.language.empty()) {
    schema.notes.emplace_back("The dialogues are Japanese. For Japanese prompts too, set language = \"ja\".");
  }
  return selection;
}

}  // namespace understudy::persona
