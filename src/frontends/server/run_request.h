// One command with files, whose output and files come back in a reply.
#pragma once

#include "formats/fields.h"
#include "frontends/server/reply_writer.h"
#include "runner/run.h"

namespace stockade::server {

// The most cases, tests, files or names to fetch that one request may have.
constexpr size_t most_request_items = 10'000;

struct RunRequest {
  Words command;
  Limits limits;
  std::string input;
  std::vector<File> files;
  Words fetch;
};

struct FetchedFile {
  std::string name;
  SpoolPart content;
  bool executable = false;
};

// A run's output and the files that it fetched, which may have as much as the output limit.
class SpooledOutput {
 public:
  explicit SpooledOutput(const std::string& folder) : output_(folder), error_(folder), fetched_(folder) {}

  // Sets everything but the files to copy in. The channels must not outlive this object.
  Channels channels_for(const RunRequest& request, const Context& context);

  // If the program went over its output limit, only the start is kept.
  SpoolPart output(const Outcome& outcome) const { return kept_of(output_, outcome); }
  SpoolPart error(const Outcome& outcome) const { return kept_of(error_, outcome); }
  Result<void> add_outcome(ReplyWriter& reply, const Outcome& outcome) const;  // with those two
  Result<void> for_each_file(const Outcome& outcome,
                             const std::function<Result<void>(const FetchedFile&)>& visit) const;

 private:
  static SpoolPart kept_of(const Spool& stream, const Outcome& outcome);

  Spool output_;
  Spool error_;
  Spool fetched_;
};

// The names in an archive are relative, so a file that is fetched by its absolute path has another there.
std::string archived_name(const std::string& path);
std::string_view path_of_archived(std::string_view name);

// A request's name for a file of the workspace.
Result<std::string> workspace_name(std::string_view given);
Result<Words> workspace_names(const Fields& fields, std::string_view key);

// The fields `command` and `limits`.
Result<Words> read_command(const Fields& fields);
Result<StatedLimits> read_asked_limits(const Fields& fields);

Result<std::string> decoded(std::string_view base64_text);

// From whichever of the two fields is there.
Result<std::string> read_bytes(const Fields& fields, std::string_view as_text, std::string_view as_base64);

}  // namespace stockade::server
