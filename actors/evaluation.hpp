#pragma once

#include <sys/types.h>

#include <functional>
#include <span>

#include "core/json.hpp"
#include "store/reader.hpp"

namespace understudy::store {
class journal;
class transaction;
}  // namespace understudy::store

namespace understudy::actors {

using texts_view = std::span<const std::string>;

/// A metric or a model that works in this process. Safe to share among threads.
struct local_evaluator {
  /// A hash of all that its results depend on. It is empty if they are too cheap to be worth storing.
  std::string digest;
  /// A result for each text. There are as many references, or none if it takes none.
  std::function<std::vector<json>(texts_view texts, texts_view references)> evaluate;
  /// The model's name, for messages.
  std::string description;
  /// What a worker needs to load the same model.
  json recipe;
};

using shared_evaluator = std::shared_ptr<const local_evaluator>;

/// Commits results that can be recomputed, without a sync and ignoring a failure. It blocks.
void cache_results(store::journal& journal, store::transaction results);

/// Some texts for one evaluator to score or embed. Results are cached in the journal, for each owner.
struct evaluation {
  /// Models get this many texts at a time, so that an evaluator is never busy for long and a crash loses
  /// little.
  static constexpr std::size_t texts_max = 32;

  uid_t owner = 0;
  shared_evaluator evaluator;
  std::vector<std::string> texts;
  std::vector<std::string> references;

  /// The result for each text, or null where the journal has none.
  std::vector<json> stored(const store::reader& journal) const;
  /// The same job, with only the texts whose result is null.
  evaluation missing_from(const std::vector<json>& results) const;
  /// Replaces the nulls with the `fresh` results, in order, and returns the changes that store them.
  store::transaction fill_in(std::vector<json>& results, std::vector<json> fresh) const;
  /// Computes and stores what is not yet stored. It blocks.
  std::vector<json> perform(store::journal& journal) const;

private:
  std::string key(std::size_t index) const;
};

}  // namespace understudy::actors
