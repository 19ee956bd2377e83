#pragma once

#include "simulation/evolution/engine.hpp"
#include "simulation/evolution/lineage_row.hpp"

namespace understudy::evolution {

inline constexpr std::string_view lineage_file = "generations.jsonl";

/// Runs one generation: makes and assesses its children concurrently, and gives each a row in the lineage.
class generation {
public:
  generation(simulation::context& ctx, const evolution_plan& plan, const environment& env, std::size_t number,
             std::size_t island, population previous)
      : ctx_{ctx},
        plan_{plan},
        environment_{env},
        number_{number},
        island_{island},
        state_{std::move(previous)} {}

  /// Runs generation 0.
  task<> initialise(std::string first_prompt);
  /// Puts another island's fittest member to selection, as if it were a child.
  void admit_fittest_of(const population& neighbour);
  /// Runs any later generation.
  task<> breed();

  const population& state() const { return state_; }

private:
  struct child_record : offspring {
    /// `kept` until selection decides.
    candidate_status status = candidate_status::kept;
    std::optional<std::string> problem;
    bool had_no_reply = false;
    std::vector<rejected_draft> rejected;
  };

  variation_input input_for(const candidate& child, const candidate& parent, std::size_t number,
                            int redraw) const;
  task<std::vector<child_record>> make_children(const std::vector<mating>& matings,
                                                std::size_t first_index) const;
  task<child_record> make_child(mating parents, std::size_t index, std::size_t number) const;
  task<candidate_status> draw_child(child_record& entry, std::size_t number) const;
  task<candidate_status> assess_child(child_record& entry, std::size_t number) const;
  const candidate* rival_for(const mating& parents) const;
  std::string id_for(std::size_t index) const;
  bool is_member(const std::string& value, std::string candidate::* field) const;
  void record(child_record entry);

  simulation::context& ctx_;
  const evolution_plan& plan_;
  const environment& environment_;
  std::size_t number_;
  std::size_t island_;
  population state_;
};

}  // namespace understudy::evolution
