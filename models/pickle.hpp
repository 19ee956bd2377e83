#pragma once

#include <cstdint>
#include <deque>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

namespace understudy::models {

/// Its message is a clause, to be quoted in a longer one.
struct pickle_error : std::runtime_error {
  using std::runtime_error::runtime_error;
};

/// A value read from a pickle. Its `items` point into the `pickle_reader`.
struct pickled {
  enum class kind { other, number, text, name, sequence, dictionary, call, reference };

  kind is = kind::other;
  std::int64_t number = 0;
  /// A text, or a name as `module.attribute`.
  std::string text{};
  /// A dictionary's keys and values in turn, a call's name and arguments, or a reference's id.
  std::vector<const pickled*> items{};

  const pickled& as(kind expected_kind) const;
  const pickled& item(std::size_t index, kind expected_kind) const;
};

/// Reads Python's pickles as data: a call is recorded, never executed. It knows only the opcodes and names
/// that PyTorch writes for a dictionary of tensors, and throws `pickle_error` at any other.
class pickle_reader {
public:
  explicit pickle_reader(std::string_view bytes) : rest_{bytes} {}

  /// Parses the next pickle. The result lives as long as this reader.
  const pickled& next();
  std::size_t bytes_left() const { return rest_.size(); }

private:
  void read_opcode(unsigned char instruction);
  std::string_view take(std::size_t bytes);
  std::uint32_t take_number(std::size_t bytes);
  std::string take_line();
  void push(pickled value);
  void push_name();
  void push_long();
  void push_call();
  void add_to_top(pickled::kind container, const std::vector<const pickled*>& items);
  pickled& top();
  std::vector<const pickled*> pop(std::size_t count);
  std::vector<const pickled*> pop_to_mark();

  std::string_view rest_;
  std::deque<pickled> values_;
  std::vector<pickled*> stack_;
  std::vector<std::size_t> marks_;
  std::vector<pickled*> memo_;
};

}  // namespace understudy::models
