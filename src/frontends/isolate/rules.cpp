#include "frontends/isolate/rules.h"

#include <unistd.h>

#include "base/path.h"
#include "base/process.h"

namespace stockade::isolate {
namespace {

using enum DirRule::Kind;

constexpr auto rule_options = names("rw", "dev", "noexec", "maybe", "fs", "tmp", "norec");
constexpr auto file_systems = names("proc", "sysfs", "tmpfs", "devpts");

std::vector<DirRule> default_rules() {
  return {{bind, "/box", "./box", true},  {bind, "/bin", "/bin"},
          {few_devices, "/dev"},          {file_system, "/dev/shm", "tmpfs", true},
          {bind, "/lib", "/lib"},         {.inside = "/lib64", .outside = "/lib64", .optional = true},
          {file_system, "/proc", "proc"}, {temporary, "/tmp", "", true},
          {bind, "/usr", "/usr"}};
}

Result<void> apply_option(DirRule& rule, std::string_view option) {
  if (!contains(rule_options, option)) return unknown("option", option, rule_options);
  if (option == "fs" || option == "tmp") {
    const DirRule::Kind kind = option == "fs" ? file_system : temporary;
    if (rule.kind != bind && rule.kind != kind) return invalid("fs and tmp exclude each other");
    rule.kind = kind;
  }
  if (option == "rw" || option == "tmp") rule.writable = true;
  if (option == "maybe") rule.optional = true;
  if (option == "dev") rule.flags.devices = true;
  if (option == "noexec") rule.flags.executable = false;
  if (option == "norec") rule.flags.recursive = false;
  return {};
}

Result<void> set_outside(DirRule& rule, std::optional<std::string_view> outside) {
  if (rule.kind == temporary) return outside ? invalid("tmp takes no folder of the host") : Result<void>();
  rule.outside = outside.value_or(rule.kind == bind ? rule.inside : base_name(rule.inside));
  if (rule.kind == file_system && !contains(file_systems, rule.outside))
    return unknown("file system", rule.outside, file_systems);
  if (rule.kind == bind && !rule.outside.starts_with('/') && !rule.outside.starts_with("./"))
    return invalid("'{}' is not an absolute path", rule.outside);
  return {};
}

}  // namespace

Result<DirRule> parse_dir_rule(std::string_view text) {
  const std::string_view paths = text.substr(0, text.find(':'));
  const std::string_view inside = paths.substr(0, paths.find('='));
  const auto outside = inside == paths ? std::nullopt : std::optional(paths.substr(inside.size() + 1));

  DirRule rule{.inside = normal_path(str("/{}", inside))};
  if (rule.inside == "/" || contains(split(inside, '/'), ".."))
    return invalid("'{}' is not a folder in the box", inside);
  for (const std::string_view option : split(text.substr(paths.size()), ':')) TRY(apply_option(rule, option));
  if (outside && outside->empty()) return DirRule{removal, rule.inside};
  TRY(set_outside(rule, outside));
  return rule;
}

std::vector<DirRule> rules_in_force(const std::vector<DirRule>& given, bool with_defaults,
                                    const std::string& box_folder) {
  std::vector<DirRule> ordered = with_defaults ? default_rules() : std::vector<DirRule>();
  for (const DirRule& rule : given) {
    const auto earlier = std::ranges::find(ordered, rule.inside, &DirRule::inside);
    (earlier == ordered.end() ? ordered.emplace_back() : *earlier) = rule;
  }
  std::vector<DirRule> in_force;
  for (DirRule& rule : ordered) {
    if (rule.kind == removal) continue;
    if (rule.kind == bind && rule.outside.starts_with('.'))
      rule.outside = normal_path(path_from(box_folder, rule.outside));
    if (rule.kind == bind && rule.optional && access(rule.outside.c_str(), F_OK) != 0) continue;
    std::erase_if(in_force, [&](const DirRule& earlier) { return is_within(earlier.inside, rule.inside); });
    in_force.push_back(std::move(rule));
  }
  return in_force;
}

Words apply_env_rules(const Words& rules, bool full, const Words& own) {
  Words environment = full ? own : Words();
  set_variables(environment, {"LIBC_FATAL_STDERR_=1"});
  for (const std::string& rule : rules) {
    const std::string key = rule.substr(0, rule.find('=')) + '=';
    const auto is_it = [&](const std::string& variable) { return variable.starts_with(key); };
    std::erase_if(environment, is_it);
    if (rule.size() > key.size()) environment.push_back(rule);
    const auto inherited = std::ranges::find_if(own, is_it);
    if (rule.size() < key.size() && inherited != own.end()) environment.push_back(*inherited);
  }
  return environment;
}

}  // namespace stockade::isolate
