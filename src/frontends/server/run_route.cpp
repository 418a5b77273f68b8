// POST /v1/run
#include "formats/document.h"
#include "formats/outcome_json.h"
#include "runner/box_pool.h"
#include "frontends/server/job.h"
#include "frontends/server/order.h"

namespace stockade {
namespace {

namespace json = boost::json;

Result<void> add_stream(ReplyWriter& reply, const std::string& key, const SpoolPart& stream) {
  reply.add_text(key, stream);
  if (!TRY(is_valid_text(stream))) reply.add_base64(key + "_base64", stream);
  return {};
}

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

Finished run_refusal(Error error) {
  Outcome outcome;
  outcome.fail_with(std::move(error));
  Finished finished{to_json(outcome), name(outcome.status), outcome.blame(), outcome.error};
  finished.document["files"].emplace_object();
  return finished;
}

struct RunJob : Job {
  Needs needs() const override { return order.needs(); }

  Result<Finished> run(const Context& context) override {
    const auto box =
        BoxPool::take(context.pool, "", [&] { return std::make_unique<Box>(*context.backend, *policy); });
    const Delivery delivery(order, *box, context);
    const Outcome& outcome = delivery.outcome;
    ReplyWriter reply(context.state_folder);
    reply.add(to_json(outcome));
    TRY(add_stream(reply, "stdout", delivery.output()));
    TRY(add_stream(reply, "stderr", delivery.error()));
    reply.open("files");
    TRY(delivery.for_each_file(std::bind_front(add_file, std::ref(reply))));
    reply.close();
    return Finished{{}, name(outcome.status), outcome.blame(), outcome.error, TRY(std::move(reply).finish())};
  }

  const Policy* policy = nullptr;
  Order order;
};

Result<std::string> read_bytes(const Fields& fields, std::string_view as_text, std::string_view as_base64) {
  const auto encoded = TRY(fields.text(as_base64));
  if (!encoded) return TRY(fields.text(as_text)).value_or("");
  if (fields[as_text] != nullptr) return invalid("{}: it cannot go with {}", as_base64, as_text);
  return with_context(as_base64, decoded(*encoded));
}

Result<File> read_given_file(std::string_view name, const json::value& value) {
  const Fields fields = TRY(Fields::of(&value, names("text", "base64", "executable")));
  if (fields["text"] == nullptr && fields["base64"] == nullptr) return invalid("expected text or base64");
  return File{TRY(workspace_name(name)), TRY(read_bytes(fields, "text", "base64")),
              TRY(fields.flag("executable")).value_or(false)};
}

Result<std::unique_ptr<Job>> read_run(const json::value& request, const Ceilings& ceilings) {
  const Fields fields =
      TRY(Fields::of(&request, names("command", "stdin", "stdin_base64", "limits", "files", "fetch")));
  auto job = std::make_unique<RunJob>();
  job->policy = &ceilings.run_policy;
  Order& order = job->order;
  order.command = TRY(fields.words("command"));
  if (order.command.empty() || !fields["command"]->is_array())
    return invalid("command: expected a list of words");
  order.input = TRY(read_bytes(fields, "stdin", "stdin_base64"));
  const StatedLimits asked =
      fields["limits"] != nullptr ? TRY(with_context("limits", read_limits(*fields["limits"]))) : StatedLimits();
  order.limits = TRY(with_context("limits", ceilings.grant(asked))).resolve();
  order.fetch = TRY(workspace_names(fields, "fetch"));
  if (const json::value* files = fields["files"]) {
    if (!files->is_object()) return invalid("files: expected an object, by the files' names");
    if (files->get_object().size() > most_request_items)
      return invalid("files: there are more than {}", most_request_items);
    for (const auto& [name, file] : files->get_object())
      order.files.push_back(
          TRY(with_context(str("files: {}", std::string_view(name)), read_given_file(name, file))));
  }
  return job;
}

}  // namespace

const Route run_route{"POST", "/v1/run", read_run, run_refusal};

}  // namespace stockade
