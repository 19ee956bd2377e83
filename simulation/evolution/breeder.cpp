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
/// Each candidate has its own mutation temperature, which drifts within this range.
constexpr double temperature_min = 0.5;
constexpr double temperature_max = 1;
constexpr double temperature_step_max = 0.2;
constexpr double similarity_max = 0.95;
/// These two limit the length of the teacher's prompt.
constexpr std::size_t prompts_listed_max = 8;
constexpr std::size_t elders_max = 5;
/// How many training examples a parent tries when a right answer is needed.
constexpr std::size_t examples_tried = 4;

/// A PromptBreeder candidate's `traits`. Its prompt is the instruction followed by the demonstrations.
struct breeder_traits {
  std::string instruction;
  std::string mutation_prompt;
  double temperature = 0;
  /// The instructions of its ancestors that were once the fittest, oldest first.
  std::vector<std::string> elders;
  std::vector<json> demonstrations;
};

UNDERSTUDY_JSON_MEMBERS(breeder_traits, instruction, mutation_prompt, temperature, elders, demonstrations)

json numbered(const std::vector<std::string>& prompts) {
  auto list = json::array();
  for (const auto& prompt : prompts) {
    list.push_back({{"number", list.size() + 1}, {"text", prompt}});
  }
  return list;
}

/// The first half of the sentences of `first`, and the second half of those of `second`.
std::string splice(std::string_view first, std::string_view second) {
  const auto opening = sentences_of(first);
  const auto closing = sentences_of(second);
  const auto last_kept = opening[(opening.size() - 1) / 2];
  const std::string start{first.begin(), last_kept.end()};
  return start + (start == first ? "\n" : "") +
         std::string{closing[closing.size() / 2].begin(), second.end()};
}

/// Makes one candidate from its parent's traits.
class child_builder {
public:
  child_builder(const teacher& writer, const breeder_settings& settings, variation_input& input)
      : teacher_{writer},
        settings_{settings},
        input_{input},
        traits_{input.parent.traits.get<breeder_traits>()} {}

  /// Draws a new mutation prompt and temperature.
  void draw_traits() {
    traits_.mutation_prompt = random_line("mutations");
    traits_.temperature = std::lerp(temperature_min, temperature_max, input_.rng.uniform());
  }

  task<> create_founder(candidate& child) {
    draw_traits();
    child.made_by = "founder";
    traits_.instruction = co_await write("founder", {{"style", random_line("styles")}});
  }

  task<> mutate(candidate& child) {
    traits_.temperature =
        std::clamp(traits_.temperature + temperature_step_max * (2 * input_.rng.uniform() - 1),
                   temperature_min, temperature_max);
    if (input_.parent.fitness() >=
        std::ranges::max_element(input_.current.members, {}, &candidate::fitness)->fitness()) {
      traits_.elders.push_back(traits_.instruction);
      traits_.elders.erase(
          traits_.elders.begin(),
          traits_.elders.end() - std::min(std::ssize(traits_.elders), std::ptrdiff_t{elders_max}));
    }
    auto operation = static_cast<mutation>(input_.rng.below(mutation_names.names.size()));
    std::vector<json> solved;
    if (operation == mutation::lamarckian || settings_.demonstrations > 0) {
      solved = co_await solve_examples();
    }
    if ((operation == mutation::lineage && traits_.elders.empty()) ||
        (operation == mutation::lamarckian && solved.empty())) {
      operation = mutation::first_order;
    }
    child.made_by = mutation_names[operation];
    traits_.instruction = co_await apply(operation, solved);
    cross_over(child);
    update_demonstrations(std::move(solved));
  }

  void finish(candidate& child) {
    traits_.instruction = input_.env.completed(std::move(traits_.instruction));
    // Drop demonstrations until the prompt fits the token limit.
    for (;; traits_.demonstrations.pop_back()) {
      child.prompt = traits_.demonstrations.empty()
                         ? traits_.instruction
                         : teacher_.prompts.render("demonstrations", {{"prompt", traits_.instruction},
                                                                      {"examples", traits_.demonstrations}});
      if (traits_.demonstrations.empty() || approximate_tokens(child.prompt) <= teacher_.prompt_tokens_max) {
        break;
      }
    }
    child.traits = traits_;
  }

private:
  task<std::string> apply(mutation operation, const std::vector<json>& solved) {
    const std::string name{mutation_names[operation]};
    switch (operation) {
      case mutation::eda:
      case mutation::ranked_eda:
        co_return co_await write(
            name, {{"prompts", numbered(co_await distinct_prompts(operation == mutation::ranked_eda))}});
      case mutation::lineage:
        co_return co_await write(name, {{"prompts", numbered(traits_.elders)}});
      case mutation::hyper_zero_order:
      case mutation::hyper_first_order:
        traits_.mutation_prompt = co_await write(name, {{"style", random_line("styles")}});
        co_return co_await write("first_order", json::object());
      case mutation::lamarckian:
        co_return co_await write(
            name, {{"question", solved.front().at("question")}, {"reply", solved.front().at("reply")}});
      default:
        co_return co_await write(name, json::object());
    }
  }

