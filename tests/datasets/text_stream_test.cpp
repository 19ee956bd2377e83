#define ZLIB_CONST
#include <zlib.h>

#include "tests/datasets/tables.hpp"

namespace understudy::datasets {
namespace {

using ::testing::Each;
using ::testing::ElementsAre;
using ::testing::HasSubstr;

std::string gzipped(std::string_view text) {
  z_stream stream{};
  deflateInit2(&stream, Z_BEST_SPEED, Z_DEFLATED, MAX_WBITS + 16, 8, Z_DEFAULT_STRATEGY);
  std::string packed(deflateBound(&stream, text.size()), '\0');
  stream.next_in = reinterpret_cast<const Bytef*>(text.data());
  stream.avail_in = static_cast<uInt>(text.size());
  stream.next_out = reinterpret_cast<Bytef*>(packed.data());
  stream.avail_out = static_cast<uInt>(packed.size());
  deflate(&stream, Z_FINISH);
  packed.resize(stream.total_out);
  deflateEnd(&stream);
  return packed;
}

std::string utf16_bytes(std::u16string_view text, bool big_endian) {
  std::string bytes;
  for (const auto unit : text) {
    bytes += static_cast<char>(big_endian ? unit >> 8 : unit & 0xFF);
    bytes += static_cast<char>(big_endian ? unit & 0xFF : unit >> 8);
  }
  return bytes;
}

std::string many_lines(std::string_view line, std::size_t count) {
  std::string lines;
  while (count-- > 0) {
    lines += line;
  }
  return lines;
}

TEST(text_stream, unpacks_every_gzip_member) {
  EXPECT_THAT(rows_of(gzipped("id,text\n1,a") + gzipped("") + gzipped("b\n2,c\n") + std::string(9, '\0')),
              ElementsAre("1|ab", "2|c"));
}

TEST(text_stream, refuses_gzip_that_is_cut_anywhere_or_damaged) {
  const auto whole = gzipped("id,text\n1,a\n2,b\n");
  for (std::size_t size = 2; size < whole.size(); ++size) {
    EXPECT_THAT(table_refusal(whole.substr(0, size)), HasSubstr("cut short")) << size;
  }
  auto wrong_checksum = whole;
  wrong_checksum[whole.size() - 6] ^= 1;
  EXPECT_THAT(table_refusal(wrong_checksum), HasSubstr("damaged"));
  EXPECT_THAT(table_refusal(whole + "3,c\n"), HasSubstr("mine, line 4: the gzip data is damaged"));
}

TEST(text_stream, decodes_utf16_with_or_without_a_mark) {
  constexpr std::u16string_view text = u"\uFEFFid\ttext\r\n1\t良い😀\r\n";
  for (const bool big_endian : {false, true}) {
    EXPECT_THAT(rows_of(utf16_bytes(text, big_endian)), ElementsAre("1|良い😀"));
    EXPECT_THAT(rows_of(utf16_bytes(text.substr(1), big_endian)), ElementsAre("1|良い😀"));
  }
}

TEST(text_stream, decodes_utf32) {
  constexpr std::u32string_view text = U"\uFEFFid,text\n1,良い\n";
  EXPECT_THAT(rows_of({reinterpret_cast<const char*>(text.data()), 4 * text.size()}), ElementsAre("1|良い"));
}

TEST(text_stream, one_character_is_enough_for_utf8) {
  for (const std::string text : {"It’s late", "the café is on the corner", "ok 😀"}) {
    EXPECT_THAT(rows_of(fmt::format("id,text\n1,{}", text)), ElementsAre("1|" + text));
  }
}

TEST(text_stream, decodes_shift_jis_and_windows_1252) {
  EXPECT_THAT(rows_of("id,text\n" + many_lines("1,\x95\x5c\x8e\xa6\x82\xaa\x82\xa2\x82\xa2\n", 5)),
              Each("1|表示がいい"));
  EXPECT_THAT(rows_of("id,text\n1,It\x92s caf\xe9 au lait for \x80"
                      "5\n"),
              ElementsAre("1|It’s café au lait for €5"));
  EXPECT_EQ(rows_of("id,text\n" + many_lines("1,plain\n", 20'000) + "2,It\x92s late\n").back(),
            "2|It’s late");
}

TEST(text_stream, reads_names_and_prices_in_windows_1252) {
  for (const auto& [bytes, text] : {std::pair{"Ren\xe9\x65", "Renée"},
                                    {"\xa3 12", "£ 12"},
                                    {"29 \x80", "29 €"},
                                    {"Jos\xe9 M\xfcller", "José Müller"},
                                    {"Z\xfcrich and S\xe3o Paulo", "Zürich and São Paulo"},
                                    {"l\x92\xe9t\xe9\xa0\xbb", "l’été\u00a0»"}}) {
    for (const std::size_t rows : {1, 300}) {
      EXPECT_THAT(rows_of("id,text\n" + many_lines(fmt::format("1,{}\n", bytes), rows)),
                  Each(std::string{"1|"} + text));
    }
  }
}

TEST(text_stream, never_takes_another_encoding_among_english_words_for_windows_1252) {
  for (const auto* foreign : {"\x81\x66s best",                // a curly apostrophe in Shift_JIS
                              "\x8f\xdb\x88\xf3",              // a brand in Shift_JIS
                              "\xf1\xef\xe0\xf1\xe8\xe1\xee",  // Russian in Windows-1251
                              "it\x92s\n2,緑茶"}) {            // UTF-8 after a stray byte
    EXPECT_THAT(table_refusal(fmt::format(
                    "id,text\n1,The seller of this flask wrote that it is the {} in the box\n", foreign)),
                HasSubstr("Save the file as UTF-8"))
        << foreign;
  }
}

TEST(text_stream, refuses_an_encoding_that_is_unclear_or_mixed) {
  for (const std::string text : {"\xf5\xee\xf0\xee\xf8\xee",  // Russian in Windows-1251
                                 "\xba\xdc\xba\xc3\xd3\xc3",  // Chinese in GBK
                                 "Krak\xf3w jest pi\xeakny",  // Polish in Windows-1250
                                 "\x93\x8c\x8b\x9e",          // Shift_JIS without kana
                                 "\x95\x5c\x8e\xa6"}) {
    const auto english = many_lines("1,This is a good kettle and it works well for the price.\n", 30);
    EXPECT_THAT(
        table_refusal(fmt::format("id,text\n{}2,{}\n", english, text)),
        ::testing::AllOf(HasSubstr("line 32: the text is not UTF-8"), HasSubstr("Save the file as UTF-8")));
  }
  EXPECT_THAT(table_refusal("id,text\n1,déjà vu\n2,caf\xe9\n"),
              HasSubstr("line 3: the file is in UTF-8, but"));
  EXPECT_THAT(
      table_refusal("id,text\n" + many_lines("1,the caf\xe9 is on the corner\n", 20'000) + "2,café\n"),
      HasSubstr("line 20002: the file is in Windows-1252, but"));
}

TEST(text_stream, characters_and_line_ends_may_straddle_pieces) {
  // An odd length makes every offset within the line meet the end of some piece.
  constexpr std::string_view line = "1,\"語\r\n\"\r\n";
  static_assert(line.size() % 2 == 1);
  const auto rows = rows_of(gzipped("id,text\r\n" + many_lines(line, 150'000)));
  EXPECT_EQ(rows.size(), 150'000);
  EXPECT_THAT(rows, Each("1|語"));
  EXPECT_THAT(table_refusal("id,text\r\n" + many_lines(line, 150'000) + "1,a,b"), HasSubstr("line 300002:"));
}

}  // namespace
}  // namespace understudy::datasets
