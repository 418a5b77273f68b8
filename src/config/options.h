// The policy as users state it. Flags and the keys of a policy file are one table, read by one function.
#pragma once

#include "config/config.h"
#include "formats/document.h"
#include "policy/host_port.h"
#include "policy/policy.h"

namespace stockade {

// A file or folder that crosses between the host and the workspace.
struct Copy {
  std::string host_path;
  std::string name;
};

struct Options {
  Policy policy;
  StatedLimits limits;
  std::vector<Copy> copy_in;
  std::vector<Copy> copy_out;
  std::vector<HostPort> allowed_hosts;
  bool network_stated = false;
  std::string backend = "native";
  std::string runtime;
  std::string warden_image;
};

struct OptionSpec {
  std::string_view key;    // the flag has dashes for its underscores
  std::string_view value;  // how the help shows it
  std::string_view help;
  bool repeats = false;
};

// The limits first, in their order.
std::span<const OptionSpec> option_specs();

// A relative path in `value` starts from `folder`.
Result<void> set_option(Options& options, std::string_view key, std::string_view value,
                        std::string_view folder = ".");

Result<void> read_options(Options& options, const Document& document, std::string_view folder);

// Adds the operator's waivers, and refuses what the chosen backend would have to ignore.
Result<void> apply_config(Options& options, const Config& config);

}  // namespace stockade
