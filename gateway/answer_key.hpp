#pragma once

#include "gateway/unit_call.hpp"
#include "store/reader.hpp"

namespace understudy::gateway {

/// The key that the call's answer is, or will be, stored under when it goes by this route. It is the call's
/// own unless the route changes what is sent.
std::string answer_key(const store::reader& journal, const gateway::route& by, const call& order);

/// What to tell the user, if the answer came from a server that may have had other models than the route's.
std::optional<std::string> doubt_about(const store::answer_record& stored, const gateway::route& by);

}  // namespace understudy::gateway
