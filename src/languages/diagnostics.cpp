#include "languages/diagnostics.h"

namespace stockade {
namespace {

constexpr std::string_view digits = "0123456789";

std::string_view number_at(std::string_view text, size_t at) {
  return text.substr(at, text.find_first_not_of(digits, at) - at);
}

bool is_harness_frame(std::string_view line) {
  return mentions(line, harness_mark) &&
         (line.starts_with("In file included from ") || trim(line).starts_with("from "));
}

class Renumberer {
 public:
  explicit Renumberer(const Sources& sources) : file_(sources.shifted_file), shift_(sources.shift) {}

  std::string rewrite(std::string line) {
    // gcc and rustc quote the source under a location, after its line number and a bar.
    const size_t indent = std::min(line.find_first_not_of(' '), line.size());
    const std::string margin(number_at(line, indent));
    if (std::string_view(line).substr(indent + margin.size()).starts_with(" |")) {
      if (in_file_ && !margin.empty())
        line.replace(indent, margin.size(), str("{:>{}}", shifted(margin), margin.size()));
      return line;
    }
    if (indent == 0 && mentions(line, ':')) in_file_ = false;
    for (const std::string_view separator : {":", "\", line ", ": line ", "("}) {
      const size_t at = line.find(file_ + std::string(separator));
      const size_t number = at + file_.size() + separator.size();
      const std::string old(at == std::string::npos ? "" : number_at(line, number));
      if (old.empty()) continue;
      in_file_ = true;
      line.replace(number, old.size(), shifted(old));
      if (to_number(old) <= shift_) line.replace(at, file_.size(), "prelude");
    }
    return line;
  }

 private:
  std::string shifted(const std::string& number) const {
    const uint64_t line = to_number(number).value_or(0);
    return line > shift_ ? str("{}", line - shift_) : number;
  }

  std::string file_;
  size_t shift_;
  bool in_file_ = false;
};

}  // namespace

std::string with_source_line_numbers(std::string_view text, const Sources& sources) {
  Renumberer renumberer(sources);
  std::string rewritten;
  while (!text.empty()) {
    const std::string line(text.substr(0, std::min(text.find('\n'), text.size() - 1) + 1));
    text.remove_prefix(line.size());
    if (line.starts_with(str("./{}", harness_mark)) && mentions(rewritten, " error: ")) break;
    if (!is_harness_frame(line)) rewritten += sources.shift > 0 ? renumberer.rewrite(line) : line;
  }
  return rewritten;
}

}  // namespace stockade
