#include "formats/json_lines.h"

#include "base/file.h"
#include "base/unnamed_file.h"
#include "formats/encoding.h"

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

// Finds the comma or bracket that follows an item of a list. Whether the item is JSON comes out when it is
// parsed.
class ItemScanner {
 public:
  bool ends_at(char byte) {
    if (std::exchange(escaped_, false)) return false;
    escaped_ = in_string_ && byte == '\\';
    if (byte == '"') in_string_ = !in_string_;
    if (in_string_) return false;
    if (depth_ == 0 && (byte == ',' || byte == ']')) return true;
    if (byte == '[' || byte == '{') ++depth_;
    if ((byte == ']' || byte == '}') && depth_ > 0) --depth_;
    return false;
  }

  bool is_inside() const { return depth_ > 0; }

 private:
  size_t depth_ = 0;
  bool in_string_ = false;
  bool escaped_ = false;
};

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

JsonLines JsonLines::of_records(Fd file, std::string path) {
  JsonLines lines;
  lines.path_ = std::move(path);
  lines.file_ = std::move(file);
  lines.is_made_ = true;
  lines.rewind();
  return lines;
}

Failure JsonLines::too_long() const {
  return invalid("{}: what starts at {} is over {}", path_, start_.describe(), format_size(longest_line));
}

// Drops what has been taken, so the rest starts at 0. Returns false at the end of the file.
Result<bool> JsonLines::read_more() {
  buffer_.erase(0, std::exchange(taken_, 0));
  const size_t had = buffer_.size();
  if (had > longest_line) return too_long();
  TRY(as_invalid(with_context("cannot read " + path_, reader_.read_into(buffer_))));
  return buffer_.size() > had;
}

Result<bool> JsonLines::opens_list() {
  while (true) {
    const size_t start = buffer_.starts_with(byte_order_mark) ? byte_order_mark.size() : 0;
    const size_t first = buffer_.find_first_not_of(" \t\r\n", start);
    if (first == std::string::npos && TRY(read_more())) continue;
    if (first == std::string::npos || buffer_[first] != '[') return false;
    taken_ = first + 1;
    next_ = TextPosition().after(std::string_view(buffer_).substr(start, taken_ - start));
    return true;
  }
}

// The buffer holds all that follows the last item.
Result<void> JsonLines::check_end_of_list() const {
  const size_t first = buffer_.find_first_not_of(" \t\r\n");
  const bool has_more = first != std::string::npos;
  if (list_is_closed_ && !has_more) return {};
  if (list_is_closed_)
    return invalid("{}: {}: there is more after the end of its list", path_,
                   start_.after(std::string_view(buffer_).substr(0, first)).describe());
  if (has_more) TRY(parse_value(buffer_));  // a missing quote or brace hides the end
  return invalid("{}: {}: its list is not closed", path_, start_.after(buffer_).describe());
}

Result<std::optional<std::string>> JsonLines::next_item() {
  start_ = next_;
  ItemScanner scanner;
  for (size_t size = 0;; ++size) {
    while (taken_ + size >= buffer_.size()) {
      if (TRY(read_more())) continue;
      TRY(check_end_of_list());
      return std::nullopt;
    }
    const char byte = buffer_[taken_ + size];
    if (list_is_closed_ || !scanner.ends_at(byte)) continue;
    list_is_closed_ = byte == ']';
    std::string item = buffer_.substr(std::exchange(taken_, taken_ + size + 1), size);
    next_ = start_.after(item).after(",");
    if (list_is_closed_ && number_ == 0 && trim(item).empty()) return next_item();
    ++number_;
    return item;
  }
}

Result<std::optional<std::string>> JsonLines::next_line() {
  start_ = {number_ + 1};
  size_t end = buffer_.find('\n', taken_);
  while (end == std::string::npos) {
    const size_t had = buffer_.size() - taken_;
    if (!TRY(read_more())) {
      if (had == 0 || whole_lines_only_) return std::nullopt;
      buffer_ += '\n';
    }
    end = buffer_.find('\n', had);
  }
  ++number_;
  end_ += end + 1 - taken_;
  const size_t start = std::exchange(taken_, end + 1);
  return buffer_.substr(start, end - start);
}

Result<void> JsonLines::add_rest_of_object(std::string& text) {
  const TextPosition start = start_;
  ItemScanner scanner;
  for (scanner.ends_at('{'); scanner.is_inside() && text.size() <= longest_line;) {
    const auto line = TRY(next_line());
    if (!line) break;
    for (const char byte : *line) scanner.ends_at(byte);
    text.append(1, '\n').append(*line);
  }
  start_ = start;
  return text.size() > longest_line ? too_long() : Result<void>();
}

Result<std::optional<std::string>> JsonLines::next_text() {
  if (allows_list_ && number_ == 0 && !is_list_) is_list_ = TRY(opens_list());
  if (is_list_) return next_item();
  while (auto line = TRY(next_line())) {
    if (number_ == 1 && has_utf16_mark(*line))
      return invalid("{} is in UTF-16", path_).advise("Save it as UTF-8.");
    // Any line may have a mark, since people join files with cat.
    if (line->starts_with(byte_order_mark)) line->erase(0, byte_order_mark.size());
    if (allows_list_ && trim(*line) == "{") TRY(add_rest_of_object(*line));
    if (!trim(*line).empty()) return line;
  }
  return std::nullopt;
}

Result<Json> JsonLines::parse_value(std::string_view text) const {
  auto value =
      non_numbers_ ? parse_python_json(text, *non_numbers_, start_) : parse_exact(text, SIZE_MAX, start_);
  return with_context(path_, std::move(value));
}

Result<json::object> JsonLines::parse(std::string_view text) const {
  Json value = TRY(parse_value(text));
  if (!value.is_object()) return invalid("{} is not a JSON object", place());
  return std::move(value.get_object());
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
  start_ = {};
  is_list_ = list_is_closed_ = false;
}

}  // namespace stockade
