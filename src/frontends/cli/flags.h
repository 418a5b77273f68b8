// A command's flags: parsing them, and showing them.
#pragma once

#include "config/config.h"

namespace stockade::cli {

using Arguments = std::span<char* const>;

struct Flags {
  struct Given {
    std::string_view key;
    std::string value;
  };

  std::vector<Given> given;
  Words operands;
  std::optional<Error> error;  // the first one; later flags are still read, so that --json applies to it

  // The last value of a flag.
  std::optional<std::string> operator[](std::string_view key) const;
};

// Flags always end at "--". Where the operands are a command, they also end at the first of those.
enum class Operands : uint8_t { command, paths };

// `arguments` starts with the command's name.
Flags parse_flags(Arguments arguments, std::span<const OptionSpec> specs,
                  Operands operands = Operands::paths);

// A command's own flags, and the policy's.
std::vector<OptionSpec> with_policy_flags(std::span<const OptionSpec> own);

// "--cpu-time" for "cpu_time".
std::string flag_name(std::string_view key);

// A line of help for each.
std::string describe_flags(std::span<const OptionSpec> specs);

constexpr OptionSpec help_flag{"help", "", "show this help"};
constexpr OptionSpec verbose_flag{"verbose", "", "log each step with its time, on standard error"};
constexpr OptionSpec json_flag{"json", "", "print one JSON document"};
constexpr OptionSpec config_flag{"config", "FILE", "the operator's settings (/etc/stockade/config.toml)"};
constexpr OptionSpec policy_flag{"policy", "FILE", "a policy in TOML or JSON; flags override it"};

// A command's own flags, followed by those that most commands share.
constexpr auto with_common_flags(auto... own) {
  return std::array{own..., policy_flag, config_flag, verbose_flag, help_flag};
}

// Reads the policy file, then the flags that override it, then the operator's settings.
Result<Options> gather_options(const Flags& flags, const Config& config, Options options = {});

}  // namespace stockade::cli
