#include "studies/persona/casting.hpp"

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

scored_people read_people(const simulation::data_files& files, const study_settings& chosen,
                          const datasets::column_map& columns) {
  if (files.contains("traits")) {
    return read_traits(files.at("traits"), columns, chosen.trait_scale);
  }
  const auto& corpus = files.at("corpus");
  scored_people people;
  for_each_file(corpus, [&](const datasets::data_file& file) {
    if (file.path != corpus.path && holds_traits(file)) {
      people.merge(read_traits(file, columns, chosen.trait_scale));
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

/// In an order that depends only on the seed and on each one's own name.
std::vector<std::string> drawn_order(std::vector<std::string> ids, std::uint64_t seed,
                                     std::string_view purpose) {
  return simulation::sort_by_hash(std::move(ids),
                                  [&](const std::string& id) { return seeded_number(seed, {purpose, id}); });
}

std::vector<std::string> listed_speakers(const study_settings& chosen, const dialogue_ids& spoken,
                                         const scored_people& people) {
  for (const auto& id : chosen.speaker_ids) {
    const auto count = spoken.contains(id) ? spoken.at(id).size() : 0;
    if (count < dialogues_needed || !people.contains(id)) {
      throw setting_error{
          "persona.speakers",
          fmt::format("persona.speakers has \"{}\", who has {} and {} Big Five scores. A speaker needs "
                      "those, and at least {} dialogues.",
                      id, counted(count, "dialogue"), people.contains(id) ? "has" : "no", dialogues_needed)};
    }
  }
  return chosen.speaker_ids;
}

std::vector<std::string> drawn_speakers(const study_settings& chosen, const dialogue_ids& spoken,
                                        const scored_people& people, std::uint64_t seed,
                                        report::result_schema& found) {
  const auto needed = std::max(chosen.dialogues_min, dialogues_needed);
  std::vector<std::string> eligible;
  std::size_t most = 0;
  for (const auto& [id, dialogues] : spoken) {
    most = std::max(most, people.contains(id) ? dialogues.size() : 0);
    if (people.contains(id) && dialogues.size() >= needed) {
      eligible.push_back(id);
    }
  }
  if (most == 0) {
    throw input_error{"No speaker of the dialogues has Big Five scores. Spell their ids alike in both."};
  }
  if (eligible.empty()) {
    throw setting_error{
        "persona.min_dialogues",
        fmt::format("No speaker has {} dialogues: the most is {}. Lower persona.min_dialogues, to no "
                    "less than {}.",
                    needed, most, dialogues_needed)};
  }
  found.notes.push_back(fmt::format("Of {}, {} have Big Five scores and {} or more dialogues.",
                                    counted(spoken.size(), "speaker"), eligible.size(), needed));
  eligible = drawn_order(std::move(eligible), seed, "speaker");
  eligible.resize(std::min(eligible.size(), chosen.speaker_count));
  return eligible;
}

std::string slug_of(std::string_view id) {
  return percent_escaped(id, [](unsigned char byte) {
    return byte >= 0x80 || std::isalnum(byte) != 0 || byte == '-' || byte == '_';
  });
}

void split_dialogues(speaker& who, const std::set<std::string>& all, const study_settings& chosen,
                     std::uint64_t seed) {
  auto ids = drawn_order({all.begin(), all.end()}, seed, "dialogue");
  ids.resize(std::min(ids.size(), chosen.dialogues_max.value_or(SIZE_MAX)));
  const auto tenth = std::max<std::ptrdiff_t>((std::ssize(ids) + 5) / 10, 1);
  who.splits = {{{ids.begin() + 2 * tenth, ids.end()},
                 {ids.begin() + tenth, ids.begin() + 2 * tenth},
                 {ids.begin(), ids.begin() + tenth}}};
}

/// The most different person who is neither a speaker nor already a rival; failing that, anybody else;
/// failing that, the speaker's opposite.
void give_rivals(std::vector<speaker>& speakers, const scored_people& people) {
  std::set<std::string> used;
  std::ranges::transform(speakers, std::inserter(used, used.end()), &speaker::id);
  for (auto& who : speakers) {
    const auto& [id, rival] = *std::ranges::max_element(people, {}, [&](const auto& other) {
      const auto distance =
          std::transform_reduce(who.traits.begin(), who.traits.end(), other.second.traits.begin(), 0.0,
                                std::plus{}, [](double a, double b) { return (a - b) * (a - b); });
      return std::pair{distance > 0 && !used.contains(other.first), distance};
    });
    used.insert(id);
    who.rival = rival.traits;
    if (who.rival == who.traits) {
      std::ranges::transform(who.traits, who.rival.begin(), [](double score) { return 8 - score; });
    }
  }
}

using said_lines = std::vector<std::pair<std::string, std::string>>;

void store_dialogues(speaker& who, const std::map<std::string, said_lines, std::less<>>& kept,
                     const study_settings& chosen, std::uint64_t seed, const simulation::input_sink& store) {
  for (const auto& part : who.splits) {
    for (const auto& id : part) {
      dialogue lines;
      for (const auto& [by, text] : kept.at(id)) {
        if (by == who.id && &part == &who.part(split_part::test)) {
          who.targets.emplace_back(id, lines.size());
        }
        lines.push_back({by == who.id, text});
      }
      store(who.input_name(id), lines);
    }
  }
  seeded_rng{seed, {"targets", who.id}}.shuffle(who.targets);
  who.targets.resize(std::min(who.targets.size(), chosen.replies_max.value_or(SIZE_MAX)));
}

void note_speaker(const speaker& who, const study_settings& chosen, const simulation::study_setup& given,
                  report::result_schema& found) {
  const auto training = who.part(split_part::train).size();
  if (chosen.needs().tunes && !is_local_model(given.model) && training < hosted_examples_min) {
    throw input_error{
        "{} has {} to train on, and a fine-tuning job takes at least {}. Use 12 or more in all.", who.id,
        counted(training, "dialogue"), hosted_examples_min};
  }
  json described{{"id", who.id}, {"traits", named(who.traits)}};
  for (std::size_t part = 0; part < who.splits.size(); ++part) {
    described[split_names.names.at(part)] = who.splits.at(part);
  }
  found.data["speakers"].push_back(std::move(described));
}

}  // namespace

cast_of_speakers import_speakers(const simulation::data_files& files, const study_settings& chosen,
                                 const simulation::study_setup& given, const simulation::input_sink& store,
                                 report::result_schema& found) {
  const auto people = read_people(files, chosen, given.columns);
  dialogue_ids spoken;
  const auto unused = read_corpus(files.at("corpus"), given.columns, [&](const datasets::utterance& one) {
    spoken[std::string{one.speaker}].emplace(one.dialogue);
  });
  auto ids = chosen.speaker_ids.empty() ? drawn_speakers(chosen, spoken, people, given.seed, found)
                                        : listed_speakers(chosen, spoken, people);
  std::ranges::sort(ids);

  cast_of_speakers cast;
  std::map<std::string, said_lines, std::less<>> kept;
  for (const auto& id : ids) {
    auto& who =
        cast.speakers.emplace_back(speaker{id, slug_of(id), people.at(id).gender, people.at(id).traits});
    split_dialogues(who, spoken.at(id), chosen, given.seed);
    for (const auto& part : who.splits) {
      std::ranges::for_each(part, [&](const auto& dialogue_id) { kept[dialogue_id]; });
    }
  }
  std::int64_t lead_of_japanese = 0;
  read_corpus(files.at("corpus"), given.columns, [&](const datasets::utterance& one) {
    if (const auto wanted = kept.find(one.dialogue); wanted != kept.end()) {
      wanted->second.emplace_back(one.speaker, one.text);
      lead_of_japanese += has_kana(one.text) ? 1 : -1;
    }
  });
  give_rivals(cast.speakers, people);
  for (auto& who : cast.speakers) {
    store_dialogues(who, kept, chosen, given.seed, store);
    note_speaker(who, chosen, given, found);
  }
  cast.speaks_japanese =
      given.language.empty() ? lead_of_japanese > 0 : language_code(given.language) == "ja";

  datasets::trait_scores mean_traits{};
  for (const auto& [id, person] : people) {
    std::ranges::transform(mean_traits, person.traits, mean_traits.begin(), [&](double sum, double score) {
      return sum + score / static_cast<double>(people.size());
    });
  }
  found.data["mean_traits"] = named(mean_traits);
  found.data["rows_without_text"] = unused;
  found.notes.push_back(
      fmt::format("Using {} by {}{}.", counted(kept.size(), "dialogue"), counted(ids.size(), "speaker"),
                  unused > 0 ? ", less " + counted(unused, "row") + " without a speaker or text" : ""));
  if (cast.speaks_japanese && given.language.empty()) {
    found.notes.emplace_back("The dialogues are Japanese. For Japanese prompts too, set language = \"ja\".");
  }
  return cast;
}

}  // namespace understudy::persona
