// The input or the answer of a case: a text that is taken as it is, or a file as somebody saved it.
#pragma once

#include "base/units.h"
#include "protocol/endpoint.h"

namespace stockade::judge {

class CaseData {
 public:
  CaseData() = default;
  static CaseData of_text(std::string text) { return {std::move(text), "", 0}; }
  static CaseData of_file(std::string path, Bytes size) { return {"", std::move(path), size}; }

  // A text file loses its byte order mark, gets LF for each CRLF (or for each CR, if it has no LF), and by
  // default gets a final newline. A file with a NUL near its start is not text, and is left alone.
  enum class Ending : uint8_t { newline, as_saved };
  Result<std::unique_ptr<Source>> open(Ending ending = Ending::newline) const;

  const std::string& path() const { return path_; }  // empty for a text
  const std::string& text() const { return text_; }
  Bytes rough_size() const { return path_.empty() ? text_.size() : file_size_; }
  Result<Bytes> exact_size() const;

 private:
  CaseData(std::string text, std::string path, Bytes file_size)
      : text_(std::move(text)), path_(std::move(path)), file_size_(file_size) {}

  std::string text_;
  std::string path_;
  Bytes file_size_ = 0;
};

}  // namespace stockade::judge
