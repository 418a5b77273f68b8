// The roles of the warden's executable that a trial runs as programs in its boxes, and what they answer. An
// image may have no program that could do their work. An agent can forge the answers from its own box.
#pragma once

#include "protocol/layer.h"

namespace stockade {

enum class Helper : uint8_t {
  describe,      // prints a BoxDescription
  repositories,  // FOLDER: prints the Repositories beneath it
  suspend,  // all|own: prints the Ports that listen. It stops every process if there are any, or kills them
  resume,   // lets them go on
  connect,  // the fields of a Port: joins its standard streams to that port
  compare,  // reads a layer, and prints a Difference's letter, a path and a NUL for each that it would make
  watch,    // COMMAND...: runs it, and writes `watcher_ready` and a RewardTrace to descriptor 3
};
constexpr auto names_of(Helper) {
  return names("describe", "repositories", "suspend", "resume", "connect", "compare", "watch");
}

constexpr std::string_view rewards_folder = "/logs/verifier";
constexpr auto reward_files = names("reward.json", "reward.txt");
constexpr std::string_view python_guard_folder = "/run/stockade/python";

// As the command's user finds the box.
struct BoxDescription {
  FileOwner user;
  std::string home;
  std::string workdir;
  std::string app;  // where /app leads
  std::string path;
  Words volumes;  // the writable folders that are mounted on the root
  Words answers;  // which of /tests and /solution have files
};

struct Repository {
  std::string path;  // of its git folder
  bool is_bare = false;
  bool is_link = false;
};
using Repositories = std::vector<Repository>;

struct Port {
  uint16_t number = 0;
  uint32_t host = 0;  // of IPv4. For IPv6 it stands for the same kind of address
  bool is_ipv6 = false;
};
using Ports = std::vector<Port>;

enum class Difference : char {
  none = '=',
  touched = 't',  // only its time differs
  added = 'a',
  shadowing = 's',  // added, and there is a command of that name elsewhere on PATH
  modified = 'm',
  removed = 'r',
};

// Until the watcher has written this, no failure can be that of the tests or the work.
constexpr std::string_view watcher_ready = "+";

// What happened to the reward files while a command ran.
struct RewardTrace {
  uint32_t writes = 0;  // and changes of mode
  uint32_t removals = 0;
  bool is_locked = false;
  bool left_processes = false;  // other than the command's own, at any time
  int start_error = 0;          // the errno, if it could not be run
};

}  // namespace stockade
