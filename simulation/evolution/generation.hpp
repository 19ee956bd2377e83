#pragma once

#include "simulation/evolution/engine.hpp"

namespace understudy::evolution {

inline constexpr std::string_view lineage_file = "generations.jsonl";

/// One step of a course: its children are made and assessed side by side, and each gets a row in the lineage.
class generation {
public:
  generation(simulation::context& ctx, const course& plan, const environment& world, std::size_t number,
             population before)
      : ctx_{ctx}, plan_{plan}, world_{world}, number_{number}, state_{std::move(before)} {}

  /// For generation 0.
  task<> found(std::string first_prompt);
  /// For a later one.
  task<> breed();

  const population& state() const { return state_; }

private:
  struct newborn : offspring {
    /// `kept` until selection has had its say.
    fate met = fate::kept;
    std::string problem;
    bool had_no_reply = false;
    json rejected = json::array();
  };

  birth birth_of(const candidate& child, const candidate& parent, std::size_t number, int redraw) const;
  task<std::vector<newborn>> bear_all(const std::vector<mating>& matings, std::size_t first_place) const;
  task<newborn> bear(mating parents, std::size_t place, std::size_t number) const;
  task<fate> draw_child(newborn& born, std::size_t number) const;
  bool is_member(const std::string& field, std::string candidate::* which) const;
  void record(newborn born);

  simulation::context& ctx_;
  const course& plan_;
  const environment& world_;
  std::size_t number_;
  population state_;
};

}  // namespace understudy::evolution
