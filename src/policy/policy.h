// What a box may reach. The limits are apart from it, because each run in a box has its own.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "policy/bare.h"
#include "policy/limits.h"

namespace stockade {

enum class Network : uint8_t { none, loopback, host };
constexpr auto names_of(Network) { return names("none", "loopback", "host"); }

enum class Scratch : uint8_t { memory, disk };
constexpr auto names_of(Scratch) { return names("memory", "disk"); }

// What a box sees of the host's programs and libraries, unless it has a root file system of its own.
constexpr auto system_folders = names("/usr", "/bin", "/sbin", "/lib", "/lib32", "/lib64", "/libx32");

constexpr std::string_view default_path = "/usr/local/bin:/usr/bin:/bin";

// A box with a role has a user and a group of its own, with no other groups, or is refused. Boxes of
// different roles never have the same ID, not even one after the other.
enum class Role : uint8_t { none, agent, tool, grader };
constexpr auto names_of(Role) { return names("none", "agent", "tool", "grader"); }

constexpr bool suits(Role role, uint32_t serial) {
  return role == Role::none || (serial % 3) + 1 == static_cast<uint32_t>(role);
}

// A line of the box's /etc/hosts.
struct Alias {
  std::string name;
  std::string address;
};

struct Mount {
  std::string source;  // on the host
  std::string target;  // in the box: absolute and normal
  bool writable = false;
  Binding binding;
};

// A Python to start once and fork for each `COMMAND FILE [ARG...]`. It only saves time: where it cannot be
// had, and for any other command, a run starts as usual.
struct WarmPython {
  std::string command;
  std::vector<std::string> modules;  // to import first. A path is one of the inputs, which must be our own
  Limits limits;                     // that most runs will have
};

struct Policy {
  Network network = Network::none;
  std::vector<std::string> environment;  // NAME=VALUE, over the defaults; the last of a name wins
  std::vector<Mount> mounts;
  std::vector<std::string> hidden;     // real host paths to leave out, even from a folder that the box sees
  std::string rootfs;                  // instead of the host's /usr
  std::string image;                   // the same, for a container
  std::optional<std::string> seccomp;  // the text of a profile, instead of the built-in one

  Scratch scratch = Scratch::memory;
  std::string workspace = "/box";  // scratch; files are copied into and out of it
  std::vector<std::string> other_scratch = {"/tmp", "/dev/shm", "/var/tmp"};
  std::string inputs = "/input";  // where the box's read-only inputs appear, if it has any
  std::string workdir;            // the workspace, if empty

  bool single_run = false;  // a promise, for which a backend may skip what only a second run would need

  std::vector<uint32_t> pinned_cpus;
  bool aslr = true;
  bool network_waived = false;  // loopback may be more than that
  bool no_loopback = false;     // it would have one by default, but its backend cannot give one

  std::vector<Limit> waived;

  Role role = Role::none;
  std::string home;  // the workspace, if empty
  std::string first_in_path;
  std::vector<std::string> more_inputs;  // where the inputs' folders "0", "1" and so on appear, read-only
  std::vector<Alias> aliases;
  std::vector<std::string> image_labels;  // NAME or NAME=VALUE, which the image must have
  bool shows_warden = false;              // as a program, at the place that a container has it

  std::optional<WarmPython> warm;
  std::optional<Bare> bare;  // for a single run
};

inline const std::string& home_of(const Policy& policy) {
  return policy.home.empty() ? policy.workspace : policy.home;
}

// Every scratch folder, the workspace first.
std::vector<std::string> scratch_folders(const Policy& policy);

// The program's whole environment.
std::vector<std::string> environment_for(const Policy& policy, const Limits& limits);

}  // namespace stockade
