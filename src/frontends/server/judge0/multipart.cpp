#include "frontends/server/judge0/multipart.h"

namespace stockade::server {
namespace {

constexpr size_t longest_boundary = 70;
constexpr size_t largest_part_head = 8192;

// From a header such as `form-data; name="stdin"`. It is empty if there is none.
std::string_view header_parameter(std::string_view header, std::string_view key) {
  for (const std::string_view piece : split(header, ';')) {
    const size_t equals = piece.find('=');
    if (equals == std::string_view::npos || lowercase(trim(piece.substr(0, equals))) != key) continue;
    const std::string_view value = trim(piece.substr(equals + 1));
    const bool is_quoted = value.size() >= 2 && value.starts_with('"') && value.ends_with('"');
    return is_quoted ? value.substr(1, value.size() - 2) : value;
  }
  return "";
}

std::string_view name_of_part(std::string_view head) {
  for (const std::string_view line : split(head, '\n')) {
    if (lowercase(line).starts_with("content-disposition:")) return header_parameter(line, "name");
  }
  return "";
}

}  // namespace

Result<std::map<std::string, std::string, std::less<>>> parse_multipart(std::string_view content_type,
                                                                        std::string_view body) {
  const std::string_view boundary = header_parameter(content_type, "boundary");
  if (boundary.empty() || boundary.size() > longest_boundary)
    return invalid("the Content-Type of a multipart form needs a boundary of 1 to {} characters",
                   longest_boundary);
  const std::string delimiter = str("\r\n--{}", boundary);
  const std::string_view first_delimiter = std::string_view(delimiter).substr(2);
  const size_t start = body.find(first_delimiter);
  if (start == std::string_view::npos) return invalid("the form does not have its boundary");
  body.remove_prefix(start + first_delimiter.size());

  std::map<std::string, std::string, std::less<>> fields;
  for (size_t number = 1; !body.starts_with("--"); ++number) {
    if (number > most_form_fields) return invalid("the form has more than {} fields", most_form_fields);
    const size_t end = body.find(delimiter);
    if (end == std::string_view::npos) return invalid("the form ends inside part {}", number);
    constexpr std::string_view blank_line = "\r\n\r\n";
    const std::string_view part = body.substr(0, end);
    const size_t head_size = part.substr(0, largest_part_head).find(blank_line);
    const std::string_view name =
        head_size != std::string_view::npos ? name_of_part(part.substr(0, head_size)) : "";
    if (name.empty()) return invalid("part {} of the form has no head with a name", number);
    fields[std::string(name)] = part.substr(head_size + blank_line.size());
    body.remove_prefix(end + delimiter.size());
  }
  return fields;
}

}  // namespace stockade::server
