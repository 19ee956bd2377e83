#include <fmt/format.h>
#include <minizip/zip.h>
#include <xlsxwriter.h>

#include <cstdint>
#include <functional>
#include <map>
#include <utility>

#include "core/files.hpp"
#include "tests/datasets/people.hpp"

namespace understudy::datasets {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::Pair;

std::string written_workbook(bool has_inline_strings, const std::function<void(lxw_workbook*)>& fill) {
  const testing::scratch_folder folder;
  lxw_workbook_options options{.constant_memory = static_cast<std::uint8_t>(has_inline_strings)};
  auto* book = workbook_new_opt((folder / "book").c_str(), &options);
  fill(book);
  EXPECT_EQ(workbook_close(book), LXW_NO_ERROR);
  return read_file(folder / "book");
}

lxw_worksheet* add_sheet(lxw_workbook* book, const std::vector<std::vector<const char*>>& rows) {
  auto* sheet = workbook_add_worksheet(book, nullptr);
  for (lxw_row_t line = 0; line < rows.size(); ++line) {
    for (lxw_col_t column = 0; const auto* text : rows[line]) {
      worksheet_write_string(sheet, line, column++, text, nullptr);
    }
  }
  return sheet;
}

std::string zipped(const std::map<std::string, std::string>& parts) {
  const testing::scratch_folder folder;
  auto* zip = zipOpen((folder / "book").c_str(), APPEND_STATUS_CREATE);
  for (const auto& [name, text] : parts) {
    zipOpenNewFileInZip(zip, name.c_str(), nullptr, nullptr, 0, nullptr, 0, nullptr, Z_DEFLATED,
                        Z_DEFAULT_COMPRESSION);
    zipWriteInFileInZip(zip, text.data(), static_cast<unsigned>(text.size()));
    zipCloseFileInZip(zip);
  }
  zipClose(zip, nullptr);
  return read_file(folder / "book");
}

/// Its dates count from 1904, style 1 is a date, and the heading "a" is written for the caller.
std::string workbook_with_rows(std::string_view rows, std::string_view strings = "") {
  return zipped(
      {{"xl/_rels/workbook.xml.rels",
        R"(<R><Relationship Id="a" Type="x/worksheet" Target="/xl/a.xml"/><Relationship Type="x/styles" Target="b.xml"/>)"
        R"(<Relationship Type="x/sharedStrings" Target="c.xml"/></R>)"},
       {"xl/workbook.xml", R"(<x:workbook><x:workbookPr date1904="true"/><x:sheet r:id="a"/></x:workbook>)"},
       {"xl/a.xml", fmt::format(R"(<sheetData><row><c t="str"><v>a</v></c></row>{}</sheetData>)", rows)},
       {"xl/b.xml",
        R"(<s><cellStyleXfs><xf/></cellStyleXfs><cellXfs><xf/><xf numFmtId="14"/></cellXfs></s>)"},
       {"xl/c.xml", fmt::format("<sst>{}</sst>", strings)}});
}

void add_typed_cells(lxw_workbook* book) {
  auto* sheet =
      add_sheet(book, {{"Our panel"}, {}, {"id", "a", "b", "c", "d", "e", "f", "g", "h", "i", "j"}});
  lxw_col_t column = 0;
  for (const auto& [number, code] : std::vector<std::pair<double, const char*>>{{3237565956, "0.00E+00"},
                                                                                {0.1 + 0.2, "General"},
                                                                                {45322, "dd/mm/yyyy"},
                                                                                {45322.5625, "d mmm h:mm"},
                                                                                {0.07, "0%"},
                                                                                {2134, "00000"},
                                                                                {1.5, "[h]:mm"},
                                                                                {3, "[Red]0.0 \"days\""}}) {
    auto* format = workbook_add_format(book);
    format_set_num_format(format, code);
    worksheet_write_number(sheet, 3, column++, number, format);
  }
  worksheet_write_formula_num(sheet, 3, 8, "=6*7", nullptr, 42);
  worksheet_write_boolean(sheet, 3, 9, 1, nullptr);
  worksheet_write_string(sheet, 3, 10, "<é> &\r\n林", nullptr);
}

TEST(workbook, cells_read_as_people_see_them) {
  for (const bool has_inline_strings : {false, true}) {
    EXPECT_THAT(
        people_of(written_workbook(has_inline_strings, add_typed_cells)),
        ElementsAre(R"(3237565956{"a":"0.3","b":"2024-01-31","c":"2024-01-31T13:30:00","d":"7%","e":"02134",)"
                    R"("f":"36:00:00","g":"3","h":"42","i":"TRUE","j":"<é> &\n林"})"));
  }
}

TEST(workbook, covers_and_empty_or_hidden_sheets_are_passed_over) {
  const auto bytes = written_workbook(false, [](lxw_workbook* book) {
    add_sheet(book, {});
    add_sheet(book, {{"Read me"}, {"These are reviews."}});
    worksheet_hide(add_sheet(book, {{"id", "text"}, {"1", "hidden"}}));
    add_sheet(book, {{"", "id", "text"}, {"", "007", "shown"}, {}, {"", "2"}});
    add_sheet(book, {{"id", "text"}, {"1", "later"}});
  });
  EXPECT_THAT(rows_of(bytes), ElementsAre("007|shown", "2|"));
}

TEST(workbook, may_be_a_survey_export) {
  const auto bytes = written_workbook(false, [](lxw_workbook* book) {
    add_sheet(book, {{"IPAddress", "ResponseId", "Q1"},
                     {"IP Address", "Response ID", "Tea?"},
                     {"192.0.2.1", "R_1", "Yes"}});
  });
  EXPECT_THAT(people_of(bytes), ElementsAre(R"(R_1{"Q1":"Yes"})"));
  EXPECT_THAT(first_cells(bytes, &row::labels), ElementsAre(Pair("Q1", "Tea?")));
}

TEST(workbook, reads_runs_without_their_phonetic_guide_and_dates_from_1904) {
  EXPECT_THAT(people_of(workbook_with_rows(
                  R"(<row><c t="s"><v>0</v></c></row><row><c s="1"><v>43860</v></c></row>)",
                  "<si><r><t>山</t></r><r><t>田_x005F_x000B_</t></r><rPh><t>ヤマダ</t></rPh></si>")),
              ElementsAre(R"(1{"a":"山田_x000B_"})", R"(2{"a":"2024-01-31"})"));
}

TEST(workbook, a_fault_is_refused_with_its_cause) {
  for (const auto& [bytes, message] : std::vector<std::pair<std::string, std::string>>{
           {workbook_with_rows("<row><c><f>1+1</f><v/></c></row>"),
            "line 2: the formula in column 1 has no saved result"},
           {workbook_with_rows(R"(<row><c t="s"><v>5</v></c></row>)"), "a cell's text is missing"},
           {workbook_with_rows(R"(<row><c r="ZZZZ2"><v>5</v></c></row>)"), "more than 16384 columns"},
           {workbook_with_rows("<row>"), "XML is malformed"},
           {workbook_with_rows(std::string(2 << 20, 'a')), "longer than 1 MiB"},
           {workbook_with_rows(""), "is empty"},
           {workbook_with_rows("").substr(0, 300), "cut short"},
           {zipped({{"people.csv", "id\n1\n"}}), "not an .xlsx workbook"},
           {zipped({{"xl/workbook.xml", ""}, {"xl/_rels/workbook.xml.rels", "<!DOCTYPE a []><a/>"}}),
            "document type"},
           {"\xd0\xcf\x11\xe0", "Save it as .xlsx"}}) {
    EXPECT_THAT(people_refusal(bytes), HasSubstr(message));
  }
}

TEST(workbook, a_small_file_cannot_unpack_without_end) {
  std::string rows;
  for (int line = 0; line < 200; ++line) {
    rows += R"(<row><c t="s"><v>0</v></c></row>)";
  }
  const auto bytes = workbook_with_rows(rows, fmt::format("<si><t>{}</t></si>", std::string(500'000, 'b')));
  const auto read = [](const data_file& file) { read_table(file, person_layout(), {}, [](const row&) {}); };
  EXPECT_THAT(refusal_of([&] { with_file(bytes, read); }), HasSubstr("unpacks to more than 64 MiB"));
}

}  // namespace
}  // namespace understudy::datasets
