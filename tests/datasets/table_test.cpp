#include <fmt/format.h>
#include <rapidcheck.h>

#include "core/json.hpp"
#include "core/text.hpp"
#include "tests/datasets/tables.hpp"

namespace understudy::datasets {
namespace {

using ::testing::AllOf;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::StartsWith;

TEST(table, reads_every_format_alike) {
  for (
      const std::string_view file : {
          "id,text\n007,\"a, \"\"b\"\"\"\n2,\"c\nd\"\n",
          "id\ttext\r\n007\ta, \"b\"\r\n2\t\"c\r\nd\"",
          "id,text\r007,\"a, \"\"b\"\"\"\r2,\"c\rd\"\r",
          "\uFEFFsep=;\nText;User ID\na, \"b\";007\n;\n\n\"c\nd\";2\n",
          "Text, as exported\n\n ID , TEXT ,,\n007, \"a, \"\"b\"\"\" ,,\n2,\"c\nd\"\n",
          "id|text|note\n007|a, \"b\"\nid|text|note\n2|\"c\nd\"|x\n",
          ("```json\n"
           R"([{"id": "007", "text": "a, \"b\""}, {"id": 2, "text": "c\nd"}])"
           "\n```"),
          "```csv\nid,text\n007,\"a, \"\"b\"\"\"\n2,\"c\nd\"\n```\n",
          "id,text\n007,\"a, \"\"b\"\"\"\n\uFEFFid,text\n2,\"c\nd\"\n",
          "id,text\n007\u00A0,\"a, \"\"b\"\"\"\n\u3000 2\u200B,\"c\nd\"\n",
          (R"({"id": "007", "text": "a, \"b\""})"
           "\r\n\r\n"
           R"({"text": ["c", "", "d"], "images": [{"text": "no"}], "id": 2, "more": {"id": NaN}})"),
          R"([{"id": "007", "text": "a, \"b\""}, {"id": 2, "text": "c\nd"},])",
          R"({"user_id": "the exporter", "rows": [{"id": "007", "text": "a, \"b\""}, {"id": 2, "text": "c\nd"}]})",
          R"([{"id": "007", "rows": [{"text": "a, \"b\""}]}, {"id": 2, "rows": [{"text": "c\nd"}]}])",
          "{'id': u'007', 'text': 'a, \"b\"', 'x': [None, True]}\n{'id': 2, 'text': \"c\\nd\"}\n",
      }) {
    EXPECT_THAT(rows_of(file), ElementsAre("007|a, \"b\"", "2|c\nd")) << file;
  }
}

TEST(table, finds_the_header_among_lines_that_resemble_it) {
  const auto ids_in = [](std::string_view bytes) {
    const table_layout layout{.fields = {{"id", {"id", "user", "person"}, true}}};
    std::string ids;
    with_file(bytes, [&](const data_file& file) {
      read_table(file, layout, {}, [&](const row& input) { ids += fmt::format("[{}]", input.cells[0]); });
    });
    return ids;
  };
  for (const std::string_view file :
       {"id,kind,role\na,person,user\nb,firm,owner\n", "User,Ann\nid,age,job\na,1,x\nb,2,y\n",
        "Person,,Work\nid,age,job\na,1,x\nb,2,y\n", ",id,role\n0,a,user\n1,b,user\n",
        "Our list\n\nid\na\nb\n"}) {
    EXPECT_EQ(ids_in(file), "[a][b]") << file;
  }
  EXPECT_EQ(ids_in("id\na; b\n\"c, d\"\n"), "[a; b][c, d]");
}

TEST(table, refuses_a_row_of_totals_but_not_data_with_such_a_word) {
  for (const std::string row :
       {"Total,,487", ",Grand total:,\"$1,200.50\"", "合計,2,3", "Average,,#DIV/0!"}) {
    EXPECT_THAT(table_refusal("id,text,n\n1,a,2\n" + row), HasSubstr("line 3: the row looks like a total"))
        << row;
  }
  EXPECT_THAT(rows_of("id,text,n\nTotal,A toothpaste,3\nAverage,3,3\n7,Total,\n"),
              ElementsAre("Total|A toothpaste", "Average|3", "7|Total"));
}

TEST(table, joins_accents_to_their_letters_and_keeps_the_kanji_of_names) {
  EXPECT_THAT(rows_of("id,text\ncafe\u0301,か\u3099\uFA19①\n"), ElementsAre("caf\u00E9|\u304C\uFA19①"));
}

TEST(table, reads_python_escapes) {
  EXPECT_THAT(rows_of(R"({'id': 1, 'text': 'it\'s None \xe9 \xc3\xa9 \u00e9 \U0001f600 \\x41'})"),
              ElementsAre("1|it's None é é é 😀 \\x41"));
}

TEST(table, keeps_every_digit_of_a_number_and_only_valid_text) {
  EXPECT_THAT(rows_of(R"({"id": 123456789012345678901234, "text": null})"),
              ElementsAre("123456789012345678901234|"));
  const auto row = rows_of(R"({"id": 1, "text": "\udc00"})").at(0);
  EXPECT_EQ(valid_utf8(row), row);
}

TEST(table, a_configured_column_overrides_the_usual_names) {
  EXPECT_THAT(rows_of("id,text,本文\n1,no,yes\n", {{"text", "本文"}}), ElementsAre("1|yes"));
  EXPECT_THAT(rows_of(R"({"id": 1, "by": {"Name": "ann"}, "text": "a"})", {{"id", "by.name"}}),
              ElementsAre("ann|a"));
}

