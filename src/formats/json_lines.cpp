#include "formats/json_lines.h"

#include "base/file.h"
#include "base/unnamed_file.h"
#include "formats/encoding.h"
#include "formats/exact_json.h"

namespace stockade {
namespace {

constexpr Bytes longest_line = 256_MiB;

Result<Fd> rereadable(Fd file, const std::string& spool_folder) {
  if (lseek(file.get(), 0, SEEK_SET) == 0) return file;
  UnnamedFile copy = TRY(make_disk_file(TRY(open_folder(spool_folder)).get()));
  std::string piece(64_KiB, '\0');
  while (const ssize_t size = TRY(sys(read(file.get(), piece.data(), piece.size()), "read it")))
    TRY(write_all(copy.writer.get(), std::string_view(piece).substr(0, static_cast<size_t>(size))));
  return std::move(copy.reader);
}

}  // namespace

Result<JsonLines> JsonLines::open(const std::string& path, const std::string& spool_folder) {
  if (is_folder(path)) return invalid("{} is a folder", path);
  Fd file = TRY(as_invalid(open_file(path == "-" ? "/dev/stdin" : path, O_RDONLY)));
  JsonLines lines;
  lines.path_ = path;
  lines.file_ = TRY(with_context(path, rereadable(std::move(file), spool_folder)));
  lines.rewind();
  return lines;
}

Result<std::optional<std::string>> JsonLines::next_line() {
  size_t end = buffer_.find('\n', taken_);
  while (end == std::string::npos) {
    buffer_.erase(0, std::exchange(taken_, 0));
    const size_t had = buffer_.size();
    if (had > longest_line)
      return invalid("{}: line {} is over {}", path_, number_ + 1, format_size(longest_line));
    TRY(as_invalid(with_context("cannot read " + path_, reader_.read_into(buffer_))));
    if (buffer_.size() == had && (had == 0 || whole_lines_only_)) return std::nullopt;
    if (buffer_.size() == had) buffer_ += '\n';
    end = buffer_.find('\n', had);
  }
  ++number_;
  end_ += end + 1 - taken_;
  const size_t start = std::exchange(taken_, end + 1);
  return buffer_.substr(start, end - start);
}

Result<std::optional<std::string>> JsonLines::next_text() {
  while (auto line = TRY(next_line())) {
    if (number_ == 1 && has_utf16_mark(*line))
      return invalid("{} is in UTF-16", path_).advise("Save it as UTF-8.");
    // Any line may have a mark, since people join files with cat.
    if (line->starts_with(byte_order_mark)) line->erase(0, byte_order_mark.size());
    if (!trim(*line).empty()) return line;
  }
  return std::nullopt;
}

Result<json::object> JsonLines::parse(std::string_view text) const {
  auto value = parse_exact(text);
  if (!value && forgives_python_) value = parse_exact(fix_python_json(text, NonNumbers::null));
  if (!value) {
    const std::string& message = value.error().message;
    return invalid("{} is not valid JSON{}", place(), message.substr(message.find(':')));
  }
  if (!value->is_object()) return invalid("{} is not a JSON object", place());
  return std::move(value->get_object());
}

Result<std::optional<json::object>> JsonLines::next() {
  const auto text = TRY(next_text());
  if (!text) return std::nullopt;
  return std::optional(TRY(parse(*text)));
}

void JsonLines::rewind() {
  reader_ = GzipReader(file_.get());
  buffer_.clear();
  taken_ = number_ = end_ = 0;
}

}  // namespace stockade
