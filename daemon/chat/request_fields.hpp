#pragma once

#include "daemon/chat/speaker.hpp"

namespace understudy::daemon {

/// The request without its fields that are null or empty, which clients send for what is not set. Throws
/// `input_error` unless it is an object.
json without_empty_fields(const json& request);

/// The turn that a chat completions request asks for. It has a label only if the request has a seed. Throws
/// `setting_error` for a field that is wrong, or that asks for what a service cannot do.
speaker::turn turn_requested(const settings_reader& request);

}  // namespace understudy::daemon
