#pragma once

#include <nlohmann/json_fwd.hpp>

namespace understudy {

template <class Key, class Value, class Less, class Allocator>
struct member_list;

/// Keeps members in the order written, so that output reads well. Finding a member is a linear search.
using json = nlohmann::basic_json<member_list>;

}  // namespace understudy
