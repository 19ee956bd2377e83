#include "simulation/evolution/breeder.hpp"

#include <algorithm>

#include "core/text.hpp"

namespace understudy::evolution {
namespace {

enum class mutation {
  zero_order,
  first_order,
  eda,
  ranked_eda,
  lineage,
  hyper_zero_order,
  hyper_first_order,
  lamarckian
};
constexpr enum_names<mutation, 8> mutation_names{{"zero_order", "first_order", "eda", "ranked_eda", "lineage",
                                                  "hyper_zero_order", "hyper_first_order", "lamarckian"}};

constexpr double crossover_chance = 0.1;
constexpr double reshuffle_chance = 0.1;
constexpr double temperature_step_max = 0.2;
constexpr double likeness_max = 0.95;
/// These bound what the teacher reads.
constexpr std::size_t prompts_listed_max = 8;
constexpr std::size_t elders_max = 5;
/// How many training examples a parent tries when a right answer is needed.
constexpr std::size_t examples_tried = 4;

/// What a unit has besides its prompt, which is the instruction and then the demonstrations.
struct unit_traits {
  std::string instruction;
  std::string mutation_prompt;
  double temperature = 0;
  /// Its ancestors that once led the population, oldest first.
  std::vector<std::string> elders;
  std::vector<json> demonstrations;
};

UNDERSTUDY_JSON_MEMBERS(unit_traits, instruction, mutation_prompt, temperature, elders, demonstrations)

json numbered(const std::vector<std::string>& prompts) {
  auto list = json::array();
  for (const auto& prompt : prompts) {
    list.push_back({{"number", list.size() + 1}, {"text", prompt}});
  }
  return list;
}

/// The first half of one's sentences, and the second half of the other's.
std::string crossed(std::string_view own, std::string_view other) {
  const auto opening = sentences_of(own);
  const auto closing = sentences_of(other);
  const auto last_kept = opening[(opening.size() - 1) / 2];
  const std::string start{own.begin(), last_kept.end()};
  return start + (start == own ? "\n" : "") + std::string{closing[closing.size() / 2].begin(), other.end()};
}

/// One replication of one unit.
class replication {
public:
  replication(const teacher& writer, const breeder_settings& chosen, birth& of)
      : teacher_{writer}, chosen_{chosen}, of_{of}, own_{of.parent.traits.get<unit_traits>()} {}

  /// Gives it a mutation prompt and a temperature of its own.
  void endow() {
    own_.mutation_prompt = line_of("mutations");
    own_.temperature =
        std::lerp(chosen_.temperatures.first, chosen_.temperatures.second, of_.chance.uniform());
  }

  task<> found(candidate& child) {
    endow();
    child.made_by = "founder";
    own_.instruction = co_await write("founder", {{"style", line_of("styles")}});
  }

  task<> mutate(candidate& child) {
    own_.temperature = std::clamp(own_.temperature + temperature_step_max * (2 * of_.chance.uniform() - 1),
                                  chosen_.temperatures.first, chosen_.temperatures.second);
    if (of_.parent.fitness() >=
        std::ranges::max_element(of_.among.members, {}, &candidate::fitness)->fitness()) {
      own_.elders.push_back(own_.instruction);
      own_.elders.erase(own_.elders.begin(),
                        own_.elders.end() - std::min(std::ssize(own_.elders), std::ptrdiff_t{elders_max}));
    }
    auto drawn = static_cast<mutation>(of_.chance.below(mutation_names.names.size()));
    std::vector<json> solved;
    if (drawn == mutation::lamarckian || chosen_.demonstrations > 0) {
      solved = co_await solve_some();
    }
    if ((drawn == mutation::lineage && own_.elders.empty()) ||
        (drawn == mutation::lamarckian && solved.empty())) {
      drawn = mutation::first_order;
    }
    child.made_by = mutation_names[drawn];
    own_.instruction = co_await apply(drawn, solved);
    cross_over(child);
    shuffle_context(std::move(solved));
  }

  void finish(candidate& child) {
    // Demonstrations give way before the limit does.
    for (;; own_.demonstrations.pop_back()) {
      child.prompt = own_.demonstrations.empty()
                         ? own_.instruction
                         : teacher_.prompts.render("demonstrations", {{"prompt", own_.instruction},
                                                                      {"examples", own_.demonstrations}});
      if (own_.demonstrations.empty() || approximate_tokens(child.prompt) <= teacher_.prompt_tokens_max) {
        break;
      }
    }
    child.traits = own_;
  }

private:
  task<std::string> apply(mutation drawn, const std::vector<json>& solved) {
    const std::string name{mutation_names[drawn]};
    switch (drawn) {
      case mutation::eda:
      case mutation::ranked_eda:
        co_return co_await write(
            name, {{"prompts", numbered(co_await distinct_prompts(drawn == mutation::ranked_eda))}});
      case mutation::lineage:
        co_return co_await write(name, {{"prompts", numbered(own_.elders)}});
      case mutation::hyper_zero_order:
      case mutation::hyper_first_order:
        own_.mutation_prompt = co_await write(name, {{"style", line_of("styles")}});
        co_return co_await write("first_order", json::object());
      case mutation::lamarckian:
        co_return co_await write(
            name, {{"question", solved.front().at("question")}, {"reply", solved.front().at("reply")}});
      default:
        co_return co_await write(name, json::object());
    }
  }

