#include "metrics/vector_index.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <cstring>
#include <numeric>
#include <stdexcept>
#include <string_view>
#include <unordered_map>

// hnswlib's SIMD kernels sum in an order that depends on the CPU, and its prefetch reads out of bounds.
#define NO_MANUAL_VECTORIZATION
#include <hnswlib/hnswlib.h>

namespace understudy::metrics {
namespace {

constexpr std::size_t links_per_node = 16;
constexpr std::size_t building_breadth = 200;
constexpr std::size_t graph_seed = 1;
/// An entry joins its group's latest node if that has room and its first entry is at least this similar.
constexpr float joining_cosine_min = 0.85f;
constexpr std::size_t joined_entries_max = 8;
constexpr std::size_t candidates_per_match = 8;
/// A candidate from the graph takes about as long as this many entries of an exact search.
constexpr std::size_t candidate_cost = 64;

/// A dot product with sixteen running sums. It vectorises, yet sums in the same order on every CPU.
float dot_in_lanes(const float* left, const float* right, std::size_t size) {
#pragma STDC FP_CONTRACT OFF
  constexpr std::size_t width = 16;
  using lanes [[gnu::vector_size(width * sizeof(float))]] = float;
  auto sums = lanes{};
  std::size_t i = 0;
  for (; i + width <= size; i += width) {
    lanes x;
    lanes y;
    std::memcpy(&x, left + i, sizeof x);
    std::memcpy(&y, right + i, sizeof y);
    sums += x * y;
  }
  auto sum = 0.0f;
  for (std::size_t lane = 0; lane < width; ++lane) {
    sum += sums[lane];
  }
  for (; i < size; ++i) {
    sum += left[i] * right[i];
  }
  return sum;
}

std::vector<float> unit_vector(std::span<const float> vector, std::size_t dimension) {
  if (vector.size() != dimension) {
    throw std::invalid_argument{fmt::format("A vector has {} numbers, but the index is for vectors of {}.",
                                            vector.size(), dimension)};
  }
  const auto length = std::sqrt(
      std::accumulate(vector.begin(), vector.end(), 0.0, [](double sum, double x) { return sum + x * x; }));
  if (!std::isfinite(length)) {
    throw std::invalid_argument{"A vector has a number that is not finite."};
  }
  auto unit = std::vector<float>(dimension);
  if (length > 0) {
    std::ranges::transform(vector, unit.begin(), [&](double x) { return static_cast<float>(x / length); });
  }
  return unit;
}

bool ranks_before(const vector_match& a, const vector_match& b) {
  return a.cosine != b.cosine ? a.cosine > b.cosine : a.entry < b.entry;
}

/// Makes hnswlib store a pointer to each unit vector instead of a copy.
class pointer_space : public hnswlib::SpaceInterface<float> {
public:
  /// A pointer and four bytes of padding, which align the label that hnswlib stores after it.
  using point = std::array<std::byte, sizeof(const float*) + 4>;

  static point point_at(const float* address) {
    auto bytes = point{};
    std::memcpy(bytes.data(), static_cast<const void*>(&address), sizeof address);
    return bytes;
  }

  explicit pointer_space(std::size_t dimension) : dimension_{dimension} {}

  std::size_t get_data_size() override { return sizeof(point); }
  hnswlib::DISTFUNC<float> get_dist_func() override { return distance; }
  void* get_dist_func_param() override { return &dimension_; }

private:
  static const float* address_in(const void* bytes) {
    const float* address = nullptr;
    std::memcpy(static_cast<void*>(&address), bytes, sizeof address);
    return address;
  }

  static float distance(const void* left, const void* right, const void* dimension) {
    return 1 - dot_in_lanes(address_in(left), address_in(right), *static_cast<const std::size_t*>(dimension));
  }

  std::size_t dimension_;
};

}  // namespace

/// The HNSW graph. A node holds several similar entries and uses the first one's vector: duplicates would
/// link only to each other and trap a search, and near duplicates would crowd out other groups.
class vector_index::graph {
public:
  graph(std::size_t dimension, std::size_t capacity)
      : space_{dimension}, hnsw_{&space_, capacity, links_per_node, building_breadth, graph_seed} {
    hnsw_.setEf(1);
  }

  /// `unit` is not copied, so its storage must outlive the graph.
  void add(std::size_t entry, std::span<const float> unit, std::size_t group) {
    const auto bytes = std::string_view{reinterpret_cast<const char*>(unit.data()), unit.size_bytes()};
    auto node_entry = node_of_vector_.find(bytes);
    if (node_entry == node_of_vector_.end()) {
      node_entry = node_of_vector_.emplace(bytes, node_for(unit, group)).first;
    }
    nodes_[node_entry->second].entries.push_back(entry);
  }

