#include <fmt/format.h>
#include <readstat.h>

#include <array>

#include "tests/datasets/people.hpp"

namespace understudy::datasets {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::Pair;

const std::string long_answer = std::string(254, 'a') + "é and " + std::string(300, 'b');

/// Four cases, in which 9 and 97 to 99 are missing codes.
std::string written_sav(readstat_compress_t compression) {
  auto* writer = readstat_writer_init();
  readstat_set_data_writer(writer, [](const void* bytes, std::size_t size, void* target) {
    static_cast<std::string*>(target)->append(static_cast<const char*>(bytes), size);
    return static_cast<ssize_t>(size);
  });
  readstat_writer_set_compression(writer, compression);
  auto* labels = readstat_add_label_set(writer, READSTAT_TYPE_DOUBLE, "intent");
  readstat_label_double_value(labels, 1, "Sûrement");
  readstat_label_double_value(labels, 9, "Refused");
  auto* intent = readstat_add_variable(writer, "q11", READSTAT_TYPE_DOUBLE, 8);
  readstat_variable_set_label(intent, "Would you buy it?");
  readstat_variable_set_label_set(intent, labels);
  readstat_variable_add_missing_double_range(intent, 97, 99);
  readstat_variable_add_missing_double_value(intent, 9);
  auto* joined = readstat_add_variable(writer, "r_joined_the_panel", READSTAT_TYPE_DOUBLE, 8);
  readstat_variable_set_format(joined, "DATE11");
  auto* reason = readstat_add_variable(writer, "why", READSTAT_TYPE_STRING, 600);
  std::string bytes;
  readstat_begin_writing_sav(writer, &bytes, 4);
  for (const double code : std::array{1.0, 2.0, 9.0, 98.0}) {
    readstat_begin_row(writer);
    readstat_insert_double_value(writer, intent, code);
    if (code == 1) {
      readstat_insert_double_value(writer, joined, 13'926'038'400);
    } else {
      readstat_insert_missing_value(writer, joined);
    }
    readstat_insert_string_value(writer, reason, code == 2 ? long_answer.c_str() : "no");
    readstat_end_row(writer);
  }
  EXPECT_EQ(readstat_end_writing(writer), READSTAT_OK);
  readstat_writer_free(writer);
  return bytes;
}

TEST(spss, codes_read_as_their_labels_and_missing_codes_as_empty) {
  for (const auto compression : {READSTAT_COMPRESS_NONE, READSTAT_COMPRESS_ROWS, READSTAT_COMPRESS_BINARY}) {
    const auto bytes = written_sav(compression);
    EXPECT_THAT(people_of(bytes),
                ElementsAre(R"(1{"q11":"Sûrement","r_joined_the_panel":"2024-01-31","why":"no"})",
                            fmt::format(R"(2{{"q11":"2","why":"{}"}})", long_answer), R"(3{"why":"no"})",
                            R"(4{"why":"no"})"));
    EXPECT_THAT(first_cells(bytes, &row::labels), ElementsAre(Pair("q11", "Would you buy it?")));
  }
}

TEST(spss, a_file_that_is_cut_short_is_refused) {
  for (const auto compression : {READSTAT_COMPRESS_NONE, READSTAT_COMPRESS_ROWS, READSTAT_COMPRESS_BINARY}) {
    const auto bytes = written_sav(compression);
    for (std::size_t size = 4; size + 100 < bytes.size(); size += 197) {
      EXPECT_THAT(people_refusal(bytes.substr(0, size)), HasSubstr("cannot be read as an SPSS file")) << size;
    }
  }
}

TEST(spss, what_a_reader_of_rows_throws_reaches_its_caller) {
  const auto read = [](const data_file& file) {
    read_table(file, person_layout(), {}, [](const row& input) { refuse(input.file, input.line, "no."); });
  };
  EXPECT_EQ(refusal_of([&] { with_file(written_sav(READSTAT_COMPRESS_ROWS), read); }), "mine, line 1: no.");
}

}  // namespace
}  // namespace understudy::datasets
