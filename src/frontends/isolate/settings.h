// isolate's configuration file, over Stockade's own.
#pragma once

#include <map>

#include "backends/native/native.h"
#include "frontends/isolate/request.h"

namespace stockade::isolate {

struct Settings {
  native::Settings native;
  std::string box_root = "/var/local/lib/isolate";
  std::string lock_root;  // a folder in box_root, if empty
  uint32_t box_count = highest_id + 1;
  std::optional<uint32_t> first_group;
  bool restricted_init = false;
  std::optional<uint64_t> syscall_flags;
  std::map<uint32_t, std::vector<uint32_t>> cpus;  // by box
  std::map<uint32_t, std::vector<uint32_t>> memory_nodes;

  uint32_t id_count = 0;    // that the caller's boxes can have
  bool ids_shared = false;  // with other boxes, which take theirs from the start of the range
};

// From the text of the file alone.
Result<Settings> parse_settings(std::string_view text);

// From the first file that exists, if any does, as they hold for this caller.
Result<Settings> load_settings();

}  // namespace stockade::isolate
