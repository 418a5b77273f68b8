#include "runner/compile.h"

#include "runner/toolchain.h"
#include "languages/diagnostics.h"
#include "runner/precompiled_header.h"

namespace stockade {
namespace {

Outcome in_users_terms(Outcome outcome, const Sources& sources) {
  if (outcome.standard_error) outcome.standard_error = with_source_line_numbers(*outcome.standard_error, sources);
  return outcome;
}

// A compiler that is there may still lack its assembler, its linker or its headers.
Result<void> check_toolchain(const Context& context, const Language& language) {
  if (language.sample.empty()) return {};
  Sources sample = normalize_sources(language, {{language.source, language.sample}});
  TRY(choose_entry(sample));
  const Outcome outcome = TRY(run_tool(context, {language.compile, &sample, compile_limits(language)}));
  if (outcome.status != Status::ok) return missing_toolchain(language, first_words(outcome));
  return {};
}

}  // namespace

Result<std::unique_ptr<Box>> CompiledProgram::open_box(const Backend& backend, Policy policy,
                                                       const Limits& limits) const {
  policy = TRY(with_toolchain(std::move(policy), *sources_.language, limits));
  policy.inputs = program_folder;
  return std::make_unique<Box>(backend, std::move(policy), archive_->source());
}

Words CompiledProgram::command(const Limits& limits, const Words& arguments) const {
  Words words = fill_in(sources_.language->run, sources_.placeholders(limits));
  words.insert(words.end(), arguments.begin(), arguments.end());
  return words;
}

Result<Outcome> CompiledProgram::review(Outcome outcome) const {
  if (outcome.error && outcome.error->is_about_the_command()) {
    if (!sources_.language->run.front().starts_with("{program}"))
      return missing_toolchain(*sources_.language, outcome.error->message);
    outcome.standard_error = outcome.error->message + '\n';
    outcome.error.reset();
    outcome.status = Status::nonzero_exit;
    outcome.exit_code = 126;
  }
  TRY(check_ran(outcome));
  return in_users_terms(std::move(outcome), sources_);
}

Result<Compilation> without_compiling(const Context& context, Sources sources) {
  auto archive = std::make_unique<Spool>(context.state_folder);
  TRY(transfer(*archive_of(sources.files), *archive->sink()));
  return Compilation{.program = CompiledProgram(std::move(sources), std::move(archive))};
}

Result<Compilation> compile(const Context& context, Sources sources, const StatedLimits& limits) {
  const Language& language = *sources.language;
  if (language.compile.empty()) return without_compiling(context, std::move(sources));
  auto archive = std::make_unique<Spool>(context.state_folder);
  Errand errand{language.compile, &sources, compile_limits(language, limits), {}, archive->sink()};
  const auto header = precompiled_header(context, sources);
  if (header) errand.mounts.push_back(header->mount);
  Outcome outcome = in_users_terms(TRY(run_tool(context, std::move(errand))), sources);
  if (outcome.status == Status::ok)
    return Compilation{std::move(outcome), CompiledProgram(std::move(sources), std::move(archive))};
  TRY(check_toolchain(context, language));
  return Compilation{std::move(outcome)};
}

}  // namespace stockade
