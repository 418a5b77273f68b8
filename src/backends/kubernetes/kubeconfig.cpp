// Finding a cluster as kubectl does.
#include "backends/kubernetes/access.h"

#include "base/file.h"
#include "base/path.h"
#include "base/process.h"
#include "formats/document.h"
#include "formats/encoding.h"

namespace stockade::kubernetes {
namespace {

// A whole file, or one of its clusters, users or contexts.
struct Section {
  Json fields;
  std::string folder;  // which its relative paths start from

  std::string operator[](std::string_view key) const { return text_of(fields, str("/{}", key)); }
  bool has(std::string_view key) const { return !part_of(fields, str("/{}", key)).is_null(); }
  std::string path(std::string_view key) const {
    return (*this)[key].empty() ? "" : path_from(folder, (*this)[key]);
  }

  // Given in place as KEY-data, or as the file KEY.
  Result<std::string> pem(std::string_view key) const {
    const std::string data = (*this)[str("{}-data", key)];
    if (data.empty()) return path(key).empty() ? std::string() : with_context(key, load_text(path(key)));
    if (auto decoded = from_base64(data)) return std::move(*decoded);
    return invalid("{}-data is not base64", key);
  }

  Result<void> refuse_any_of(std::span<const std::string_view> keys) const {
    for (const std::string_view key : keys) {
      if (has(key) && part_of(fields, str("/{}", key)) != "")
        return fail(ErrorKind::unsupported, "{} is not supported", key);
    }
    return {};
  }
};

// The first file that has a name wins.
Result<Section> section_named(const std::vector<Section>& files, std::string_view kind,
                              const std::string& name) {
  for (const Section& file : files) {
    for (const Json& each : items_of(file.fields, str("/{}s", kind))) {
      if (text_of(each, "/name") == name) return Section{part_of(each, str("/{}", kind)), file.folder};
    }
  }
  return invalid("there is no {} '{}'", kind, name);
}

Result<http::Endpoint> server_of(const Section& cluster, const Section& user) {
  TRY(cluster.refuse_any_of(names("proxy-url")));
  http::Endpoint server = TRY(with_context("server", http::parse_endpoint(cluster["server"])));
  if (!server.tls) return server;
  server.tls = {.authority = TRY(cluster.pem("certificate-authority")),
                .certificate = TRY(user.pem("client-certificate")),
                .key = TRY(user.pem("client-key")),
                .server_name = cluster["tls-server-name"],
                .verify = cluster["insecure-skip-tls-verify"] != "true"};
  return server;
}

Result<ExecPlugin> plugin_of(const Section& user, const Section& cluster, const http::Endpoint& server) {
  using json::object;
  const std::string command = user["exec/command"];
  if (command.empty()) return invalid("exec: there is no command");
  if (user["exec/interactiveMode"] == "Always")
    return fail(ErrorKind::unsupported, "exec: a plugin that always needs a terminal is not supported");

  ExecPlugin plugin{.command = {mentions(command, '/') ? user.path("exec/command") : command},
                    .install_hint = user["exec/installHint"]};
  for (const Json& word : items_of(user.fields, "/exec/args")) plugin.command.push_back(text_of(word, ""));
  for (const Json& each : items_of(user.fields, "/exec/env"))
    plugin.environment.push_back(str("{}={}", text_of(each, "/name"), text_of(each, "/value")));

  object spec{{"interactive", false}};
  if (user["exec/provideClusterInfo"] == "true") {
    object info{{"server", server.url},
                {"tls-server-name", cluster["tls-server-name"]},
                {"insecure-skip-tls-verify", cluster["insecure-skip-tls-verify"] == "true"},
                {"certificate-authority-data", base64(server.tls.value_or(http::Tls()).authority)}};
    for (const Json& each : items_of(cluster.fields, "/extensions")) {
      if (text_of(each, "/name") == "client.authentication.k8s.io/exec")
        info["config"] = part_of(each, "/extension");
    }
    spec["cluster"] = std::move(info);
  }
  const object request{{"apiVersion", user["exec/apiVersion"]}, {"kind", "ExecCredential"}, {"spec", spec}};
  plugin.environment.push_back("KUBERNETES_EXEC_INFO=" + json::serialize(request));
  return plugin;
}

Result<ClusterAccess> access_from(const std::vector<Section>& files, std::string context_name) {
  for (const Section& file : files) {
    if (context_name.empty()) context_name = file["current-context"];
  }
  if (context_name.empty()) return invalid("there is no current-context");
  const Section context = TRY(section_named(files, "context", context_name));
  const Section cluster = TRY(section_named(files, "cluster", context["cluster"]));
  const Section user =
      context["user"].empty() ? Section() : TRY(section_named(files, "user", context["user"]));
  TRY(user.refuse_any_of(names("auth-provider", "username", "as")));

  ClusterAccess access{
      .server = TRY(server_of(cluster, user)), .token = user["token"], .token_file = user.path("tokenFile")};
  if (!context["namespace"].empty()) access.space = context["namespace"];
  if (user.has("exec") && access.token.empty()) access.plugin = TRY(plugin_of(user, cluster, access.server));
  return access;
}

Result<ClusterAccess> access_from_files(const Words& paths, const std::string& context) {
  std::vector<Section> files;
  for (const std::string& path : paths) {
    const std::string text = TRY(with_context("kubeconfig", load_text(path)));
    files.push_back({TRY(with_context(path, parse_yaml(text))), parent_of(path)});
  }
  return with_context(join(paths, ", "), access_from(files, context));
}

Result<ClusterAccess> access_from_inside() {
  const std::string account = "/var/run/secrets/kubernetes.io/serviceaccount/";
  const std::string host = own_variable("KUBERNETES_SERVICE_HOST");
  if (host.empty() || !lstat_at(account + "token"))
    return invalid("there is no kubeconfig, and no service account of a Pod")
        .advise("Set KUBECONFIG, or kubernetes.kubeconfig in the configuration.");
  ClusterAccess access{.server = TRY(http::parse_endpoint(
                           "https://" + host_and_port(host, own_variable("KUBERNETES_SERVICE_PORT")))),
                       .space = std::string(trim(TRY(load_text(account + "namespace")))),
                       .token_file = account + "token"};
  access.server.tls = {.authority = TRY(load_text(account + "ca.crt"))};
  return access;
}

// A file that is named and missing must not lead to some other cluster.
Words kubeconfig_paths(const ClusterChoice& choice) {
  if (!choice.kubeconfig.empty()) return {choice.kubeconfig};
  const std::string listed = own_variable("KUBECONFIG");
  const std::string candidates = listed.empty() ? path_from(own_variable("HOME"), ".kube/config") : listed;
  Words paths;
  for (const std::string_view path : split(candidates, ':')) {
    if (lstat_at(std::string(path))) paths.emplace_back(path);
  }
  if (paths.empty() && !listed.empty()) paths.push_back(listed);
  return paths;
}

}  // namespace

Result<ClusterAccess> find_cluster(const ClusterChoice& choice) {
  const Words paths = kubeconfig_paths(choice);
  ClusterAccess access = TRY(paths.empty() ? access_from_inside() : access_from_files(paths, choice.context));
  if (!choice.space.empty()) access.space = choice.space;
  return access;
}

}  // namespace stockade::kubernetes
