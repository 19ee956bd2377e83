#include "models/pickle.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cstring>

namespace understudy::models {
namespace {

using pickled_kind = pickled::kind;

constexpr std::array<std::string_view, 7> pickled_names{"collections.OrderedDict",
                                                        "torch._utils._rebuild_tensor_v2",
                                                        "torch._utils._rebuild_parameter",
                                                        "torch.FloatStorage",
                                                        "torch.HalfStorage",
                                                        "torch.BFloat16Storage",
                                                        "torch.LongStorage"};

void require_pickle(bool well_formed) {
  if (!well_formed) {
    throw pickle_error{"its list of tensors is malformed or cut short"};
  }
}

}  // namespace

const pickled& pickled::as(kind expected_kind) const {
  require_pickle(is == expected_kind);
  return *this;
}

const pickled& pickled::item(std::size_t index, kind expected_kind) const {
  require_pickle(index < items.size());
  return items[index]->as(expected_kind);
}

const pickled& pickle_reader::next() {
  stack_.clear();
  marks_.clear();
  memo_.clear();
  for (auto instruction = take(1)[0]; instruction != '.'; instruction = take(1)[0]) {
    read_opcode(instruction);
  }
  return top();
}

// The comments give each instruction's name in Python's pickletools.
void pickle_reader::read_opcode(unsigned char instruction) {
  switch (instruction) {
    case 0x80:  // PROTO
      take(1);
      break;
    case 'N':   // NONE
    case 0x88:  // NEWTRUE
    case 0x89:  // NEWFALSE
      push({});
      break;
    case 'K':  // BININT1
    case 'M':  // BININT2
      push({pickled_kind::number, take_number(instruction == 'K' ? 1 : 2)});
      break;
    case 'J':  // BININT
      push({pickled_kind::number, static_cast<std::int32_t>(take_number(4))});
      break;
    case 0x8a:  // LONG1
      push_long();
      break;
    case 'U':  // SHORT_BINSTRING
    case 'X':  // BINUNICODE
      push({.is = pickled_kind::text, .text = std::string{take(take_number(instruction == 'U' ? 1 : 4))}});
      break;
    case 'c':  // GLOBAL
      push_name();
      break;
    case '(':  // MARK
      marks_.push_back(stack_.size());
      break;
    case ')':  // EMPTY_TUPLE
    case ']':  // EMPTY_LIST
      push({pickled_kind::sequence});
      break;
    case 0x85:  // TUPLE1
    case 0x86:  // TUPLE2
    case 0x87:  // TUPLE3
      push({.is = pickled_kind::sequence, .items = pop(instruction - 0x84)});
      break;
    case 't':  // TUPLE
      push({.is = pickled_kind::sequence, .items = pop_to_mark()});
      break;
    case 'a':  // APPEND
    case 'e':  // APPENDS
      add_to_top(pickled_kind::sequence, instruction == 'a' ? pop(1) : pop_to_mark());
      break;
    case '}':  // EMPTY_DICT
      push({pickled_kind::dictionary});
      break;
    case 's':  // SETITEM
    case 'u':  // SETITEMS
      add_to_top(pickled_kind::dictionary, instruction == 's' ? pop(2) : pop_to_mark());
      break;
    case 'q':    // BINPUT
    case 'r': {  // LONG_BINPUT
      const auto slot = take_number(instruction == 'q' ? 1 : 4);
      require_pickle(slot <= values_.size());
      memo_.resize(std::max<std::size_t>(memo_.size(), slot + 1));
      memo_[slot] = &top();
      break;
    }
    case 'h':    // BINGET
    case 'j': {  // LONG_BINGET
      const auto slot = take_number(instruction == 'h' ? 1 : 4);
      require_pickle(slot < memo_.size() && memo_[slot] != nullptr);
      stack_.push_back(memo_[slot]);
      break;
    }
    case 'Q':  // BINPERSID
      push({.is = pickled_kind::reference, .items = pop(1)});
      break;
    case 'R':  // REDUCE
      push_call();
      break;
    case 'b':  // BUILD. It only attaches version metadata to the dictionary.
      pop(1);
      break;
    default:
      throw pickle_error{
          fmt::format("it has an instruction, {:#04x}, that plain tensors do not need", instruction)};
  }
}

std::string_view pickle_reader::take(std::size_t bytes) {
  require_pickle(bytes <= rest_.size());
  const auto taken = rest_.substr(0, bytes);
  rest_.remove_prefix(bytes);
  return taken;
}

std::uint32_t pickle_reader::take_number(std::size_t bytes) {
  std::uint32_t number = 0;
  std::memcpy(&number, take(bytes).data(), bytes);
  return number;
}

std::string pickle_reader::take_line() {
  std::string line{take(rest_.find('\n'))};
  take(1);
  return line;
}

void pickle_reader::push(pickled value) {
  stack_.push_back(&values_.emplace_back(std::move(value)));
}

void pickle_reader::push_name() {
  auto name = take_line() + '.';
  name += take_line();
  if (std::ranges::count(pickled_names, name) == 0) {
    throw pickle_error{fmt::format("it asks for {}, which is not a plain tensor of f32, f16 or bf16", name)};
  }
  push({.is = pickled_kind::name, .text = std::move(name)});
}

/// A negative or oversized integer is never needed, so it becomes `kind::other`.
void pickle_reader::push_long() {
  const auto bytes = take(take_number(1));
  pickled value;
  if (!bytes.empty() && bytes.size() <= sizeof value.number && (bytes.back() & 0x80) == 0) {
    value.is = pickled_kind::number;
    std::memcpy(&value.number, bytes.data(), bytes.size());
  }
  push(std::move(value));
}

void pickle_reader::push_call() {
  pickled call{.is = pickled_kind::call, .items = pop(2)};
  const auto is_dictionary = call.item(0, pickled_kind::name).text == "collections.OrderedDict";
  push(is_dictionary ? pickled{pickled_kind::dictionary} : std::move(call));
}

void pickle_reader::add_to_top(pickled::kind container, const std::vector<const pickled*>& items) {
  require_pickle(top().is == container);
  top().items.insert(top().items.end(), items.begin(), items.end());
}

pickled& pickle_reader::top() {
  require_pickle(!stack_.empty());
  return *stack_.back();
}

std::vector<const pickled*> pickle_reader::pop(std::size_t count) {
  require_pickle(count <= stack_.size());
  std::vector<const pickled*> popped{stack_.end() - static_cast<std::ptrdiff_t>(count), stack_.end()};
  stack_.resize(stack_.size() - count);
  return popped;
}

std::vector<const pickled*> pickle_reader::pop_to_mark() {
  require_pickle(!marks_.empty() && marks_.back() <= stack_.size());
  const auto count = stack_.size() - marks_.back();
  marks_.pop_back();
  return pop(count);
}

}  // namespace understudy::models
