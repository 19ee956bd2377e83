// Measures the recall and time of the graph's search against exact search, on generated profiles.
// Usage: vector_recall [VERSIONS [QUERIES [DIMENSION]]]

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <ctime>
#include <random>
#include <string>
#include <vector>

#include "metrics/cosine.hpp"
#include "metrics/statistics.hpp"
#include "metrics/vector_index.hpp"

namespace {

using namespace understudy::metrics;
using embedding = std::vector<float>;
using answers = std::vector<std::vector<vector_match>>;

constexpr std::size_t versions_per_user = 20;
constexpr std::size_t taste_count = 200;
constexpr std::size_t tastes_per_user = 3;
constexpr std::size_t neighbours = 3;
/// The shares of a version's variance.
constexpr double common_share = 0.2;
constexpr double taste_share = 0.35;
constexpr double personal_share = 0.4;
constexpr double wording_share = 0.05;
/// The correlation of the personal part from one version to the next.
constexpr double persistence = 0.95;

embedding mix(double a, const embedding& x, double b, embedding y) {
  std::ranges::transform(x, y, y.begin(),
                         [&](double p, double q) { return static_cast<float>(a * p + b * q); });
  return y;
}

class population {
public:
  explicit population(std::size_t dimension) : dimension_{dimension} {
    common_ = direction();
    auto weights = std::vector<double>{};
    for (std::size_t rank = 1; rank <= taste_count; ++rank) {
      tastes_.push_back(direction());
      weights.push_back(1 / static_cast<double>(rank));
    }
    popularity_ = {weights.begin(), weights.end()};
  }

  /// The versions of a new user's profile.
  std::vector<embedding> next_user() {
    auto taste = embedding(dimension_);
    for (std::size_t i = 0; i < tastes_per_user; ++i) {
      const auto weight = std::exponential_distribution{}(random_);
      taste = mix(weight, tastes_[popularity_(random_)], 1, taste);
    }
    const auto lasting = mix(std::sqrt(common_share), common_, std::sqrt(taste_share), normalised(taste));
    auto personal = direction();
    auto versions = std::vector<embedding>{};
    while (versions.size() < versions_per_user) {
      personal = mix(persistence, personal, std::sqrt(1 - persistence * persistence), direction());
      const auto varying = mix(std::sqrt(personal_share), personal, std::sqrt(wording_share), direction());
      versions.push_back(mix(1, lasting, 1, varying));
    }
    return versions;
  }

private:
  static embedding normalised(const embedding& x) {
    auto squares = 0.0;
    for (const double number : x) {
      squares += number * number;
    }
    return mix(1 / std::sqrt(squares), x, 0, x);
  }

  /// A random unit vector. The variance falls only slowly from axis to axis, so that all of them matter.
  embedding direction() {
    auto x = embedding(dimension_);
    for (std::size_t axis = 0; axis < dimension_; ++axis) {
      x[axis] = normal_(random_) / std::sqrt(static_cast<float>(axis + 10));
    }
    return normalised(x);
  }

  std::size_t dimension_;
  std::mt19937_64 random_{1};
  std::normal_distribution<float> normal_;
  std::discrete_distribution<std::size_t> popularity_;
  embedding common_;
  std::vector<embedding> tastes_;
};

double cpu_seconds(const auto& work) {
  const auto start = std::clock();
  work();
  return static_cast<double>(std::clock() - start) / CLOCKS_PER_SEC;
}

/// Returns the mean milliseconds for a query, and every query's matches.
std::pair<double, answers> time_queries(const std::vector<embedding>& queries, const auto& search) {
  auto results = answers(queries.size());
  const auto seconds = cpu_seconds([&] { std::ranges::transform(queries, results.begin(), search); });
  return {1000 * seconds / static_cast<double>(queries.size()), results};
}

/// A neighbour is recalled only if the right version of the right user is found.
mean_estimate recall(const answers& truth, const answers& results) {
  auto share = running_mean{};
  for (std::size_t i = 0; i < truth.size(); ++i) {
    const auto hits = std::ranges::count_if(
        truth[i], [&](const auto& match) { return std::ranges::count(results[i], match) > 0; });
    share.add(static_cast<double>(hits) / static_cast<double>(truth[i].size()));
  }
  return share.estimate();
}

void compare(const vector_index& index, const std::vector<embedding>& queries,
             const vector_index::filter& admits) {
  const auto [exact_ms, truth] = time_queries(
      queries, [&](const auto& query) { return index.nearest_exactly(query, neighbours, admits); });
  auto nearest = running_mean{};
  for (const auto& matches : truth) {
    nearest.add(matches.front().cosine);
  }
  fmt::print("  exact: {:.2f} ms, mean cosine of the nearest {:.2f}\n", exact_ms, nearest.estimate().mean);
  for (const std::size_t breadth : {128, 256, 512, 1024, 2048}) {
    const auto [ms, results] = time_queries(
        queries, [&](const auto& query) { return index.nearest(query, neighbours, admits, breadth); });
    const auto hits = recall(truth, results);
    fmt::print("  breadth {}: recall@3 {:.3f} +- {:.3f}, {:.2f} ms, {:.3f} of exact\n", breadth, hits.mean,
               hits.ci95 ? hits.ci95->second - hits.mean : 0, ms, ms / exact_ms);
  }
}

}  // namespace

int main(int argc, char** argv) try {
  const auto argument = [&](int position, std::size_t fallback) {
    return position < argc ? std::max<std::size_t>(1, std::stoul(argv[position])) : fallback;
  };
  const auto size = argument(1, 1'000'000);
  const auto dimension = argument(3, 384);
  auto users = population{dimension};

  auto index = vector_index{dimension, size, 0};
  auto building = 0.0;
  for (std::size_t user = 0; index.size() < size; ++user) {
    const auto versions = users.next_user();
    building +=
        cpu_seconds([&] { std::ranges::for_each(versions, [&](const auto& v) { index.add(v, user); }); });
  }
  fmt::print("{} versions, added in {:.0f} s\n", index.size(), building);

  auto queries = std::vector<embedding>{};
  auto successive = running_mean{};
  auto first_and_last = running_mean{};
  auto different_users = running_mean{};
  while (queries.size() < argument(2, 500)) {
    const auto versions = users.next_user();
    queries.push_back(versions[queries.size() % versions_per_user]);
    successive.add(cosine(versions[0], versions[1]));
    first_and_last.add(cosine(versions.front(), versions.back()));
    different_users.add(cosine(versions[0], users.next_user()[0]));
  }
  fmt::print("Mean cosines: successive versions {:.2f}, first and last {:.2f}, two users {:.2f}\n",
             successive.estimate().mean, first_and_last.estimate().mean, different_users.estimate().mean);

  fmt::print("All admitted\n");
  compare(index, queries, {});
  fmt::print("Only each user's first two versions admitted\n");
  compare(index, queries, [](std::size_t entry) { return entry % versions_per_user < 2; });
} catch (const std::exception& error) {
  fmt::print(stderr, "{}\n", error.what());
  return 1;
}
