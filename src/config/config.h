// What only an operator may set. None of it is needed to start.
#pragma once

#include "backends/kubernetes/access.h"
#include "backends/kubernetes/kubernetes.h"
#include "backends/native/native.h"
#include "config/options.h"

namespace stockade {

struct Config {
  std::string backend = Options().backend;  // unless a flag or a policy names another
  native::Settings native;
  std::string docker_host;
  kubernetes::ClusterChoice cluster;
  kubernetes::PodSettings pods;

  std::vector<Limit> waived;
  bool network_waived = false;
  StatedLimits ceilings;     // for requests that are not the operator's own
  std::string cache_folder;  // none, if empty

  Words required_labels;  // of a trial's image

  // The [languages] table, which only the commands that need it read, and the file that it is from.
  Document languages;
  std::string path;
};

// Where the caller's lasting data of that name goes by default. It is empty for a user with no home.
std::string default_data_path(std::string_view name);

// From `path`, or else from /etc/stockade/config.toml if there is one.
Result<Config> load_config(const std::optional<std::string>& path);

// Completes the options once all are read: adds the operator's waivers, and chooses the root's system.
Result<void> apply_config(Options& options, const Config& config);

}  // namespace stockade
