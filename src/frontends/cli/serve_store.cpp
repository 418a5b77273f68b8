#include "frontends/cli/serve_store.h"

#include "base/file.h"
#include "base/path.h"
#include "config/config.h"

namespace stockade::cli {
namespace {

Words values_of(const Flags& flags, std::string_view key) {
  Words values;
  for (const Flags::Given& given : flags.given) {
    if (given.key == key) values.push_back(given.value);
  }
  return values;
}

Result<void> refuse_any_of(std::span<const OptionSpec> specs, const Flags& flags, std::string_view needed) {
  for (const OptionSpec& spec : specs) {
    if (flags[spec.key]) return invalid("{} needs {}", flag_name(spec.key), needed);
  }
  return {};
}

Result<std::vector<HostPort>> read_hosts(const Flags& flags, std::string_view key) {
  std::vector<HostPort> hosts;
  for (const std::string& text : values_of(flags, key)) {
    const bool is_any = text == "public";
    hosts.push_back(is_any ? any_public_server()
                           : TRY(with_context(flag_name(key), parse_host_pattern(text))));
  }
  return hosts;
}

Result<judge0::Settings> read_judge0(const Flags& flags, const Judging& judging) {
  const Network& network = judging.context.box.network;
  judge0::Settings settings{.callbacks = {TRY(read_hosts(flags, "allow_callback")), network.upstream},
                            .network = TRY(read_hosts(flags, "allow_network")),
                            .has_host_network = network.mode == NetworkMode::host};
  TRY(with_context("--judge0-set", configure(settings, values_of(flags, "judge0_set"), judging.ceilings)));
  if (const auto path = flags["user_token_file"])
    settings.user_tokens = TRY(with_context("--user-token-file", server::load_tokens(*path)));
  return settings;
}

Result<std::string> read_place(const Flags& flags) {
  const auto given = flags["store"];
  if (!given) {
    if (std::string path = default_data_path("submissions.db"); !path.empty()) return path;
    return invalid("there is no home directory for the store").advise("Name a file with --store.");
  }
  if (store::is_postgres_url(*given)) return *given;
  if (given->empty() || mentions(*given, "://"))
    return invalid("--store: it must be a file's path, or start with postgresql://");
  return path_from(TRY(real_path(".")), *given);
}

Result<Duration> read_time(const Flags& flags, std::string_view key, const char* usual) {
  const Duration time = TRY(with_context(flag_name(key), parse_time(flags[key].value_or(usual))));
  if (time < 1s) return invalid("{}: it must be at least 1s", flag_name(key));
  return time;
}

}  // namespace

Result<std::unique_ptr<server::Submissions>> open_submissions(const Flags& flags, const Judging& judging,
                                                              size_t queue, server::AccessRules& access) {
  if (!flags["judge0"]) TRY(refuse_any_of(judge0_flags, flags, "--judge0"));
  if (!flags["judge0"] && !flags["store"]) {
    TRY(refuse_any_of(store_flags, flags, "--store or --judge0"));
    return nullptr;
  }
  if (queue == 0) return invalid("--queue: with a store, it must be at least 1");
  store::Store::Settings settings{TRY(read_place(flags)),
                                  {store::Kind::judge},
                                  queue,
                                  TRY(read_time(flags, "lease", "15s")),
                                  TRY(read_time(flags, "keep", "168h"))};
  judge0::Settings judge0 = TRY(read_judge0(flags, judging));
  if (flags["judge0"]) {
    settings.kinds.push_back(store::Kind::judge0);
    access.token_header = judge0.token_header;
    for (const std::string& origin : values_of(flags, "allow_origin"))
      access.origins.push_back(TRY(with_context("--allow-origin", server::parse_origin(origin))));
  }
  auto submissions = std::make_unique<server::Submissions>(settings, std::move(judge0), judging.options.jobs);
  // A URL may have a password in it.
  const std::string subject = store::is_postgres_url(settings.place) ? "--store" : settings.place;
  TRY(with_context(subject, submissions->store.open()));
  return submissions;
}

Words files_of_store(const server::Submissions* submissions) {
  if (submissions == nullptr || store::is_postgres_url(submissions->store.settings().place)) return {};
  const std::string& given = submissions->store.settings().place;
  const std::string path = real_path(given).value_or(given);
  return {path, path + "-wal", path + "-shm"};
}

}  // namespace stockade::cli
