#pragma once

#include "gateway/dialects/dialect.hpp"

// Checks on a reply that need its request.
namespace understudy::gateway {

/// The outcome as it may be stored and charged:
/// - usage that cannot be true is unknown;
/// - an answer to a prompt that the server has cut short is a rejection;
/// - a text ends before the first of the request's `stop` texts;
/// - a rejection that the provider bills for is marked so.
decoded checked_against(const route& route, const request& request, decoded outcome);

/// Whether the answer's usage shows that the model read only a part of the prompt.
bool was_prompt_cut(const route& route, const request& request, const answer& answer);

/// Whether the model that a reply names is the requested one, or a dated snapshot of it.
bool is_same_model(std::string_view requested, std::string_view named);

}  // namespace understudy::gateway