  task<std::string> write(const std::string& section, json values) const {
    const auto description = text_at(of_.world.briefing(), "description");
    values[section] = true;
    values["description"] = description.empty() ? of_.among.first_prompt : description;
    values["prompt"] = own_.instruction;
    values["mutation_prompt"] = own_.mutation_prompt;
    return teacher_.write(of_.ctx, "breed", std::move(values), of_.label, own_.temperature);
  }

  std::string line_of(const std::string& list) {
    const auto text = teacher_.prompts.render(list, json::object());
    auto lines = split(text, '\n');
    std::erase_if(lines, [](auto line) { return trim(line).empty(); });
    return std::string{trim(of_.chance.one_of(lines))};
  }

  /// Shuffled, or if `ranked` the least fit first.
  task<std::vector<std::string>> distinct_prompts(bool ranked) {
    std::vector<const candidate*> members(of_.among.members.size());
    std::ranges::transform(of_.among.members, members.begin(), [](const candidate& each) { return &each; });
    of_.chance.shuffle(members);
    if (ranked) {
      std::ranges::sort(members, {}, [](const candidate* each) {
        return std::pair{-each->fitness(), std::string_view{each->id}};
      });
    }
    std::vector<std::string> listed;
    for (std::size_t i = 0; i < members.size() && listed.size() < prompts_listed_max; ++i) {
      const auto instruction = text_at(members[i]->traits, "instruction");
      const auto likenesses =
          co_await score_by(of_.ctx, chosen_.likeness, chosen_.likeness.metrics.front(), listed, instruction);
      if (std::ranges::none_of(likenesses, [](double likeness) { return likeness > likeness_max; })) {
        listed.insert(listed.begin(), instruction);
      }
    }
    co_return listed;
  }

  task<std::vector<json>> solve_some() {
    auto examples = of_.chance.permutation(of_.world.training_sizes().size());
    examples.resize(std::min(examples.size(), examples_tried));
    std::vector<json> solved;
    for (auto& each : co_await of_.world.try_out(of_.ctx, of_.parent.prompt, std::move(examples))) {
      if (each.fitness >= 1) {
        solved.push_back(std::move(each.shown));
      }
    }
    co_return solved;
  }

  void cross_over(candidate& child) {
    const auto& members = of_.among.members;
    std::vector<double> weights(members.size());
    std::ranges::transform(members, weights.begin(), [&](const candidate& each) {
      return each.id == of_.parent.id ? 0 : each.fitness();
    });
    const auto& donor = members[of_.chance.by_weight(weights)];
    if (const auto mixed = crossed(own_.instruction, text_at(donor.traits, "instruction"));
        of_.chance.uniform() < crossover_chance && donor.id != of_.parent.id &&
        approximate_tokens(mixed) <= teacher_.prompt_tokens_max) {
      own_.instruction = mixed;
      child.parents.push_back(donor.id);
      child.made_by += "+crossover";
    }
  }

  /// New solutions fill the free places, or else one replaces an old one. Now and then more do.
  void shuffle_context(std::vector<json> solved) {
    auto& stored = own_.demonstrations;
    std::erase_if(solved, [&](const json& fresh) {
      return std::ranges::count(stored, fresh.at("question"),
                                [](const json& old) { return old.at("question"); }) > 0;
    });
    const auto take = [&] {
      auto last = std::move(solved.back());
      solved.pop_back();
      return last;
    };
    if (!solved.empty() && !stored.empty() && stored.size() == chosen_.demonstrations) {
      stored[of_.chance.below(stored.size())] = take();
    }
    while (!solved.empty() && stored.size() < chosen_.demonstrations) {
      stored.push_back(take());
    }
    const bool reshuffles = of_.chance.uniform() < reshuffle_chance;
    for (auto& old : stored) {
      if (reshuffles && !solved.empty() && of_.chance.below(stored.size()) == 0) {
        old = take();
      }
    }
  }

  const teacher& teacher_;
  const breeder_settings& chosen_;
  birth& of_;
  unit_traits own_;
};

class breeder_variation final : public variation {
public:
  breeder_variation(teacher writer, breeder_settings chosen)
      : teacher_{std::move(writer)}, chosen_{std::move(chosen)} {}

  std::size_t founders() const override { return chosen_.population - 1; }

  task<> prepare(birth& of, candidate& first) const override {
    first.traits = unit_traits{first.prompt};
    replication unit{teacher_, chosen_, of};
    unit.endow();
    unit.finish(first);
    co_return;
  }

  task<bool> vary(birth& of, candidate& child) const override {
    replication unit{teacher_, chosen_, of};
    co_await (child.generation == 0 ? unit.found(child) : unit.mutate(child));
    unit.finish(child);
    co_return true;
  }

private:
  teacher teacher_;
  breeder_settings chosen_;
};

}  // namespace

simulation::prompt_variables breeder_templates() {
  using simulation::shape_of;
  auto breed = shape_of(
      {"founder", "description", "prompt", "mutation_prompt", "style", "question", "reply", "max_words"});
  for (const auto& name : mutation_names.all()) {
    breed[name] = "";
  }
  breed["prompts"].push_back(shape_of({"number", "text"}));
  auto demonstrations = shape_of({"prompt"});
  demonstrations["examples"].push_back(shape_of({"question", "options", "reply"}));
  return {{"breed", breed},
          {"mutations", json::object()},
          {"styles", json::object()},
          {"demonstrations", demonstrations}};
}

std::unique_ptr<variation> prompt_breeder(teacher writer, breeder_settings chosen) {
  return std::make_unique<breeder_variation>(std::move(writer), std::move(chosen));
}

}  // namespace understudy::evolution