TEST(table, a_missing_column_lists_those_found_and_the_setting) {
  const auto advice = AllOf(StartsWith("mine has no column for text"), HasSubstr("id, Body"),
                            HasSubstr("[data.columns]\n  text = "));
  EXPECT_THAT(table_refusal("id;Body\n1;a, b, c\n"), advice);
  EXPECT_THAT(table_refusal(R"({"id": 1, "Body": "a"})"), advice);
  EXPECT_THAT(table_refusal("id,text\n1,a\n", {{"text", "Bdy"}}), HasSubstr("no column \"Bdy\""));
}

TEST(table, a_fault_is_refused_at_its_line) {
  const std::string good = "{\"id\": 1, \"text\": \"a\"}\n";
  for (const auto& [file, message] : std::vector<std::pair<std::string, std::string>>{
           {"id,text\n1,\"a\nb\"\n2,c,d\n", "line 4: the row has 3 fields, but the header has 2"},
           {"id,text\n1,a\nb\n", "line 3: the row has 1 field"},
           {"id,text\n1,a\n2,\"b\n3,c\n", "line 3: a quote opens"},
           {"id,text\n1,\"a\n2,\"b\"\n", "line 2: a quote opens"},
           {"id,text,Text\n1,a,b\n", "line 1: two columns are called \"text\""},
           {fmt::format("{0}{{\"id\": 2,\n{0}", good), "line 2: this is not valid JSON"},
           {fmt::format(R"({0}{0}{{"id": 2, "te)", good), "line 3: the file ends"},
           {good + "17\n", "line 2: this is not a JSON object"},
           {"# exported\n" + good, "line 1: this is not valid JSON"},
           {fmt::format("[\n{0},\n{0}{0}]", good), "line 5: this is not valid JSON"},
           {"id,text,n\n1,a\n2,b\n,\n3,c\n\"{\"\"ImportId\"\":\"\"a\"\"}\",b\n",
            "line 6: the row is a heading from Qualtrics"},
           {"[[1, \"a\"]]", "line 1: this is not a JSON object"},
           {"{'id': 1, 'text': 'a'}\n{'id': 2, 'text': 'b}\n{'id': 3}\n", "line 2: this is not valid JSON"},
       }) {
    EXPECT_THAT(table_refusal(file), StartsWith("mine, " + message)) << file;
  }
}

TEST(table, refuses_what_is_not_a_table) {
  for (const std::string_view file : {"", "\uFEFF", " \n\n", "id,text\n", "[]"}) {
    EXPECT_THAT(table_refusal(file), StartsWith("mine is empty")) << file;
  }
  EXPECT_THAT(table_refusal("PK\x03\x04..."), HasSubstr("Excel workbook or a zip"));
  EXPECT_THAT(table_refusal(R"({"id":{"0":"a","1":"b"},"text":{"0":"c","1":"d"}})"),
              HasSubstr("column by column"));
  EXPECT_THAT(table_refusal("PAR1\x15..."), HasSubstr("Parquet"));
  EXPECT_THAT(table_refusal("<!DOCTYPE html>"), HasSubstr("web page"));
  EXPECT_THAT(table_refusal({"\x89PNG\r\n\x1a\n\0\0", 10}), HasSubstr("binary file"));
}

TEST(table, refuses_a_row_past_a_limit) {
  const std::string huge(row_bytes_max + (1 << 20), 'a');
  EXPECT_THAT(table_refusal("id,text\n1," + huge), HasSubstr("line 2: the line is longer than 16 MiB"));
  EXPECT_THAT(table_refusal("{\"text\": \"" + huge), HasSubstr("line 1: the row is longer than 16 MiB"));
  EXPECT_THAT(table_refusal("{\"text\": " + std::string(100'000, '[')), HasSubstr("64 levels"));
  EXPECT_THAT(table_refusal("id,text\n1,a" + std::string(row_columns_max, ',')), HasSubstr("16384 columns"));
}

TEST(table, counts_inherited_members_and_repeated_names_towards_a_row) {
  const std::string mebibyte(1 << 20, 'a');
  const auto times = [](const std::string& part) { return join(std::vector(17, part), ","); };
  EXPECT_THAT(table_refusal(fmt::format(R"({{"{}": {{{}}}}})", mebibyte, times(R"("b": 1)"))),
              HasSubstr("longer than 16 MiB"));
  EXPECT_THAT(table_refusal('{' + times(fmt::format(R"("b": "{}", "rows": [{{}}])", mebibyte)) + '}'),
              HasSubstr("longer than 16 MiB"));
}

TEST(table, any_text_comes_back_from_csv_and_json) {
  EXPECT_TRUE(rc::check([] {
    const auto text = *rc::gen::container<std::string>(rc::gen::elementOf(std::string{"ab ,;\t\n\"'\\{["}));
    std::string quoted;
    for (const char c : text) {
      quoted.append(c == '"' ? 2 : 1, c);
    }
    const std::vector expected{"1|" + std::string{trim(text)}};
    RC_ASSERT(rows_of("id,text\n1,\"" + quoted + "\"\n") == expected);
    RC_ASSERT(rows_of(to_text({{"id", 1}, {"text", text}})) == expected);
  }));
}

TEST(table, tabs_may_have_bare_quotes_and_quoted_cells_too) {
  using rows = std::vector<std::string>;
  EXPECT_EQ(rows_of("id\ttext\na\t\"Best\" pan\nb\t\"Open\nc\t11\"\n"),
            (rows{"a|\"Best\" pan", "b|\"Open", "c|11\""}));
  EXPECT_EQ(rows_of("id\ttext\na\t\"Two\nlines\"\nb\t\"A\ttab\"\nc\t\"Say \"\"hi\"\"\"\n"),
            (rows{"a|Two\nlines", "b|A\ttab", "c|Say \"hi\""}));
}

}  // namespace
}  // namespace understudy::datasets