  task<std::string> write(const std::string& section, json values) const {
    const auto description = text_at(input_.env.task_variables(), "description");
    values[section] = true;
    values["description"] = description.empty() ? input_.current.first_prompt : description;
    values["prompt"] = traits_.instruction;
    values["mutation_prompt"] = traits_.mutation_prompt;
    return teacher_.write(input_.ctx, "breed", std::move(values), input_.label, traits_.temperature);
  }

  std::string random_line(const std::string& list) {
    const auto text = teacher_.prompts.render(list, json::object());
    auto lines = split(text, '\n');
    std::erase_if(lines, [](auto line) { return trim(line).empty(); });
    return std::string{trim(input_.rng.one_of(lines))};
  }

  /// The population's instructions without near duplicates: shuffled, or if `ranked` the least fit first.
  task<std::vector<std::string>> distinct_prompts(bool ranked) {
    std::vector<const candidate*> members(input_.current.members.size());
    std::ranges::transform(input_.current.members, members.begin(),
                           [](const candidate& each) { return &each; });
    input_.rng.shuffle(members);
    if (ranked) {
      std::ranges::sort(members, {}, [](const candidate* each) {
        return std::pair{-each->fitness(), std::string_view{each->id}};
      });
    }
    std::vector<std::string> listed;
    for (std::size_t i = 0; i < members.size() && listed.size() < prompts_listed_max; ++i) {
      const auto instruction = text_at(members[i]->traits, "instruction");
      const auto similarities = co_await score_by(input_.ctx, settings_.similarity,
                                                  settings_.similarity.metrics.front(), listed, instruction);
      if (std::ranges::none_of(similarities, [](double similarity) { return similarity > similarity_max; })) {
        listed.insert(listed.begin(), instruction);
      }
    }
    co_return listed;
  }

  task<std::vector<json>> solve_examples() {
    auto examples = input_.rng.permutation(input_.env.example_token_counts().size());
    examples.resize(std::min(examples.size(), examples_tried));
    std::vector<json> solved;
    for (auto& each : co_await input_.env.run_trials(input_.ctx, input_.parent.prompt, std::move(examples))) {
      if (each.fitness >= 1) {
        solved.push_back(std::move(each.shown));
      }
    }
    co_return solved;
  }

  void cross_over(candidate& child) {
    const auto& members = input_.current.members;
    std::vector<double> weights(members.size());
    std::ranges::transform(members, weights.begin(), [&](const candidate& each) {
      return each.id == input_.parent.id ? 0 : each.fitness();
    });
    const auto& donor = members[input_.rng.by_weight(weights)];
    if (const auto mixed = splice(traits_.instruction, text_at(donor.traits, "instruction"));
        input_.rng.uniform() < crossover_chance && donor.id != input_.parent.id &&
        approximate_tokens(mixed) <= teacher_.prompt_tokens_max) {
      traits_.instruction = mixed;
      child.parents.push_back(donor.id);
      child.made_by += "+crossover";
    }
  }

  /// Newly solved examples fill the free demonstration slots, or one replaces an old one if none is free.
  /// With `reshuffle_chance`, more are replaced.
  void update_demonstrations(std::vector<json> solved) {
    auto& stored = traits_.demonstrations;
    std::erase_if(solved, [&](const json& example) {
      return std::ranges::count(stored, example.at("question"),
                                [](const json& old) { return old.at("question"); }) > 0;
    });
    const auto take = [&] {
      auto last = std::move(solved.back());
      solved.pop_back();
      return last;
    };
    if (!solved.empty() && !stored.empty() && stored.size() == settings_.demonstrations) {
      stored[input_.rng.below(stored.size())] = take();
    }
    while (!solved.empty() && stored.size() < settings_.demonstrations) {
      stored.push_back(take());
    }
    const bool reshuffles = input_.rng.uniform() < reshuffle_chance;
    for (auto& old : stored) {
      if (reshuffles && !solved.empty() && input_.rng.below(stored.size()) == 0) {
        old = take();
      }
    }
  }

  const teacher& teacher_;
  const breeder_settings& settings_;
  variation_input& input_;
  breeder_traits traits_;
};

class breeder_variation final : public variation {
public:
  breeder_variation(teacher writer, breeder_settings settings)
      : teacher_{std::move(writer)}, settings_{std::move(settings)} {}

  std::size_t founders() const override { return settings_.population - 1; }

  task<> prepare(variation_input& input, candidate& first) const override {
    first.traits = breeder_traits{first.prompt};
    child_builder builder{teacher_, settings_, input};
    builder.draw_traits();
    builder.finish(first);
    co_return;
  }

  task<bool> vary(variation_input& input, candidate& child) const override {
    child_builder builder{teacher_, settings_, input};
    co_await (child.generation == 0 ? builder.create_founder(child) : builder.mutate(child));
    builder.finish(child);
    co_return true;
  }

private:
  teacher teacher_;
  breeder_settings settings_;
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

std::unique_ptr<variation> prompt_breeder(teacher writer, breeder_settings settings) {
  return std::make_unique<breeder_variation>(std::move(writer), std::move(settings));
}

}  // namespace understudy::evolution
