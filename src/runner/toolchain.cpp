#include "runner/toolchain.h"

#include "box/excerpt.h"

namespace stockade {

Limits compile_limits(const Language& language, const StatedLimits& stated) {
  StatedLimits usual;
  for (const auto& [limit, value] : {std::pair(Limit::cpu_time, "30s"),
                                     {Limit::memory, "2G"},
                                     {Limit::stack, "64M"},
                                     {Limit::file_size, "256M"},
                                     {Limit::disk, "512M"}})
    best_effort(usual.set(limit, value));
  return stated.over(language.compile_limits).over(usual).resolve();
}

Result<Outcome> run_tool(const Context& context, Errand errand) {
  const Sources& sources = *errand.sources;
  Policy policy = TRY(with_toolchain(context.tools_policy(), *sources.language, errand.limits));
  policy.workspace = program_folder;
  policy.environment.insert(policy.environment.begin(), "HOME=/tmp");  // caches are no part of the product
  policy.mounts.insert(policy.mounts.end(), errand.mounts.begin(), errand.mounts.end());
  policy.single_run = true;

  Channels channels{.files_in = archive_of(sources.files), .files_out = std::move(errand.product)};
  if (channels.files_out) channels.fetches = {{".", "."}};
  CapturedOutput transcript;
  transcript.attach(channels);
  Box box(*context.backend, std::move(policy));
  Outcome outcome = box.run(fill_in(errand.command, sources.placeholders(errand.limits)), errand.limits,
                            std::move(channels), context.cancel_fd);
  if (outcome.error && outcome.error->is_about_the_command())
    return missing_toolchain(*sources.language, outcome.error->message);
  TRY(check_ran(outcome));
  return transcript.added_to(std::move(outcome));
}

Result<std::string> version_of(const Context& context, const Language& language) {
  const Sources none{.language = &language};
  // Without a command for it, it is enough that the first one is there.
  const std::string& tool = (language.compile.empty() ? language.run : language.compile).front();
  const Words look{"sh", "-c", R"(command -v "$0" || { echo "there is no $0" >&2; exit 1; })", tool};
  const Outcome outcome = TRY(run_tool(
      context, {language.version.empty() ? look : language.version, &none, compile_limits(language)}));
  if (outcome.status != Status::ok) return missing_toolchain(language, first_words(outcome));
  return first_words(outcome);
}

}  // namespace stockade
