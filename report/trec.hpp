#pragma once

#include "report/result_schema.hpp"

namespace understudy::report {

/// Does nothing: the recommend study writes the TREC files. Delete it with its use in daemon/runs/export.cpp.
struct trec_writer {
  trec_writer(const result_schema& /*schema*/, const auto& /*sink*/) {}
  void add(const json& /*row*/) {}
};

}  // namespace understudy::report
