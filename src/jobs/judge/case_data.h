// The input or the answer of a case: a text that is taken as it is, or a file as somebody saved it.
#pragma once

#include "base/units.h"
#include "protocol/endpoint.h"

namespace stockade::judge {

class CaseData {
 public:
  CaseData() = default;
  static CaseData of_text(std::string text);
  static CaseData of_file(std::string path, Bytes size);

  // A text file loses its byte order mark and gets LF for each CRLF, or for each CR if it has no LF. It gets
  // a final newline unless that is to be left `as_saved`. A file with a NUL near its start is not text, and
  // is left alone.
  enum class Ending : uint8_t { newline, as_saved };
  Result<std::unique_ptr<Source>> open(Ending ending = Ending::newline) const;

  const std::string& path() const { return path_; }  // empty for a text
  const std::string& text() const { return text_; }
  Bytes rough_size() const { return size_; }
  Result<Bytes> exact_size() const;

 private:
  std::string text_;
  std::string path_;
  Bytes size_ = 0;
};

}  // namespace stockade::judge
