#include "config/cluster.hpp"

namespace understudy::config {

std::optional<cluster> cluster::at(std::string_view host_and_port,
                                   const std::filesystem::path& certificates) {
  const auto parsed = address::parse(host_and_port);
  return parsed ? std::optional{cluster{*parsed, certificate_files::in(certificates)}} : std::nullopt;
}

}  // namespace understudy::config
