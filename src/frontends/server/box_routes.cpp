// /v1/boxes and /v1/snapshots
#include <cstring>

#include "formats/document.h"
#include "formats/outcome_json.h"
#include "frontends/server/router.h"

namespace stockade::server {
namespace {

using Verb = BoxJob::Verb;

template <Verb Wanted>
Result<Job> read_plain(const RequestData& data, const Ceilings& /*ceilings*/) {
  return BoxJob{Wanted, data.client, data.parameter("id")};
}

Result<std::optional<Duration>> read_time(const Fields& fields, std::string_view key, Duration ceiling) {
  const Json* given = fields[key];
  if (given == nullptr) return std::nullopt;
  const Duration time = TRY(with_context(key, parse_time(TRY(with_context(key, single_text(*given))))));
  if (time == 0s) return invalid("{}: it must be above 0", key);
  if (time > ceiling)
    return invalid("{}: {} is above the ceiling of {}", key, format_time(time), format_time(ceiling));
  return time;
}

Result<Job> read_start(const RequestData& data, const Ceilings& ceilings) {
  constexpr Duration longest_idle_timeout = 24h;
  const Fields fields =
      TRY(Fields::of(data.body.is_null() ? nullptr : &data.body, names("image", "limits", "idle_timeout")));
  const Options& policy = ceilings.boxes->policy();
  const StatedLimits asked = TRY(read_asked_limits(fields));
  TRY(with_context("limits", asked.within(ceilings.ceilings)));
  LastingSpec spec{policy.box,
                   limits_for_lasting(ceilings.flags.over(asked).over(policy.limits), ceilings.ceilings),
                   policy.allowed_hosts,
                   TRY(read_time(fields, "idle_timeout", longest_idle_timeout)).value_or(usual_idle_timeout)};
  if (const auto image = TRY(fields.text("image")); image && image != policy.image)
    spec.box.root.system = Image{.name = *image, .may_pull = false};
  return BoxJob{.verb = Verb::start, .client = data.client, .spec = std::move(spec)};
}

Result<Job> read_exec(const RequestData& data, const Ceilings& ceilings) {
  const Fields fields = TRY(Fields::of(&data.body, names("command", "stdin", "stdin_base64", "stdin_file",
                                                         "user", "workdir", "env", "timeout")));
  BoxJob job{Verb::exec, data.client, data.parameter("id")};
  job.command = {.words = TRY(read_command(fields)),
                 .user = TRY(fields.text("user")).value_or(""),
                 .workdir = TRY(fields.text("workdir")).value_or(""),
                 .timeout = TRY(read_time(fields, "timeout", ceilings.ceilings.resolve().wall_time))};
  if (const Json* variables = fields["env"]) {
    if (!variables->is_object()) return invalid("env: expected an object, by the variables' names");
    job.command.variables = TRY(with_context("env", variables_of(*variables)));
  }
  job.input = TRY(read_bytes(fields, "stdin", "stdin_base64"));
  job.input_file = TRY(fields.text("stdin_file")).value_or("");
  if (!job.input.empty() && !job.input_file.empty()) return invalid("stdin_file: it cannot go with stdin");
  return job;
}

Result<BoxJob> read_transfer(const RequestData& data, Action action) {
  BoxJob job{Verb::transfer, data.client, data.parameter("id")};
  job.command = {action, {data.parameter("path")}, data.parameter("user")};
  if (job.command.words.front().empty()) return invalid("path: the query must have one");
  return job;
}

Result<Job> read_put(const RequestData& data, const Ceilings& /*ceilings*/) {
  BoxJob job = TRY(
      read_transfer(data, data.parameter("append") == "true" ? Action::append_to_file : Action::write_file));
  job.input = data.bytes;
  return job;
}

Result<Job> read_get(const RequestData& data, const Ceilings& /*ceilings*/) {
  BoxJob job = TRY(read_transfer(data, Action::read_file));
  if (const std::string size = data.parameter("max_size"); !size.empty())
    job.command.most_output = TRY(with_context("max_size", parse_size(size)));
  return job;
}

// The name of the system's error lets a client raise what its language would.
JobResult file_refusal(Error error) {
  const char* code =
      error.code != 0 && error.blame() == Blame::request ? strerrorname_np(error.code) : nullptr;
  JobResult result = plain_refusal(std::move(error));
  if (code != nullptr) result.document["errno"] = code;
  return result;
}

unsigned code_for_file(const Error& error, unsigned usual) {
  if (usual != 400) return usual;
  if (error.code == ENOENT) return 404;
  return error.code == EACCES || error.code == EROFS ? 403 : usual;
}

JobResult done(json::object document, unsigned code = 200) {
  document["error"] = nullptr;
  return {.document = std::move(document), .status = name(Status::ok), .code = code};
}

Result<JobResult> start_box(const BoxJob& job, const Context& context, BoxRegistry& boxes) {
  auto id = boxes.start(job.spec, job.client, context.cancel_fd);
  const Image* image = job.spec.box.root.image();
  if (!id && id.error().kind == ErrorKind::image_missing && image != nullptr && !image->may_pull)
    return invalid("image: the server has no image {}", image->name).advise("Only its operator can add one.");
  return done({{"id", TRY(std::move(id))}}, 201);
}

Result<JobResult> exec_command(const BoxJob& job, const Context& context, LastingBox& box) {
  SpooledOutput spooled(context.state_folder);
  Channels channels = spooled.channels_for({}, {});
  channels.file_sizes.clear();
  channels.inputs[0] = text_source(job.input);
  if (job.input.empty()) channels.inputs.clear();
  if (!job.input_file.empty()) channels.redirects = {{0, job.input_file}};
  const Outcome outcome =
      run_attached(TRY(box.attach()), job.command, std::move(channels), context.cancel_fd);
  ReplyWriter reply(context.state_folder);
  TRY(spooled.add_outcome(reply, outcome));
  reply.add({{"files", json::object()}});
  return JobResult{{}, name(outcome.status), outcome.blame(), outcome.error, TRY(std::move(reply).finish())};
}

Result<JobResult> transfer_file(const BoxJob& job, const Context& context, LastingBox& box) {
  Spool content(context.state_folder);
  Channels channels;
  channels.inputs[0] = text_source(job.input);
  channels.outputs[1] = content.sink();
  AttachedCommand command = job.command;
  const Bytes most = std::min(command.most_output.value_or(UINT64_MAX), box.limits().output);
  command.most_output = most;
  auto moved = check_action(
      run_attached(TRY(box.attach()), std::move(command), std::move(channels), context.cancel_fd));
  if (!moved && moved.error().code == EFBIG && job.command.action == Action::read_file)
    moved.error().message = str("{} is larger than {}", job.command.words.front(), format_size(most));
  TRY(moved);
  if (job.command.action != Action::read_file) return done({});
  return JobResult{
      .status = name(Status::ok), .written = std::move(content), .content_type = "application/octet-stream"};
}

}  // namespace

// The limits of a box bound its commands, and its background processes are in no queue either.
Needs needs_of(const BoxJob& job) {
  Bytes size = job.input.size();
  for (const Words* words : {&job.command.words, &job.command.variables}) {
    for (const std::string& word : *words) size += sizeof(std::string) + word.size();
  }
  return {.while_waiting = size, .while_running = 256_KiB + (2 * size), .processor = false};
}

Result<JobResult> run_job(const BoxJob& job, const Context& context, const Ceilings& ceilings) {
  BoxRegistry& boxes = *ceilings.boxes;
  switch (job.verb) {
    case Verb::start: return start_box(job, context, boxes);
    case Verb::list: return done({{"boxes", boxes.list(job.client)}});
    case Verb::exec: return exec_command(job, context, *TRY(boxes.find(job.id, job.client)));
    case Verb::transfer: return transfer_file(job, context, *TRY(boxes.find(job.id, job.client)));
    case Verb::snapshot: return done({{"image", TRY(boxes.snapshot(job.id, job.client))}});
    case Verb::stop: TRY(boxes.stop(job.id, job.client)); break;
    case Verb::remove_snapshot: TRY(boxes.remove_snapshot(job.id, job.client)); break;
  }
  return done({});
}

std::span<const Route> box_routes() {
  static const auto routes = std::to_array<Route>({
      {"POST", "/v1/boxes", read_start, plain_refusal, code_for_busy},
      {"GET", "/v1/boxes", read_plain<Verb::list>},
      {"DELETE", "/v1/boxes/{id}", read_plain<Verb::stop>},
      {"POST", "/v1/boxes/{id}/exec", read_exec, run_refusal},
      {"PUT", "/v1/boxes/{id}/files", read_put, file_refusal, code_for_file},
      {"GET", "/v1/boxes/{id}/files", read_get, file_refusal, code_for_file},
      {"POST", "/v1/boxes/{id}/snapshot", read_plain<Verb::snapshot>},
      {"DELETE", "/v1/snapshots/{id}", read_plain<Verb::remove_snapshot>, plain_refusal, code_for_file},
  });
  return routes;
}

}  // namespace stockade::server
