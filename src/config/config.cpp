#include "config/config.h"

#include <unistd.h>

#include "base/file.h"
#include "base/path.h"
#include "base/process.h"

namespace stockade {
namespace {

constexpr const char* default_file = "/etc/stockade/config.toml";
constexpr std::string_view default_ceilings = R"({
  "cpu_time": "10m", "wall_time": "30m", "memory": "4G", "stack": "4G", "processes": 1024, "cpus": 8,
  "output": "256M", "file_size": "4G", "disk": "4G", "open_files": 16384, "core": 0})";

constexpr auto top_keys =
    names("backend", "first_id", "id_count", "cgroup_root", "state_folder", "cache_folder", "image_folder",
          "waive", "ceilings", "require_labels", "languages", "docker", "kubernetes");
constexpr auto cluster_keys = names("kubeconfig", "context", "namespace", "warden_image", "seccomp_profile",
                                    "network_policy", "relay_cpus", "schedule_timeout", "start_timeout");

Result<uint32_t> parse_id(std::string_view text, uint32_t least) {
  constexpr uint32_t most = 0x7FFF'FFFF;  // some programs take an ID as signed
  const auto number = to_number(text);
  if (!number || *number < least || *number > most)
    return invalid("'{}' is not a number from {} to {}", text, least, most);
  return static_cast<uint32_t>(*number);
}

Result<void> set_from_text(Config& config, std::string_view key, const std::string& value) {
  constexpr uint32_t first_unreserved_id = 1000;
  native::Settings& native = config.native;
  if (key == "waive") {
    TRY(add_waiver(value, config.waived, config.network_waived));
  } else if (key == "backend") {
    Options options;
    TRY(set_option(options, key, value));
    config.backend = options.backend;
  } else if (key == "first_id") {
    native.ids.first = TRY(parse_id(value, first_unreserved_id));
    native.ids_stated = true;
  } else if (key == "id_count") {
    native.ids.count = TRY(parse_id(value, 1));
  } else {
    if (!value.starts_with('/')) return invalid("'{}' is not an absolute path", value);
    if (key == "cgroup_root") native.cgroup_root = value;
    if (key == "state_folder") native.state_folder = value;
    if (key == "image_folder") native.image_folder = normal_path(value);
    if (key == "cache_folder") config.cache_folder = value;
  }
  return {};
}

Result<void> set_platform_key(Config& config, std::string_view key, const Json& given) {
  const std::string value = TRY(single_text(given));
  if (key == "host") config.docker_host = TRY(http::parse_endpoint(value)).url;
  if (key == "kubeconfig") config.cluster.kubeconfig = path_from(parent_of(config.path), value);
  if (key == "context") config.cluster.context = value;
  if (key == "namespace") config.cluster.space = value;
  if (key == "warden_image") config.pods.warden_image = value;
  if (key == "seccomp_profile") config.pods.seccomp_profile = value;
  if (key == "network_policy") config.pods.network_policy = TRY(parse_switch(value));
  if (key == "relay_cpus") config.pods.relay_millicpus = TRY(parse_thousandths(value));
  if (key == "schedule_timeout") config.pods.schedule_timeout = TRY(parse_time(value));
  if (key == "start_timeout") config.pods.start_timeout = TRY(parse_time(value));
  return {};
}

using SetKey = Result<void> (*)(Config& config, std::string_view key, const Json& value);

Result<void> read_table(Config& config, const Json& table, std::span<const std::string_view> keys,
                        SetKey set) {
  if (!table.is_object()) return invalid("expected a table");
  for (const auto& entry : table.get_object()) {
    const std::string_view key = entry.key();
    if (!contains(keys, key)) return unknown("key", key, keys);
    TRY(with_context(key, set(config, key, entry.value())));
  }
  return {};
}

Result<void> set_top_key(Config& config, std::string_view key, const Json& value) {
  if (key == "docker") return read_table(config, value, names("host"), set_platform_key);
  if (key == "kubernetes") return read_table(config, value, cluster_keys, set_platform_key);
  if (key == "languages") {
    if (!value.is_object()) return invalid("expected a table for each language");
    config.languages = value.get_object();
  } else if (key == "ceilings") {
    config.ceilings = TRY(read_limits(value)).over(config.ceilings);
  } else if (key == "require_labels") {
    config.required_labels = TRY(variables_of(value));
  } else {
    for (const std::string& text : TRY(texts_of(value, key == "waive")))
      TRY(set_from_text(config, key, text));
  }
  return {};
}

// `name` in the first of these places that the caller has: root's, that of an XDG variable, and one in the
// home.
std::string default_folder(std::string_view name, std::string_view roots, const char* variable,
                           std::string_view in_home) {
  if (geteuid() == 0) return path_from(roots, name);
  if (own_variable(variable).starts_with('/')) return path_from(own_variable(variable), name);
  return own_variable("HOME").starts_with('/') ? path_from(path_from(own_variable("HOME"), in_home), name)
                                               : "";
}

}  // namespace

std::string default_data_path(std::string_view name) {
  return default_folder(path_from("stockade", name), "/var/lib", "XDG_DATA_HOME", ".local/share");
}

Result<Config> load_config(const std::optional<std::string>& path) {
  Config config{.native = {.image_folder = default_data_path("images")},
                .ceilings = TRY(read_limits(json_in(default_ceilings))),
                .cache_folder = default_folder("stockade", "/var/cache", "XDG_CACHE_HOME", ".cache"),
                .path = path.value_or(default_file)};
  // A file that is there but cannot be read is an error: the operator's settings are never just ignored.
  if (!path && !lstat_at(default_file) && errno == ENOENT) return config;
  const Json document = TRY(with_context("config", load_document(config.path)));
  TRY(with_context(config.path, read_table(config, document, top_keys, set_top_key)));
  return config;
}

Result<void> apply_config(Options& options, const Config& config) {
  std::vector<Limit> waived;
  for (const Limit limit : every<Limit>()) {
    if (contains(options.box.confinement.waived, limit) || contains(config.waived, limit))
      waived.push_back(limit);
  }
  options.box.confinement.waived = std::move(waived);
  auto& network = options.box.network;
  network.waived |= config.network_waived;

  if (!options.allowed_hosts.empty() && options.network_stated && network.mode != NetworkMode::loopback)
    return invalid("allow_host: it goes with the network mode loopback, not {}", name(network.mode));
  if (!options.rootfs.empty()) options.box.root.system = RootFolder{options.rootfs};
  if (!options.image.empty()) options.box.root.system = Image{options.image};
  return {};
}

}  // namespace stockade
