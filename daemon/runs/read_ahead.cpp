#include "daemon/runs/read_ahead.hpp"

#include <algorithm>
#include <future>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "core/own_json.hpp"

namespace understudy::daemon {
namespace {

/// Of stored text. It makes the cost of starting a thread and a scan for each batch negligible.
constexpr std::size_t row_batch_bytes = 2 << 20;

struct row_batch {
  std::vector<json> rows;
  /// The position of the row after these, if there is one.
  std::optional<std::string> next;
};

/// Overwrites the batch, whose memory it reuses.
void read_batch(const store::reader& journal, std::string_view run, std::string_view file,
                std::string_view from, const row_preview& preview, row_batch& batch) {
  std::size_t count = 0;
  std::size_t bytes = 0;
  batch.next.reset();
  journal.scan_rows(run, file, {.from = from}, [&](auto position, auto, std::string_view text) {
    if (bytes >= row_batch_bytes) {
      batch.next = position;
      return false;
    }
    bytes += text.size();
    auto& row = count++ < batch.rows.size() ? batch.rows[count - 1] : batch.rows.emplace_back();
    parse_own_json_into(text, row);
    if (preview) {
      preview(text, row);
    }
    return true;
  });
  batch.rows.resize(count);
}

}  // namespace

void for_each_row_read_ahead(const store::reader& journal, std::string_view run, std::string_view file,
                             const row_preview& preview, const std::function<void(const json&)>& visit) {
  row_batch current;
  row_batch following;
  const auto read_following = [&] {
    read_batch(journal, run, file, current.next.value_or(""), preview, following);
  };
  read_following();
  do {
    std::swap(current, following);
    auto reading = current.next ? std::async(std::launch::async, read_following) : std::future<void>{};
    std::ranges::for_each(current.rows, std::cref(visit));
    if (reading.valid()) {
      reading.get();
    }
  } while (current.next);
}

}  // namespace understudy::daemon
