// POST /run_code, as SandboxFusion defines it.
#include <csignal>

#include "base/path.h"
#include "base/process.h"
#include "formats/exact_json.h"
#include "formats/outcome_json.h"
#include "frontends/server/router.h"
#include "jobs/judge/report.h"
#include "languages/missing_features.h"
#include "runner/compile.h"
#include "runner/retry.h"

namespace stockade::server {
namespace {

json::object fusion_head(std::string_view status, std::string_view message) {
  return {{"status", status},
          {"message", json_text(message)},
          {"executor_pod_name", text_or_null(own_variable("MY_POD_NAME"))}};
}

// For where no program was run.
json::object fusion_reply(std::string_view status, std::string_view message, Json compile_result = {}) {
  json::object reply = fusion_head(status, message);
  reply["compile_result"] = std::move(compile_result);
  reply["run_result"] = nullptr;
  reply["files"].emplace_object();
  return reply;
}

JobResult fusion_refusal(Error error) {
  const std::string message = error.describe();
  JobResult result = plain_refusal(std::move(error));
  result.document = fusion_reply("SandboxError", message);
  return result;
}

// verl tries again only after 504, and takes any other error for a failed test.
unsigned fusion_code(const Error& error, unsigned usual) {
  if (error.retryable()) return 504;
  if (error.blame() == Blame::infrastructure) return 200;
  return usual == 400 ? 422 : usual;
}

// The protocol can only report a time limit, so a program that reached any other is reported as killed.
json::object command_result(const Outcome& outcome) {
  const bool late = judge::verdict_for(outcome.status) == judge::Verdict::time_limit;
  int code = outcome.exit_code.value_or(-outcome.signal.value_or(0));
  if (code == 0 && outcome.status != Status::ok) code = -SIGKILL;
  return {{"status", late ? "TimeLimitExceeded" : "Finished"},
          {"execution_time", in_seconds(outcome.wall_time)},
          {"return_code", late ? Json() : Json(code)}};
}

Json compile_result(const std::optional<Outcome>& outcome) {
  if (!outcome) return nullptr;
  json::object result = command_result(*outcome);
  result["stdout"] = json_text(outcome->standard_output.value_or(""));
  result["stderr"] = json_text(outcome->standard_error.value_or(""));
  return result;
}

// What the protocol has no field for.
std::string remarks_on(const Outcome& outcome, const Limits& limits) {
  Words remarks;
  if (outcome.deciding_limit()) remarks.push_back(judge::how_it_ended(outcome, limits));
  if (outcome.no_loopback)
    remarks.emplace_back("the program had no loopback, since this backend cannot give one");
  if (!outcome.not_copied.empty())
    remarks.push_back(str("not fetched, being missing or too large: {}", join(outcome.not_copied, ", ")));
  return join(remarks, "; ");
}

// An absolute name must be in scratch, and stays absolute.
Result<std::string> fusion_name(std::string_view given) {
  if (!given.starts_with('/')) return workspace_name(given);
  std::string path = normal_path(given);
  const Words folders = usual_scratch();
  if (std::ranges::any_of(folders,
                          [&](const std::string& folder) { return is_within(parent_of(path), folder); }))
    return path;
  return invalid("'{}' is neither relative nor inside {}", given.substr(0, 200), join(folders, ", "));
}

// SandboxFusion gives the code a name that no file of the request has.
std::string free_name(const Language& language, const RunRequest& request) {
  std::set<std::string_view> taken(request.fetch.begin(), request.fetch.end());
  for (const File& file : request.files)
    taken.insert(std::string_view(file.name).substr(0, file.name.find('/')));
  std::string name = language.source;
  while (taken.contains(name)) name = str("main_{}{}", random_name(), extension_of(language.source));
  return name;
}

Result<JobResult> attempt(const RunCodeJob& job, const Context& context) {
  const RunRequest& request = job.request;
  Sources sources = normalize_sources(job.language, {{free_name(job.language, request), job.code}});
  TRY(choose_entry(sources));
  SpooledOutput spooled(context.state_folder);
  const auto [compiled, ran] = TRY(compile_and_run(context, sources, request.files, job.compile_limits,
                                                   request.limits, spooled.channels_for(request, context)));
  if (!ran) {
    TRY(check_compiler_knows(sources, compiled.value_or(Outcome())));
    return JobResult{fusion_reply("Failed", "", compile_result(compiled)),
                     name(judge::Verdict::compile_error), Blame::program};
  }

  const Outcome& outcome = *ran;
  ReplyWriter reply(context.state_folder);
  reply.add(
      fusion_head(outcome.status == Status::ok ? "Success" : "Failed", remarks_on(outcome, request.limits)));
  reply.add({{"compile_result", compile_result(compiled)}});
  reply.open("run_result");
  reply.add(command_result(outcome));
  reply.add_text("stdout", spooled.output(outcome));
  if (outcome.standard_error) {  // the program could not be started, and this says why
    reply.add({{"stderr", json_text(*outcome.standard_error)}});
  } else {
    reply.add_text("stderr", spooled.error(outcome));
  }
  reply.close();
  reply.open("files");
  TRY(spooled.for_each_file(outcome, [&](const FetchedFile& file) {
    const auto [first, last] = job.asked_names.equal_range(file.name);
    for (const auto& [name, asked] : std::ranges::subrange(first, last))
      reply.add_base64(asked, file.content);
    if (first == last)
      reply.add_base64(path_of_archived(file.name), file.content);  // it is in a folder that was asked for
    return Result<void>();
  }));
  reply.close();
  return JobResult{{}, name(outcome.status), outcome.blame(), {}, TRY(std::move(reply).finish())};
}

// A timeout is wall time, so the CPU limit is set high enough never to stop a program earlier.
Result<StatedLimits> read_timeout(const Fields& fields, std::string_view key, const Ceilings& ceilings) {
  const double seconds = TRY(fields.amount(key)).value_or(10);
  StatedLimits limits;
  TRY(with_context(key, limits.set(Limit::wall_time, str("{:.3f}", seconds))));
  const double cpus = static_cast<double>(ceilings.flags.resolve().millicpus) / 1000;
  TRY(with_context(key, limits.set(Limit::cpu_time, str("{:.3f}", seconds * std::max(cpus, 1.0)))));
  TRY(with_context(key, limits.within(ceilings.ceilings)));
  return limits;
}

Result<std::vector<File>> read_fusion_files(const Json* given) {
  std::vector<File> files;
  if (given == nullptr) return files;
  if (!given->is_object()) return invalid("expected an object of base64 texts");
  if (given->get_object().size() > most_request_items)
    return invalid("there are more than {}", most_request_items);
  for (const auto& [name, content] : given->get_object()) {
    if (content.is_null()) continue;
    if (!is_text(content)) return invalid("{}: expected base64 text", std::string_view(name));
    files.push_back({TRY(fusion_name(name)), TRY(with_context(name, decoded(content.get_string())))});
  }
  return files;
}

Result<Job> read_fusion(const RequestData& data, const Ceilings& ceilings) {
  if (!data.body.is_object()) return invalid("expected an object with code and language");
  const Fields fields(data.body.get_object());  // SandboxFusion ignores any other key
  RunCodeJob job;
  job.language = for_run_code(
      *TRY(with_context("language", ceilings.catalog->named(TRY(fields.needed_text("language"))))));
  job.code = TRY(fields.needed_text("code"));
  job.compile_limits = TRY(read_timeout(fields, "compile_timeout", ceilings));
  StatedLimits asked = TRY(read_timeout(fields, "run_timeout", ceilings));
  // To SandboxFusion, -1 or no value means no limit.
  const double megabytes = TRY(fields.number("memory_limit_MB")).value_or(-1);
  const std::string memory =
      megabytes > 0 ? str("{:.0f}M", megabytes) : format_limit(ceilings.ceilings.resolve(), Limit::memory);
  TRY(with_context("memory_limit_MB", asked.set(Limit::memory, memory)));
  job.request = {.limits = with_language_extras(TRY(ceilings.grant(asked)).resolve(), job.language),
                 .input = TRY(fields.text("stdin")).value_or(""),
                 .files = TRY(with_context("files", read_fusion_files(fields["files"])))};
  const Words asked_names = TRY(fields.words("fetch_files"));
  if (asked_names.size() > most_request_items)
    return invalid("fetch_files: there are more than {}", most_request_items);
  for (const std::string& given : std::set(asked_names.begin(), asked_names.end())) {
    const std::string& path =
        job.request.fetch.emplace_back(TRY(with_context("fetch_files", fusion_name(given))));
    job.asked_names.emplace(archived_name(path), given);
  }
  return job;
}

}  // namespace

Needs needs_of(const RunCodeJob& job) {
  Bytes size = job.code.size();
  for (const auto& [name, asked] : job.asked_names) size += 128 + name.size() + asked.size();
  Needs needs = needs_of(job.request);
  needs.while_waiting += size;
  needs.while_running += 4 * size;
  // verl waits for both timeouts and 10 seconds more.
  needs.longest_wait = job.language.is_compiled() ? 8s : 8s + job.compile_limits.resolve().wall_time;
  return needs;
}

Result<JobResult> run_job(const RunCodeJob& job, const Context& context, const Ceilings& /*ceilings*/) {
  std::vector<Error> faults;
  return with_retries(faults, context.cancel_fd, [&] { return attempt(job, context); });
}

const Route run_code_route{"POST", "/run_code", read_fusion, fusion_refusal, fusion_code, true};

}  // namespace stockade::server
