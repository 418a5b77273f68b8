// The policy as users state it. Flags and the keys of a policy file are one table, read by one function.
#pragma once

#include "formats/document.h"
#include "policy/box_spec.h"
#include "policy/host_port.h"

namespace stockade {

// A file or folder that crosses between the host and the workspace.
struct Copy {
  std::string host_path;
  std::string name;
};

struct Options {
  BoxSpec box;
  StatedLimits limits;
  std::vector<Copy> copy_in;
  std::vector<Copy> copy_out;
  std::vector<HostPort> allowed_hosts;
  bool network_stated = false;
  std::string backend = "native";
  std::string image;
  std::string rootfs;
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

}  // namespace stockade
