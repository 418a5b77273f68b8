// POST /run_code, as SandboxFusion defines it.
#include <csignal>
#include <set>

#include "base/path.h"
#include "base/process.h"
#include "formats/exact_json.h"
#include "formats/outcome_json.h"
#include "jobs/judge/report.h"
#include "runner/box_pool.h"
#include "runner/compile.h"
#include "runner/retry.h"
#include "frontends/server/job.h"
#include "frontends/server/order.h"

namespace stockade {
namespace {

namespace json = boost::json;

json::object fusion_head(std::string_view status, std::string_view message) {
  return {{"status", status},
          {"message", json_text(message)},
          {"executor_pod_name", text_or_null(own_variable("MY_POD_NAME"))}};
}

// For where no program was run.
json::object fusion_reply(std::string_view status, std::string_view message,
                          json::value compile_result = {}) {
  json::object reply = fusion_head(status, message);
  reply["compile_result"] = std::move(compile_result);
  reply["run_result"] = nullptr;
  reply["files"].emplace_object();
  return reply;
}

Finished fusion_refusal(Error error) {
  const std::string message = error.describe();
  Finished finished = plain_refusal(std::move(error));
  finished.document = fusion_reply("SandboxError", message);
  return finished;
}

// verl tries again only after 504, and takes any other error for a failed test.
unsigned fusion_code(const Error& error, unsigned usual) {
  if (error.retryable()) return 504;
  if (error.blame() == Blame::infrastructure) return 200;
  return usual == 400 ? 422 : usual;
}

// It has no word for any limit but time, so a program that met another was killed, whatever it returned.
json::object command_result(const Outcome& outcome) {
  const bool late = verdict_for(outcome.status) == Verdict::time_limit;
  int code = outcome.exit_code.value_or(-outcome.signal.value_or(0));
  if (code == 0 && outcome.status != Status::ok) code = -SIGKILL;
  return {{"status", late ? "TimeLimitExceeded" : "Finished"},
          {"execution_time", in_seconds(outcome.wall_time)},
          {"return_code", late ? json::value() : json::value(code)}};
}

json::value compile_result(const std::optional<Outcome>& outcome) {
  if (!outcome) return nullptr;
  json::object result = command_result(*outcome);
  result["stdout"] = json_text(outcome->standard_output.value_or(""));
  result["stderr"] = json_text(outcome->standard_error.value_or(""));
  return result;
}

// What the protocol has no field for.
std::string remarks_on(const Outcome& outcome, const Limits& limits) {
  Words remarks;
  if (outcome.deciding_limit()) remarks.push_back(how_it_ended(outcome, limits));
  if (outcome.no_loopback)
    remarks.emplace_back("the program had no loopback, since this backend cannot give one");
  if (!outcome.not_copied.empty())
    remarks.push_back(str("not fetched, being missing or too large: {}", join(outcome.not_copied, ", ")));
  return join(remarks, "; ");
}

// SandboxFusion gives the code a name that no file of the request has.
std::string free_name(const Language& language, const Order& order) {
  std::set<std::string_view> taken(order.fetch.begin(), order.fetch.end());
  for (const File& file : order.files)
    taken.insert(std::string_view(file.name).substr(0, file.name.find('/')));
  std::string name = language.source;
  while (taken.contains(name)) name = str("main_{}{}", random_name(), extension_of(language.source));
  return name;
}

struct FusionJob : Job {
  // For the others, compiling is only a check of the syntax.
  bool is_compiled() const {
    return language.run.front().starts_with("{program}") || language.dialect == Dialect::java;
  }

  // verl waits for both timeouts and 10 seconds more.
  std::optional<Duration> patience() const override { return is_compiled() ? 8s : 8s + compile_timeout; }

  Needs needs() const override {
    Bytes size = code.size();
    for (const auto& [name, asked] : asked_names) size += 128 + name.size() + asked.size();
    return order.needs(size);
  }

  Result<Finished> run(const Context& context) override {
    std::vector<Error> faults;
    return with_retries(faults, context.cancel_fd, [&] { return attempt(context); });
  }

  Result<Finished> attempt(const Context& context) {
    Sources sources = normalize_sources(language, {{free_name(language, order), code}});
    TRY(choose_entry(sources));
    Order now = order;
    if (!is_compiled()) {
      now.files.push_back(sources.files.front());
      const Compilation plain = TRY(without_compiling(context, std::move(sources)));
      return run_in(*TRY(lease_for(context, language, order.limits)), plain, std::move(now), context);
    }
    sources.files.insert(sources.files.begin(), order.files.begin(), order.files.end());  // headers and jars
    const Compilation compiled = TRY(compile(context, std::move(sources), compile_limits));
    if (!compiled.program) {
      return Finished{fusion_reply("Failed", "", compile_result(compiled.outcome)),
                      name(Verdict::compile_error), Blame::program};
    }
    return run_in(*TRY(compiled.program->open_box(*context.backend, context.policy, order.limits)), compiled,
                  std::move(now), context);
  }

