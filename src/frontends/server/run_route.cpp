// POST /v1/run
#include "formats/outcome_json.h"
#include "frontends/server/router.h"

namespace stockade::server {
namespace {

Result<void> add_file(ReplyWriter& reply, const FetchedFile& file) {
  reply.open(file.name);
  if (TRY(is_valid_text(file.content))) {
    reply.add_text("text", file.content);
  } else {
    reply.add_base64("base64", file.content);
  }
  reply.add({{"executable", file.executable}});
  reply.close();
  return {};
}

Result<File> read_given_file(std::string_view name, const Json& value) {
  const Fields fields = TRY(Fields::of(&value, names("text", "base64", "executable")));
  if (fields["text"] == nullptr && fields["base64"] == nullptr) return invalid("expected text or base64");
  return File{TRY(workspace_name(name)), TRY(read_bytes(fields, "text", "base64")),
              TRY(fields.flag("executable")).value_or(false)};
}

Result<Job> read_run(const RequestData& data, const Ceilings& ceilings) {
  const Fields fields =
      TRY(Fields::of(&data.body, names("command", "stdin", "stdin_base64", "limits", "files", "fetch")));
  RunRequest job;
  job.command = TRY(read_command(fields));
  job.input = TRY(read_bytes(fields, "stdin", "stdin_base64"));
  const StatedLimits asked = TRY(read_asked_limits(fields));
  job.limits = TRY(with_context("limits", ceilings.grant(asked))).resolve();
  job.fetch = TRY(workspace_names(fields, "fetch"));
  if (const Json* files = fields["files"]) {
    if (!files->is_object()) return invalid("files: expected an object, by the files' names");
    if (files->get_object().size() > most_request_items)
      return invalid("files: there are more than {}", most_request_items);
    for (const auto& [name, file] : files->get_object())
      job.files.push_back(
          TRY(with_context(str("files: {}", std::string_view(name)), read_given_file(name, file))));
  }
  return job;
}

}  // namespace

JobResult run_refusal(Error error) {
  Outcome outcome;
  outcome.fail_with(std::move(error));
  JobResult result{to_json(outcome), name(outcome.status), outcome.blame(), outcome.error};
  result.document["files"].emplace_object();
  return result;
}

Needs needs_of(const RunRequest& job) {
  Bytes size = job.input.size();
  for (const File& file : job.files) size += sizeof file + file.name.size() + file.content.size();
  for (const Words* words : {&job.command, &job.fetch}) {
    for (const std::string& word : *words) size += sizeof(std::string) + word.size();
  }
  return {.while_waiting = size, .while_running = 6_MiB + (4 * size), .boxes = job.limits.memory};
}

Result<JobResult> run_job(const RunRequest& job, const Context& context, const Ceilings& ceilings) {
  SpooledOutput spooled(context.state_folder);
  RunSpec spec{.box = ceilings.run_box,
               .command = job.command,
               .limits = job.limits,
               .channels = spooled.channels_for(job, context)};
  if (!job.files.empty()) spec.channels.files_in = archive_of(job.files);
  const Outcome outcome = run_in_box(context, std::move(spec)).outcome;

  ReplyWriter reply(context.state_folder);
  TRY(spooled.add_outcome(reply, outcome));
  reply.open("files");
  TRY(spooled.for_each_file(outcome, std::bind_front(add_file, std::ref(reply))));
  reply.close();
  return JobResult{{}, name(outcome.status), outcome.blame(), outcome.error, TRY(std::move(reply).finish())};
}

const Route run_route{"POST", "/v1/run", read_run, run_refusal};

}  // namespace stockade::server
