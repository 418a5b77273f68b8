// One command with files, whose output and files come back in a reply.
#pragma once

#include "box/box.h"
#include "formats/fields.h"
#include "runner/context.h"
#include "languages/language.h"
#include "frontends/server/job.h"
#include "frontends/server/reply_writer.h"

namespace stockade {

struct Order {
  Words command;
  Limits limits;
  std::string input;
  std::vector<File> files;
  Words fetch;

  Needs needs(Bytes more = 0) const;
};

struct FetchedFile {
  std::string name;
  SpoolPart content;
  bool executable = false;
};

class Delivery {
 public:
  // What is fetched may have as much as the output limit. Of a flood, only the start is kept.
  Delivery(const Order& order, Box& box, const Context& context);

  SpoolPart output() const { return kept_of(output_); }
  SpoolPart error() const { return kept_of(error_); }
  Result<void> for_each_file(const std::function<Result<void>(const FetchedFile&)>& visit) const;

  Outcome outcome;

 private:
  SpoolPart kept_of(const Spool& stream) const;

  Spool output_;
  Spool error_;
  Spool fetched_;
};

// A request's name for a file of the workspace.
Result<std::string> workspace_name(std::string_view given);
Result<Words> workspace_names(const Fields& fields, std::string_view key);

Result<std::string> decoded(std::string_view base64_text);

}  // namespace stockade
