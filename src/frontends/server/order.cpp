#include "frontends/server/order.h"

#include <unistd.h>

#include "formats/encoding.h"
#include "base/path.h"
#include "box/spool.h"
#include "languages/sources.h"

namespace stockade {
namespace {

constexpr Bytes kept_of_a_flood = 1_MiB;

}  // namespace

Needs Order::needs(Bytes more) const {
  Bytes size = more + input.size();
  for (const File& file : files) size += sizeof file + file.name.size() + file.content.size();
  for (const Words* words : {&command, &fetch}) {
    for (const std::string& word : *words) size += sizeof(std::string) + word.size();
  }
  return {.while_waiting = size, .while_running = 6_MiB + (4 * size), .boxes = limits.memory};
}

Delivery::Delivery(const Order& order, Box& box, const Context& context)
    : output_(context.state_folder), error_(context.state_folder), fetched_(context.state_folder) {
  Channels channels{.on_progress = context.on_progress, .fetch_limit = order.limits.output};
  give_file(channels, STDIN_FILENO, text_source(order.input), order.input.size());
  channels.outputs[STDOUT_FILENO] = output_.sink();
  channels.outputs[STDERR_FILENO] = error_.sink();
  if (!order.files.empty()) channels.files_in = archive_of(order.files);
  std::set<std::string_view> asked;
  for (const std::string& name : order.fetch) {
    if (asked.insert(name).second) channels.fetches.push_back({name, name});
  }
  channels.files_out = fetched_.sink();
  outcome = box.run(order.command, order.limits, std::move(channels), context.cancel_fd);
}

SpoolPart Delivery::kept_of(const Spool& stream) const {
  return {&stream, 0, std::min(stream.size(), outcome.truncated ? kept_of_a_flood : UINT64_MAX)};
}

Result<void> Delivery::for_each_file(const std::function<Result<void>(const FetchedFile&)>& visit) const {
  if (!check_ran(outcome)) return {};
  const auto read = [&](Bytes offset, Bytes size) { return fetched_.text(offset, size); };
  return for_each_archived_file(fetched_.size(), read, [&](const ArchivedFile& file) {
    return visit({file.name, {&fetched_, file.start, file.size}, file.executable});
  });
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

Result<std::string> decoded(std::string_view base64_text) {
  if (auto bytes = from_base64(base64_text)) return std::move(*bytes);
  return invalid("it is not valid base64");
}

}  // namespace stockade
