#pragma once

#include <string_view>

#include "datasets/table.hpp"

// Each target gives any bytes to some parsers. It may throw `input_error`, and nothing else.
namespace understudy::fuzz {

/// A file that holds `bytes` until the next call.
datasets::data_file file_of(std::string_view bytes);

// Users' files.
void table(std::string_view bytes);
void workbook(std::string_view bytes);
void study_files(std::string_view bytes);
void cells(std::string_view bytes);
void html(std::string_view bytes);
void card(std::string_view bytes);
void qualtrics(std::string_view bytes);
void json_text(std::string_view bytes);
void toml_text(std::string_view bytes);
void template_text(std::string_view bytes);

// What providers and models send.
void http_message(std::string_view bytes);
void provider_reply(std::string_view bytes);
void model_reply(std::string_view bytes);

// Models' files.
void pickle(std::string_view bytes);
void weights(std::string_view bytes);

}  // namespace understudy::fuzz
