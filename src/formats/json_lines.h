// A file of JSON Lines as people have them: perhaps gzipped, with a byte order mark, CRLF or blank lines.
#pragma once

#include "base/units.h"
#include "formats/exact_json.h"
#include "formats/gzip.h"

namespace stockade {

class JsonLines {
 public:
  // A pipe is first copied to `spool_folder`, so that it can be read again.
  static Result<JsonLines> open(const std::string& path, const std::string& spool_folder);

  // For a file that was made from what is at `path`, whose lines therefore mean nothing to the user.
  static JsonLines of_records(Fd file, std::string path);

  // The file may then also be one JSON list, each of whose items is taken for a line, or have indented
  // objects.
  void allow_list() { allows_list_ = true; }

  // The next line that is not blank, without its end.
  Result<std::optional<std::string>> next_text();
  Result<std::optional<json::object>> next();

  // For a file of our own, whose writer may have been killed in the middle of a line.
  void ignore_torn_end() { whole_lines_only_ = true; }

  // For a file whose other fields are only passed on, so that NaN may as well be null.
  void forgive_python() { non_numbers_ = NonNumbers::null; }

  // For a file whose NaN and Infinity are data, as `parse_python_json` holds them.
  void keep_non_numbers() { non_numbers_ = NonNumbers::huge_exponents; }

  void rewind();

  // These are about the last line that was returned.
  std::string place() const {
    return is_list_ || is_made_ ? str("{}: item {}", path_, number_) : str("{}: line {}", path_, start_.line);
  }
  Bytes end() const { return end_; }
  Result<Json> parse_value(std::string_view text) const;
  Result<json::object> parse(std::string_view text) const;

 private:
  Result<std::optional<std::string>> next_line();
  Result<void> add_rest_of_object(std::string& text);
  Result<bool> read_more();
  Failure too_long() const;
  Result<bool> opens_list();
  Result<void> check_end_of_list() const;
  Result<std::optional<std::string>> next_item();

  std::string path_;
  Fd file_;
  GzipReader reader_{-1};
  std::string buffer_;
  size_t taken_ = 0;
  uint64_t number_ = 0;
  Bytes end_ = 0;
  TextPosition start_;  // of the last line or item
  TextPosition next_;
  std::optional<NonNumbers> non_numbers_;
  bool whole_lines_only_ = false;
  bool allows_list_ = false;
  bool is_made_ = false;
  bool is_list_ = false;
  bool list_is_closed_ = false;
};

}  // namespace stockade
