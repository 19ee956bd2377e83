#pragma once

#include "gateway/unit_call.hpp"
#include "store/reader.hpp"

namespace understudy::gateway {

/// The key that the call's answer is stored under when it is sent by this route. That is the call's own key,
/// unless the route changes what is sent.
std::string answer_key(const store::reader& journal, const route& route, const call& call);

/// A message for the user if the stored answer came from another address than the route's, where the same
/// name may mean another model.
std::optional<std::string> address_mismatch(const store::answer_record& stored, const route& route);

}  // namespace understudy::gateway
