#pragma once

#include "gateway/dialects/dialect.hpp"

// What only the request can show about a reply.
namespace understudy::gateway {

/// The outcome as it may be stored and charged:
/// - usage that cannot be true is unknown;
/// - an answer to a prompt that the server has cut short is a rejection;
/// - a text ends before the first of the request's `stop` texts;
/// - a rejection that the provider bills for is marked so.
decoded checked_against(const route& to, const request& asked, decoded outcome);

/// Whether the answer's usage shows that the model read only a part of the prompt.
bool was_prompt_cut(const route& to, const request& asked, const answer& given);

/// Whether the model that a reply names is the one that was asked for, or a dated snapshot of it.
bool is_same_model(std::string_view asked_for, std::string_view named);

}  // namespace understudy::gateway
