#include "core/picture.hpp"

#include <gmock/gmock.h>

#include "core/base64.hpp"
#include "tests/support/files.hpp"

namespace understudy {
namespace {

struct sample_picture {
  std::string_view media_type;
  std::string_view base64;
};

// Pillow wrote these, each of 40 by 33 pixels. The JPEGs are baseline and progressive, and the WebPs are
// lossy, lossless and transparent.
const std::vector<sample_picture> still_pictures{
    {"image/png",
     "iVBORw0KGgoAAAANSUhEUgAAACgAAAAhAQMAAACRP3vmAAAAA1BMVEX/AAAZ4gk3AAAADElEQVR42mNgGA4AAADGAAH+/RRK"
     "AAAAAElFTkSuQmCC"},
    {"image/jpeg",
     "/9j/4AAQSkZJRgABAQAAAQABAAD/2wBDAAgGBgcGBQgHBwcJCQgKDBQNDAsLDBkSEw8UHRofHh0aHBwgJC4nICIsIxwcKDcp"
     "LDAxNDQ0Hyc5PTgyPC4zNDL/wAALCAAhACgBAREA/8QAFQABAQAAAAAAAAAAAAAAAAAAAAb/xAAUEAEAAAAAAAAAAAAAAAAA"
     "AAAA/9oACAEBAAA/AIsAAAAAAAB//9k="},
    {"image/jpeg",
     "/9j/4AAQSkZJRgABAQAAAQABAAD/2wBDAAgGBgcGBQgHBwcJCQgKDBQNDAsLDBkSEw8UHRofHh0aHBwgJC4nICIsIxwcKDcp"
     "LDAxNDQ0Hyc5PTgyPC4zNDL/wgALCAAhACgBAREA/8QAFQABAQAAAAAAAAAAAAAAAAAAAAX/2gAIAQEAAAABigAAAf/EABQQ"
     "AQAAAAAAAAAAAAAAAAAAAED/2gAIAQEAAQUCT//EABQQAQAAAAAAAAAAAAAAAAAAAED/2gAIAQEABj8CT//EABQQAQAAAAAA"
     "AAAAAAAAAAAAAED/2gAIAQEAAT8hT//aAAgBAQAAABAAAAB//8QAFBABAAAAAAAAAAAAAAAAAAAAQP/aAAgBAQABPxBP/9k="},
    {"image/gif",
     "R0lGODdhKAAhAIEAAP8AAAAAAAAAAAAAACwAAAAAKAAhAEAIPAABCBxIsKDBgwgTKlzIsKHDhxAjSpxIsaLFixgzatzIsaPH"
     "jyBDihxJsqTJkyhTqlzJsqXLlzBjymwZEAA7"},
    {"image/webp",
     "UklGRlIAAABXRUJQVlA4IEYAAADQAwCdASooACEAPm02mEkkIyKhI4gAgA2JZwDS2oB+AAAc1HqlBAAA/vCbQ//kFywuuRr/"
     "/kB/yA/5Af/x74lizDaAAAAA"},
    {"image/webp", "UklGRhwAAABXRUJQVlA4TA8AAAAvJwAIAAcQ/Y/+ByKi/wEA"},
    {"image/webp",
     "UklGRnYAAABXRUJQVlA4WAoAAAAQAAAAJwAAIAAAQUxQSAoAAAABB1DAiAhERP8DVlA4IEYAAADQAwCdASooACEAPm02mEkk"
     "IyKhI4gAgA2JZwDS2oB+AAAc1HqlBAAA/vCbQ//kFywuuRr//kB/yA/5Af/x74lizDaAAAAA"},
};
const std::vector<sample_picture> animations{
    {"image/png",
     "iVBORw0KGgoAAAANSUhEUgAAACgAAAAhCAIAAAAkk37yAAAACGFjVEwAAAACAAAAAPONk3AAAAAaZmNUTAAAAAAAAAAoAAAA"
     "IQAAAAAAAAAAAAAAAQAAG0gj1gAAACpJREFUeJztzUEBAAAEBDD070yM89gKrLcyJvSKxWKxWCwWi8VisVj8KT6buQFBvo5G"
     "ZQAAABpmY1RMAAAAAQAAACgAAAAhAAAAAAAAAAAAAAABAACAO8kCAAAAL2ZkQVQAAAACeJztzUEBAAAEBLCjf2di8NgKrJLJ"
     "hT5ZxWKxWCwWi8VisVgs/hUvmbsBQckR5nQAAAAASUVORK5CYII="},
    {"image/gif",
     "R0lGODdhKAAhAIEAAP8AAAAAAAAAAAAAACwAAAAAKAAhAAAIPAABCBxIsKDBgwgTKlzIsKHDhxAjSpxIsaLFixgzatzIsaPH"
     "jyBDihxJsqTJkyhTqlzJsqXLlzBjymwZEAAh+QQBAAABACwAAAAAKAAhAIEAAP8AAAAAAAAAAAAIPAABCBxIsKDBgwgTKlzI"
     "sKHDhxAjSpxIsaLFixgzatzIsaPHjyBDihxJsqTJkyhTqlzJsqXLlzBjymwZEAA7"},
    {"image/webp",
     "UklGRoQAAABXRUJQVlA4WAoAAAACAAAAJwAAIAAAQU5JTQYAAAAAAAAAAABBTk1GKAAAAAAAAAAAACcAACAAAAAAAAJWUDhM"
     "DwAAAC8nAAgABxD9j/4HIqL/AQBBTk1GKAAAAAAAAAAAACcAACAAAAAAAABWUDhMDwAAAC8nAAgABxDR//4HIqL/AQA="},
};

picture picture_from(const testing::scratch_folder& folder, std::string_view bytes) {
  return read_picture(folder.write("file", bytes), {"concepts", "file", "concepts.csv, line 2"});
}

TEST(picture_files, each_format_gives_its_type_and_size) {
  const testing::scratch_folder folder;
  for (const auto& [media_type, base64] : still_pictures) {
    const auto read = picture_from(folder, from_base64(base64));
    EXPECT_EQ(read.media_type, media_type);
    EXPECT_EQ(read.width, 40) << base64;
    EXPECT_EQ(read.height, 33) << base64;
    EXPECT_EQ(*read.base64, base64);
  }
}

TEST(picture_files, an_animation_is_refused) {
  const testing::scratch_folder folder;
  for (const auto& sample : animations) {
    EXPECT_THAT([&] { picture_from(folder, from_base64(sample.base64)); },
                ::testing::ThrowsMessage<input_error>(::testing::HasSubstr("is animated")));
  }
}

TEST(picture_files, a_file_that_is_cut_short_is_refused) {
  const testing::scratch_folder folder;
  for (const auto& sample : still_pictures) {
    const auto bytes = from_base64(sample.base64);
    for (std::size_t size = 0; size + 4 < bytes.size(); size += 5) {
      EXPECT_THROW(picture_from(folder, bytes.substr(0, size)), input_error) << sample.media_type << size;
    }
  }
}

}  // namespace
}  // namespace understudy
