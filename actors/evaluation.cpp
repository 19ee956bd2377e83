#include "actors/evaluation.hpp"

#include "core/hash.hpp"
#include "store/journal.hpp"

namespace understudy::actors {

void cache_results(store::journal& journal, store::transaction results) try {
  journal.commit(std::move(results.unsynced()));
} catch (const store::store_error&) {
  // Ignored: the unit's own commit will pause the run.
}

std::string evaluation::key(std::size_t index) const {
  return sha256{}
      .add_field(std::to_string(owner))
      .add_field(evaluator->digest)
      .add_field(texts[index])
      .add_field(references.empty() ? "" : references[index])
      .finish();
}

std::vector<json> evaluation::stored(const store::reader& journal) const {
  std::vector<json> results(texts.size());
  for (std::size_t i = 0; i < results.size() && !evaluator->digest.empty(); ++i) {
    results[i] = journal.evaluation(key(i));
  }
  return results;
}

evaluation evaluation::missing_from(const std::vector<json>& results) const {
  evaluation missing{owner, evaluator};
  for (std::size_t i = 0; i < results.size(); ++i) {
    if (results[i].is_null()) {
      missing.texts.push_back(texts[i]);
      if (!references.empty()) {
        missing.references.push_back(references[i]);
      }
    }
  }
  return missing;
}

store::transaction evaluation::fill_in(std::vector<json>& results, std::vector<json> fresh) const {
  store::transaction entry;
  for (std::size_t i = 0, next = 0; i < results.size(); ++i) {
    if (results[i].is_null()) {
      results[i] = std::move(fresh.at(next++));
      entry.put_evaluation(key(i), results[i]);
    }
  }
  return std::move(entry.unsynced());
}

std::vector<json> evaluation::perform(store::journal& journal) const {
  if (evaluator->digest.empty()) {
    return evaluator->evaluate(texts, references);
  }
  auto results = stored(journal.latest());
  if (const auto missing = missing_from(results); !missing.texts.empty()) {
    cache_results(journal, fill_in(results, evaluator->evaluate(missing.texts, missing.references)));
  }
  return results;
}

}  // namespace understudy::actors
