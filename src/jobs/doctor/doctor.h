// What this host can do, found by trying. Nothing here changes the host.
#pragma once

#include "box/backend.h"

namespace stockade::doctor {

enum class Health : uint8_t { ok, warning, failed };
constexpr auto names_of(Health) { return names("ok", "warning", "failed"); }

struct Finding {
  std::string name;
  Health health = Health::ok;
  std::string message;
  std::string remedy;
};

// Exceeds each limit in a real box, with the image of `given`. A limit that it waives gives only a warning.
std::vector<Finding> prove_limits(const Backend& backend, const BoxSpec& given);

// The kernel charges a file in memory to whoever writes it, whatever the policy calls its folder.
Finding check_state_folder(const std::string& folder);

// The settings that make times vary from run to run, read from the /proc and /sys beneath `root`.
std::vector<Finding> check_steadiness(const std::string& root);

}  // namespace stockade::doctor
