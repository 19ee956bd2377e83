#include "models/torch_file.hpp"

#include "core/files.hpp"
#include "tests/model_fixtures/fixtures.hpp"

namespace understudy::models {
namespace {

std::filesystem::path saved_by_torch(const std::string& name) {
  return testing::source_file("tests/models/torch_files/" + name);
}

TEST(torch_file, reads_both_formats) {
  using ::testing::ElementsAre;
  for (const auto* name : {"zip.bin", "older.bin"}) {
    const auto tensors = open_torch_file(saved_by_torch(name));
    EXPECT_EQ(tensors.size(), 5);
    for (const auto* key : {"plain", "transposed", "half", "brain"}) {
      EXPECT_THAT(tensors.at(key).shape, ElementsAre(2, 3));
      EXPECT_THAT(tensors.at(key).read_row(1), ElementsAre(3, 4, 5));
      EXPECT_EQ(tensors.at(key).transposed, key == std::string_view{"transposed"});
    }
    EXPECT_THAT(tensors.at("second_row").read_row(0), ElementsAre(3, 4, 5));
  }
}

TEST(torch_file, refuses_all_but_plain_tensors) {
  EXPECT_THAT([] { open_torch_file(saved_by_torch("object.bin")); },
              fails_with("asks for fractions.Fraction"));
  EXPECT_THAT([] { open_torch_file(saved_by_torch("strided.bin")); }, fails_with("not a plain tensor"));
}

TEST(torch_file, a_damaged_file_is_refused_or_stays_within_bounds) {
  const testing::scratch_folder scratch;
  for (const auto* name : {"zip.bin", "older.bin"}) {
    const auto whole = read_file(saved_by_torch(name));
    const std::size_t spare_bytes = whole.starts_with("PK") ? 42 : 0;  // These only point to the directory.
    for (std::size_t place = 0; place + spare_bytes < whole.size(); place += 7) {
      EXPECT_THAT([&] { open_torch_file(scratch.write("cut", whole.substr(0, place))); }, fails_with("/cut"));
      auto changed = whole;
      changed[place] = static_cast<char>(changed[place] + 1 + place % 251);
      try {
        for (const auto& [key, tensor] : open_torch_file(scratch.write("changed", changed))) {
          EXPECT_LE(tensor.offset, whole.size());
        }
      } catch (const input_error& error) {
        EXPECT_THAT(error.what(), ::testing::HasSubstr("/changed"));
      }
    }
  }
}

}  // namespace
}  // namespace understudy::models
