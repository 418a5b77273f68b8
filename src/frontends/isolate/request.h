// isolate's command line.
#pragma once

#include "frontends/isolate/rules.h"

namespace stockade::isolate {

enum class Action : uint8_t { init, run, cleanup, check_config, print_cg_root, version, help };

// A limit of 0 is off, but for `core`.
struct CommandLine {
  Action action = Action::help;
  Words command;

  uint32_t box_id = 0;
  bool wait = false;
  std::optional<std::string> meta;
  bool silent = false;
  bool verbose = false;
  std::optional<uint32_t> as_uid;
  std::optional<uint32_t> as_gid;

  std::optional<std::string> standard_input;
  std::optional<std::string> standard_output;
  std::optional<std::string> standard_error;
  bool error_to_output = false;
  std::string workdir;

  Duration time{};
  Duration wall_time{};
  Duration extra_time{};
  Bytes address_space = 0;
  bool cgroups = false;
  Bytes memory = 0;
  Bytes stack = 0;
  uint64_t processes = 1;
  uint64_t open_files = 1024;
  Bytes file_size = 0;
  Bytes core = 0;
  std::optional<Quota> quota;

  Words env_rules;
  bool full_env = false;
  std::vector<DirRule> dir_rules;
  bool no_default_dirs = false;

  bool share_net = false;
  bool inherit_fds = false;
  bool tty_hack = false;
  bool special_files = false;
  std::optional<uint64_t> syscall_flags;
  bool from_version_1 = false;  // it has a flag that only 1.x took
};

// `arguments` starts with the program's name. GNU getopt puts the operands last.
Result<CommandLine> parse_request(std::span<char* const> arguments);

// A line for each option.
std::string describe_options();

// The bits of --syscalls, each of which closes something.
constexpr uint64_t no_keyrings = 1;
constexpr uint64_t no_vsock = 2;
constexpr uint64_t no_locks = 4;
Result<uint64_t> parse_syscall_flags(std::string_view text);

constexpr uint32_t highest_id = 0x7FFF'FFFE;  // of a box, a user or a group
Result<uint64_t> parse_count(std::string_view text, uint64_t most = highest_id);

}  // namespace stockade::isolate
