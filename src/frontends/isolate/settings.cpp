#include "frontends/isolate/settings.h"

#include <unistd.h>

#include "backends/native/subordinate_ids.h"
#include "base/file.h"
#include "base/path.h"
#include "base/process.h"
#include "config/config.h"
#include "formats/encoding.h"

namespace stockade::isolate {
namespace {

constexpr auto usual_files = names("/etc/stockade/isolate", "/usr/local/etc/isolate", "/etc/isolate");
constexpr const char* service_group = "/sys/fs/cgroup/stockade.slice/stockade-cgroup.service";
constexpr IdRange default_ids{.first = 0x7002'0000};

Result<std::string> parse_folder(std::string_view value) {
  if (!value.starts_with('/') || normal_path(value) == "/")
    return invalid("'{}' is not the absolute path of a folder below /", value);
  return normal_path(value);
}

// The file that isolate-cg-keeper writes may be missing. isolate 1.x named the parent of all hierarchies.
Result<std::string> parse_cgroup(std::string_view value) {
  constexpr std::string_view from_file = "auto:";
  if (value.starts_with(from_file)) return read_setting(std::string(value.substr(from_file.size())));
  const std::string folder = TRY(parse_folder(value));
  return folder == "/sys/fs/cgroup" ? "" : folder;
}

Result<uint32_t> parse_id(std::string_view value) {
  constexpr uint64_t first_unreserved = 1000;
  const uint64_t id = TRY(parse_count(value));
  if (id < first_unreserved) return invalid("IDs below {} are the system's", first_unreserved);
  return static_cast<uint32_t>(id);
}

Result<void> use_subordinates(Settings& settings, std::string_view user) {
  const auto users = native::subordinates_of(user, native::subordinate_users);
  const auto groups = native::subordinates_of(user, native::subordinate_groups);
  if (!users || !groups)
    return invalid("'{}' has no range in {}", user,
                   users ? native::subordinate_groups : native::subordinate_users);
  settings.native.ids = {users->first, std::min(users->count, groups->count)};
  settings.native.ids_stated = true;
  settings.first_group = groups->first;
  return {};
}

Result<void> set(Settings& settings, std::string_view key, std::string_view value) {
  const std::string_view box = key.substr(0, key.find('.'));
  const auto box_id = box.starts_with("box") ? parse_count(box.substr(3)) : invalid("no box");
  if (box_id && (key.substr(box.size()) == ".cpus" || key.substr(box.size()) == ".mems")) {
    auto& lists = key.ends_with("cpus") ? settings.cpus : settings.memory_nodes;
    lists[static_cast<uint32_t>(*box_id)] = TRY(parse_cpu_list(value));
  } else if (key == "box_root" || key == "lock_root") {
    (key == "box_root" ? settings.box_root : settings.lock_root) = TRY(parse_folder(value));
  } else if (key == "cg_root") {
    settings.native.cgroup_root = TRY(parse_cgroup(value));
  } else if (key == "first_uid") {
    settings.native.ids.first = TRY(parse_id(value));
    settings.native.ids_stated = true;
  } else if (key == "first_gid") {
    settings.first_group = TRY(parse_id(value));
  } else if (key == "subid_user") {
    TRY(use_subordinates(settings, value));
  } else if (key == "num_boxes") {
    settings.box_count = static_cast<uint32_t>(TRY(parse_count(value, highest_id + 1)));
    if (settings.box_count == 0) return invalid("there must be a box");
  } else if (key == "restricted_init") {
    settings.restricted_init = TRY(parse_count(value, 1)) == 1;
  } else if (key == "syscall_flags") {
    settings.syscall_flags = TRY(parse_syscall_flags(value));
  } else {
    return unknown("key", key,
                   names("box_root", "lock_root", "cg_root", "first_uid", "first_gid", "subid_user",
                         "num_boxes", "restricted_init", "syscall_flags", "box0.cpus", "box0.mems"));
  }
  return {};
}

Result<Settings> read_first_file() {
  std::string path = own_variable("ISOLATE_CONFIG_FILE");
  for (const std::string_view usual : usual_files) {
    if (path.empty() && lstat_at(std::string(usual))) path = usual;
  }
  if (path.empty()) return Settings();
  return with_context(path, parse_settings(TRY(as_invalid(read_file(path)))));
}

void choose_ids(Settings& settings, const native::Settings& own) {
  native::Settings& native = settings.native;
  if (NativePlan plan; geteuid() != 0) {
    // Without any, a run says what is missing.
    settings.id_count =
        native::plan_subordinates(plan) ? plan.ids.value_or(default_ids).count : default_ids.count;
    settings.ids_shared = true;
    return;
  }
  settings.ids_shared = !native.ids_stated && own.ids_stated;
  if (!native.ids_stated) native.ids = own.ids_stated ? own.ids : default_ids;
  native.ids.count = std::min(native.ids.count, settings.ids_shared ? UINT32_MAX : settings.box_count);
  settings.id_count = native.ids.count;
}

// A process can be moved only within what is delegated to its user, so root's groups are of no use to others.
std::string choose_cgroup(const std::string& stated, const native::Settings& own) {
  if (!stated.empty() && (geteuid() == 0 || access(stated.c_str(), W_OK) == 0)) return stated;
  if (own.cgroup_root.empty() && geteuid() == 0 && is_folder(service_group)) return service_group;
  return own.cgroup_root;
}

}  // namespace

Result<Settings> parse_settings(std::string_view text) {
  Settings settings;
  const std::string decoded = decode_text(text);
  for (const std::string_view whole_line : split(decoded, '\n')) {
    const std::string_view line = trim(whole_line.substr(0, whole_line.find('#')));
    if (line.empty()) continue;
    const size_t equals = line.find('=');
    const std::string_view key = trim(line.substr(0, equals));
    auto done = equals == std::string_view::npos ? invalid("expected KEY = VALUE")
                                                 : set(settings, key, trim(line.substr(equals + 1)));
    if (!done)
      TRY(with_context(
          str("line {}", std::ranges::count(std::string_view(decoded).begin(), line.begin(), '\n') + 1),
          std::move(done)));
  }
  return settings;
}

Result<Settings> load_settings() {
  const native::Settings own = TRY(load_config(std::nullopt)).native;
  Settings settings = TRY(read_first_file());
  settings.native.state_folder = own.state_folder;
  settings.native.cgroup_root = choose_cgroup(settings.native.cgroup_root, own);
  choose_ids(settings, own);
  return settings;
}

}  // namespace stockade::isolate
