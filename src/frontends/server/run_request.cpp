#include "frontends/server/run_request.h"

#include <unistd.h>

#include "base/path.h"
#include "formats/document.h"
#include "formats/encoding.h"
#include "formats/outcome_json.h"

namespace stockade::server {

constexpr std::string_view root_mark = "stockade-root";

Channels SpooledOutput::channels_for(const RunRequest& request, const Context& context) {
  Channels channels{.on_progress = context.on_progress, .fetch_limit = request.limits.output};
  give_file(channels, STDIN_FILENO, text_source(request.input), request.input.size());
  channels.outputs[STDOUT_FILENO] = output_.sink();
  channels.outputs[STDERR_FILENO] = error_.sink();
  std::set<std::string_view> asked;
  for (const std::string& name : request.fetch) {
    if (asked.insert(name).second) channels.fetches.push_back({name, archived_name(name)});
  }
  channels.files_out = fetched_.sink();
  return channels;
}

SpoolPart SpooledOutput::kept_of(const Spool& stream, const Outcome& outcome) {
  constexpr Bytes kept_if_truncated = 1_MiB;
  return {&stream, 0, std::min(stream.size(), outcome.truncated ? kept_if_truncated : UINT64_MAX)};
}

Result<void> SpooledOutput::add_outcome(ReplyWriter& reply, const Outcome& outcome) const {
  reply.add(to_json(outcome));
  for (const auto& [key, stream] : {std::pair("stdout", output(outcome)), {"stderr", error(outcome)}}) {
    reply.add_text(key, stream);
    if (!TRY(is_valid_text(stream))) reply.add_base64(str("{}_base64", key), stream);
  }
  return {};
}

Result<void> SpooledOutput::for_each_file(
    const Outcome& outcome, const std::function<Result<void>(const FetchedFile&)>& visit) const {
  if (!check_ran(outcome)) return {};
  const auto read = [&](Bytes offset, Bytes size) { return fetched_.text(offset, size); };
  return for_each_archived_file(fetched_.size(), read, [&](const ArchivedFile& file) {
    return visit({file.name, {&fetched_, file.start, file.size}, file.executable});
  });
}

std::string archived_name(const std::string& path) {
  return path.starts_with('/') ? str("{}{}", root_mark, path) : path;
}

std::string_view path_of_archived(std::string_view name) {
  return name.starts_with(root_mark) ? name.substr(root_mark.size()) : name;
}

Result<std::string> workspace_name(std::string_view given) {
  std::string name = normal_path(given);
  if (!is_plain_name(name))
    return invalid("'{}' is not a relative path inside the workspace", given.substr(0, 200));
  return name;
}

Result<Words> workspace_names(const Fields& fields, std::string_view key) {
  Words names;
  for (const std::string& given : TRY(fields.words(key)))
    names.push_back(TRY(with_context(key, workspace_name(given))));
  if (names.size() > most_request_items)
    return invalid("{}: there are more than {}", key, most_request_items);
  return names;
}

Result<Words> read_command(const Fields& fields) {
  Words command = TRY(fields.words("command"));
  if (command.empty() || !fields["command"]->is_array()) return invalid("command: expected a list of words");
  return command;
}

Result<StatedLimits> read_asked_limits(const Fields& fields) {
  const Json* limits = fields["limits"];
  return limits != nullptr ? with_context("limits", read_limits(*limits)) : StatedLimits();
}

Result<std::string> decoded(std::string_view base64_text) {
  if (auto bytes = from_base64(base64_text)) return std::move(*bytes);
  return invalid("it is not valid base64");
}

Result<std::string> read_bytes(const Fields& fields, std::string_view as_text, std::string_view as_base64) {
  const auto encoded = TRY(fields.text(as_base64));
  if (!encoded) return TRY(fields.text(as_text)).value_or("");
  if (fields[as_text] != nullptr) return invalid("{}: it cannot go with {}", as_base64, as_text);
  return with_context(as_base64, decoded(*encoded));
}

}  // namespace stockade::server