  std::vector<std::span<const std::size_t>> near(const float* unit, std::size_t count) const {
    auto node_entries = std::vector<std::span<const std::size_t>>{};
    const auto point = pointer_space::point_at(unit);
    for (const auto& [distance, label] : hnsw_.searchKnnCloserFirst(point.data(), count)) {
      node_entries.emplace_back(nodes_[label].entries);
    }
    return node_entries;
  }

private:
  struct node {
    const float* unit = nullptr;
    std::vector<std::size_t> entries{};
  };

  std::size_t node_for(std::span<const float> unit, std::size_t group) {
    if (const auto latest = latest_node_of_group_.find(group); latest != latest_node_of_group_.end()) {
      const auto& [first, entries] = nodes_[latest->second];
      if (entries.size() < joined_entries_max &&
          dot_in_lanes(first, unit.data(), unit.size()) >= joining_cosine_min) {
        return latest->second;
      }
    }
    const auto label = nodes_.size();
    if (label == hnsw_.max_elements_) {
      hnsw_.resizeIndex(2 * label);
    }
    nodes_.push_back({unit.data()});
    hnsw_.addPoint(pointer_space::point_at(unit.data()).data(), label);
    latest_node_of_group_[group] = label;
    return label;
  }

  pointer_space space_;
  hnswlib::HierarchicalNSW<float> hnsw_;
  std::vector<node> nodes_;
  std::unordered_map<std::string_view, std::size_t> node_of_vector_;
  std::unordered_map<std::size_t, std::size_t> latest_node_of_group_;
};

vector_index::vector_index(std::size_t dimension, std::size_t expected_size, std::size_t exact_up_to)
    : dimension_{dimension} {
  entries_.reserve(expected_size);
  if (expected_size > exact_up_to) {
    graph_ = std::make_unique<graph>(dimension, expected_size / joined_entries_max + 1);
  }
}

vector_index::vector_index(vector_index&&) noexcept = default;
vector_index& vector_index::operator=(vector_index&&) noexcept = default;
vector_index::~vector_index() = default;

std::size_t vector_index::add(std::span<const float> vector, std::size_t group) {
  const auto entry = entries_.size();
  entries_.push_back({unit_vector(vector, dimension_), group});
  if (graph_) {
    graph_->add(entry, entries_.back().unit, group);
  }
  return entry;
}

std::size_t vector_index::size() const {
  return entries_.size();
}

std::vector<vector_match> vector_index::nearest(std::span<const float> query, std::size_t count,
                                                const filter& admits, std::size_t breadth) const {
  const auto unit = unit_vector(query, dimension_);
  const auto candidates_min = std::max(breadth, std::min(count, size()) * candidates_per_match);
  for (auto candidates = candidates_min; graph_ && count > 0 && candidates <= size() / candidate_cost;) {
    auto best = std::vector<vector_match>{};
    std::size_t admitted_nodes = 0;
    for (const auto node : graph_->near(unit.data(), candidates)) {
      auto admitted = false;
      for (const auto entry : node) {
        if (!admits || admits(entry)) {
          update_best(entry, unit, count, best);
          admitted = true;
        }
      }
      admitted_nodes += admitted ? 1 : 0;
    }
    // The graph cannot find entries that tie at a cosine of 0, as zero vectors do.
    if (best.size() == count && best.back().cosine > 0 && 2 * admitted_nodes >= candidates_min) {
      return best;
    }
    candidates *= std::max<std::size_t>(2, candidates_min / (admitted_nodes + 1));
  }
  return nearest_exactly(query, count, admits);
}

std::vector<vector_match> vector_index::nearest_exactly(std::span<const float> query, std::size_t count,
                                                        const filter& admits) const {
  const auto unit = unit_vector(query, dimension_);
  auto best = std::vector<vector_match>{};
  for (std::size_t entry = 0; count > 0 && entry < size(); ++entry) {
    if (!admits || admits(entry)) {
      update_best(entry, unit, count, best);
    }
  }
  return best;
}

void vector_index::update_best(std::size_t entry, std::span<const float> unit_query, std::size_t count,
                               std::vector<vector_match>& best) const {
  const auto& [unit, group] = entries_[entry];
  const auto product = dot_in_lanes(unit_query.data(), unit.data(), dimension_);
  const auto match = vector_match{entry, group, std::clamp(product, -1.0f, 1.0f)};
  if (best.size() == count && !ranks_before(match, best.back())) {
    return;
  }
  if (const auto same_group = std::ranges::find(best, group, &vector_match::group);
      same_group != best.end()) {
    if (!ranks_before(match, *same_group)) {
      return;
    }
    best.erase(same_group);
  } else if (best.size() == count) {
    best.pop_back();
  }
  best.insert(std::ranges::upper_bound(best, match, ranks_before), match);
}

}  // namespace understudy::metrics
