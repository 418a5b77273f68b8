// The rules of --dir and --env.
#pragma once

#include "policy/box_spec.h"

namespace stockade::isolate {

struct DirRule {
  enum class Kind : uint8_t { bind, temporary, file_system, few_devices, removal };

  Kind kind = Kind::bind;
  std::string inside;   // absolute and normal
  std::string outside;  // absolute, or from the box's folder; or the type of a file system
  bool writable = false;
  bool optional = false;
  MountFlags flags;
};

// IN[=OUT][:OPTION]...
Result<DirRule> parse_dir_rule(std::string_view text);

// What is left when each rule has replaced, removed or covered those before it. Its folders are absolute.
std::vector<DirRule> rules_in_force(const std::vector<DirRule>& given, bool with_defaults,
                                    const std::string& box_folder);

// `rules` are VAR, VAR= or VAR=VALUE, and `own` is the caller's environment.
Words apply_env_rules(const Words& rules, bool full, const Words& own);

}  // namespace stockade::isolate