  Result<Finished> run_in(Box& box, const Compilation& compiled, Order now, const Context& context) const {
    if (!compiled.program) return invalid("code: it is no program");
    now.command = compiled.program->command(now.limits, {});
    const Delivery delivery(now, box, context);
    const Outcome outcome = TRY(compiled.program->review(delivery.outcome));
    ReplyWriter reply(context.state_folder);
    reply.add(
        fusion_head(outcome.status == Status::ok ? "Success" : "Failed", remarks_on(outcome, now.limits)));
    reply.add({{"compile_result", compile_result(compiled.outcome)}});
    reply.open("run_result");
    reply.add(command_result(outcome));
    reply.add_text("stdout", delivery.output());
    if (outcome.standard_error) {  // the program could not be started, and this says why
      reply.add({{"stderr", json_text(*outcome.standard_error)}});
    } else {
      reply.add_text("stderr", delivery.error());
    }
    reply.close();
    reply.open("files");
    TRY(delivery.for_each_file([&](const FetchedFile& file) {
      const auto [first, last] = asked_names.equal_range(file.name);
      for (const auto& [name, asked] : std::ranges::subrange(first, last))
        reply.add_base64(asked, file.content);
      if (first == last) reply.add_base64(file.name, file.content);  // it is in a folder that was asked for
      return Result<void>();
    }));
    reply.close();
    return Finished{{}, name(outcome.status), outcome.blame(), {}, TRY(std::move(reply).finish())};
  }

  Language language;
  std::string code;
  Order order;
  std::multimap<std::string, std::string> asked_names;  // of the files to fetch, by their plain names
  StatedLimits compile_limits;
  Duration compile_timeout{};
};

// A timeout is on the clock, and no program may be stopped earlier for its CPU time.
Result<StatedLimits> read_timeout(const Fields& fields, std::string_view key, const Ceilings& ceilings) {
  const double seconds = TRY(fields.amount(key)).value_or(10);
  StatedLimits limits;
  TRY(with_context(key, limits.set(Limit::wall_time, str("{:.3f}", seconds))));
  const double cpus = static_cast<double>(ceilings.flags.resolve().millicpus) / 1000;
  TRY(with_context(key, limits.set(Limit::cpu_time, str("{:.3f}", seconds * std::max(cpus, 1.0)))));
  TRY(with_context(key, limits.within(ceilings.ceilings)));
  return limits;
}

Result<std::vector<File>> read_fusion_files(const json::value* given) {
  std::vector<File> files;
  if (given == nullptr) return files;
  if (!given->is_object()) return invalid("expected an object of base64 texts");
  if (given->get_object().size() > most_request_items)
    return invalid("there are more than {}", most_request_items);
  for (const auto& [name, content] : given->get_object()) {
    if (content.is_null()) continue;
    if (!is_text(content)) return invalid("{}: expected base64 text", std::string_view(name));
    files.push_back({TRY(workspace_name(name)), TRY(with_context(name, decoded(content.get_string())))});
  }
  return files;
}

Result<std::unique_ptr<Job>> read_fusion(const json::value& request, const Ceilings& ceilings) {
  if (!request.is_object()) return invalid("expected an object with code and language");
  const Fields fields(request.get_object());  // SandboxFusion passes over any other key
  auto job = std::make_unique<FusionJob>();
  job->language =
      for_run_code(*TRY(with_context("language", ceilings.catalog->named(TRY(fields.needed_text("language"))))));
  job->code = TRY(fields.needed_text("code"));
  job->compile_limits = TRY(read_timeout(fields, "compile_timeout", ceilings));
  job->compile_timeout = job->compile_limits.resolve().wall_time;
  StatedLimits asked = TRY(read_timeout(fields, "run_timeout", ceilings));
  if (const double megabytes = TRY(fields.number("memory_limit_MB")).value_or(-1); megabytes > 0)
    TRY(with_context("memory_limit_MB", asked.set(Limit::memory, str("{:.0f}M", megabytes))));
  job->order = {.limits = with_language_extras(TRY(ceilings.grant(asked)).resolve(), job->language),
                .input = TRY(fields.text("stdin")).value_or(""),
                .files = TRY(with_context("files", read_fusion_files(fields["files"]))),
                .fetch = TRY(workspace_names(fields, "fetch_files"))};
  const Words asked_names = TRY(fields.words("fetch_files"));
  for (const std::string& given : std::set(asked_names.begin(), asked_names.end()))
    job->asked_names.emplace(normal_path(given), given);
  return job;
}

}  // namespace

const Route fusion_route{"POST", "/run_code", read_fusion, fusion_refusal, fusion_code};

}  // namespace stockade
