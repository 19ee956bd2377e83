#pragma once

#include <fmt/format.h>
#include <nlohmann/json.hpp>
#include <spdlog/spdlog.h>
#include <tl/expected.hpp>

#include <algorithm>
#include <chrono>
#include <condition_variable>
#include <coroutine>
#include <deque>
#include <filesystem>
#include <functional>
#include <map>
#include <mutex>
#include <numeric>
#include <ranges>
#include <set>
#include <span>
#include <thread>
#include <unordered_set>
#include <variant>

// Nearly every file would otherwise instantiate the same parts of the JSON library.
#include "core/json.hpp"
