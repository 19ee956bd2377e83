#include "studies/panel/qsf/audience.hpp"

#include <algorithm>
#include <cmath>
#include <iterator>

#include "studies/panel/qsf/document.hpp"

namespace understudy::panel::qsf {
namespace {

constexpr std::size_t alternatives_max = 32;

bool share_subject(const variable_test& first, const variable_test& second) {
  return first.subject->id == second.subject->id;
}

bool has_one_value(const variable_test& test) {
  return test.subject->type == variable::kind::arm || test.subject->type == variable::kind::single;
}

bool entails(const variable_test& narrow, const variable_test& wide) {
  return share_subject(narrow, wide) && narrow.is_negated == wide.is_negated && narrow.min >= wide.min &&
         narrow.max <= wide.max &&
         (narrow.is_negated ? std::ranges::includes(narrow.values, wide.values)
                            : std::ranges::includes(wide.values, narrow.values));
}

bool entails(const alternative& narrow, const variable_test& wide) {
  return std::ranges::any_of(narrow, [&](const variable_test& each) { return entails(each, wide); });
}

bool entails(const alternative& narrow, const alternative& wide) {
  return std::ranges::all_of(wide, [&](const variable_test& each) { return entails(narrow, each); });
}

bool is_possible(const variable_test& test) {
  return test.subject->type == variable::kind::number
             ? std::max(test.min, test.subject->min) <= std::min(test.max, test.subject->max)
             : !test.values.empty();
}

/// Adds the test. Returns false if nobody can then pass.
bool narrow_by(alternative& tests, const variable_test& added) {
  if (entails(tests, added)) {
    return true;
  }
  for (auto& each : tests) {
    if (!share_subject(each, added)) {
      continue;
    }
    if (each.subject->type != variable::kind::multi) {
      std::erase_if(each.values, [&](std::size_t value) { return !added.values.contains(value); });
      each.min = std::max(each.min, added.min);
      each.max = std::min(each.max, added.max);
      return is_possible(each);
    }
    if (each.is_negated && added.is_negated) {
      each.values.insert(added.values.begin(), added.values.end());
      return true;
    }
    if ((each.is_negated && std::ranges::includes(each.values, added.values)) ||
        (added.is_negated && std::ranges::includes(added.values, each.values))) {
      return false;
    }
  }
  std::erase_if(tests, [&](const variable_test& each) { return entails(added, each); });
  tests.push_back(added);
  return is_possible(added);
}

/// Widens `tests` to cover `other` too, if the two differ only in the values of one test.
bool absorb(alternative& tests, const alternative& other) {
  const auto is_shared = [&](const variable_test& each) { return entails(other, each); };
  const auto own = std::ranges::find_if_not(tests, is_shared);
  if (own == tests.end() || !std::all_of(std::next(own), tests.end(), is_shared) || own->is_negated ||
      own->subject->type == variable::kind::number) {
    return own == tests.end();
  }
  const auto counterpart = std::ranges::find_if(
      other, [&](const variable_test& each) { return share_subject(each, *own) && !each.is_negated; });
  if (counterpart == other.end() || !std::ranges::all_of(other, [&](const variable_test& each) {
        return &each == &*counterpart || entails(tests, each);
      })) {
    return false;
  }
  own->values.insert(counterpart->values.begin(), counterpart->values.end());
  if (own->subject->type == variable::kind::arm && own->values.size() == own->subject->values.size()) {
    tests.erase(own);
  }
  return true;
}

void add_alternative(audience& people, alternative added) {
  for (auto each = people.begin(); each != people.end();) {
    if (entails(added, *each)) {
      return;
    }
    if (absorb(added, *each)) {
      people.erase(each);
      each = people.begin();
    } else {
      ++each;
    }
  }
  if (people.size() == alternatives_max) {
    throw unsupported{"its logic has too many alternatives"};
  }
  people.push_back(std::move(added));
}

audience failing(const variable_test& test) {
  auto people = test.subject->not_asked;
  const auto add = [&](const variable_test& opposite) {
    if (is_possible(opposite)) {
      people = either(std::move(people), passing(opposite));
    }
  };
  if (has_one_value(test)) {
    variable_test others{test.subject};
    for (std::size_t value = 0; value < test.subject->values.size(); ++value) {
      if (!test.values.contains(value)) {
        others.values.insert(value);
      }
    }
    add(others);
  } else if (test.subject->type == variable::kind::multi) {
    add({test.subject, test.values, !test.is_negated});
  }
  if (std::isfinite(test.min)) {
    add({.subject = test.subject, .max = test.min - smallest_step});
  }
  if (std::isfinite(test.max)) {
    add({.subject = test.subject, .min = test.max + smallest_step});
  }
  return people;
}

/// Whether another of the tests is of a question that only those who pass this one were asked.
bool is_redundant(const variable_test& test, const alternative& tests) {
  return std::ranges::any_of(tests, [&](const variable_test& other) {
    return !share_subject(test, other) &&
           std::ranges::all_of(other.subject->asked,
                               [&](const alternative& each) { return entails(each, test); });
  });
}

}  // namespace

audience everybody() {
  return audience(1);
}

audience passing(const variable_test& test) {
  return both(test.subject->asked, audience(1, alternative(1, test)));
}

audience both(const audience& first, const audience& second) {
  audience people;
  for (const auto& one : first) {
    for (const auto& other : second) {
      auto tests = one;
      if (std::ranges::all_of(other, [&](const variable_test& each) { return narrow_by(tests, each); })) {
        add_alternative(people, std::move(tests));
      }
    }
  }
  return people;
}

audience either(audience first, const audience& second) {
  for (const auto& tests : second) {
    add_alternative(first, tests);
  }
  return first;
}

audience all_but(const audience& excluded) {
  auto people = everybody();
  for (const auto& tests : excluded) {
    audience failing_any;
    for (const auto& test : tests) {
      failing_any = either(std::move(failing_any), failing(test));
    }
    people = both(people, failing_any);
  }
  return people;
}

bool is_within(const audience& inner, const audience& outer) {
  const auto is_covered = [&](const alternative& tests) {
    return std::ranges::any_of(outer, [&](const alternative& each) { return entails(tests, each); });
  };
  return std::ranges::all_of(inner, is_covered) || both(inner, all_but(outer)).empty();
}

json json_number(double number) {
  return number == std::round(number) ? json(std::llround(number)) : json(std::round(number * 1e7) / 1e7);
}

json setting_of(const variable_test& test) {
  json setting;
  for (const auto value : test.values) {
    (test.is_negated ? setting["not"] : setting).push_back(test.subject->values.at(value));
  }
  if (std::isfinite(test.min)) {
    setting["min"] = json_number(test.min);
  }
  if (std::isfinite(test.max)) {
    setting["max"] = json_number(test.max);
  }
  return setting;
}

json when_of(const audience& asked, bool& is_exact) {
  auto tables = json::array();
  for (const auto& tests : asked) {
    json table;
    for (const auto& test : tests) {
      if (table.contains(test.subject->id)) {
        is_exact = false;
      } else if (!is_redundant(test, tests)) {
        table[test.subject->id] = setting_of(test);
      }
    }
    if (table.is_null()) {
      return table;
    }
    tables.push_back(std::move(table));
  }
  return tables.size() == 1 ? tables.front() : tables;
}

}  // namespace understudy::panel::qsf
