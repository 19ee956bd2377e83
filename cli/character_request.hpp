#pragma once

#include "cli/commands.hpp"

namespace understudy::cli {

/// The fields that chat and serve requests share: the run or the character file's contents, the model, the
/// budget and the keys. An error in a file is reported with the file's name.
json character_request(session& cli, const arguments& args);

/// The name of the character that the arguments refer to. A card needs no model for this.
std::string character_name(session& cli, const arguments& args);

}  // namespace understudy::cli
