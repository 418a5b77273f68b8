#include "formats/exact_json.h"

#include <boost/json/basic_parser_impl.hpp>
#include <boost/json/value_stack.hpp>
#include <cmath>
#include <set>

#include "formats/encoding.h"

namespace stockade {
namespace {

constexpr char big_mark = '\xff';
constexpr size_t deepest_nesting = 256;

constexpr auto non_numbers_of_python = names("NaN", "Infinity", "-Infinity");
constexpr auto huge_exponents = names("0e999", "1e999", "-1e999");  // which stand for those
constexpr auto padded_zeros = names("0  ", "0       ", "0        ");

class Builder {
 public:
  static constexpr size_t max_object_size = json::object::max_size();
  static constexpr size_t max_array_size = json::array::max_size();
  static constexpr size_t max_key_size = json::string::max_size();
  static constexpr size_t max_string_size = json::string::max_size();
  using Code = json::error_code;
  using Text = json::string_view;

  explicit Builder(bool has_non_numbers) : has_non_numbers_(has_non_numbers) {}

  Json release() { return stack_.release(); }
  const std::optional<std::string>& repeated_key() const { return repeated_; }

  bool on_document_begin(Code&) { return stack_.reset(), true; }
  static bool on_document_end(Code&) { return true; }
  bool on_object_begin(Code&) { return keys_.emplace_back(), true; }
  bool on_object_end(size_t size, Code&) { return keys_.pop_back(), stack_.push_object(size), true; }
  static bool on_array_begin(Code&) { return true; }
  bool on_array_end(size_t size, Code&) { return stack_.push_array(size), true; }
  bool on_key_part(Text part, size_t, Code&) { return key_.append(part), true; }
  bool on_string_part(Text part, size_t, Code&) { return stack_.push_chars(part), true; }
  bool on_string(Text last, size_t, Code&) { return stack_.push_string(last), true; }
  static bool on_number_part(Text, Code&) { return true; }  // the text comes whole, so numbers do
  bool on_int64(int64_t number, Text, Code&) { return stack_.push_int64(number), true; }
  bool on_uint64(uint64_t number, Text, Code&) { return stack_.push_uint64(number), true; }
  bool on_bool(bool truth, Code&) { return stack_.push_bool(truth), true; }
  bool on_null(Code&) { return stack_.push_null(), true; }
  static bool on_comment_part(Text, Code&) { return true; }
  static bool on_comment(Text, Code&) { return true; }

  // Only the two outer levels are checked for repeated keys. Deeper objects are many, and mostly data.
  bool on_key(Text last, size_t, Code& code) {
    std::string key = std::exchange(key_, "").append(last);
    stack_.push_key(key);
    if (keys_.size() > 2 || keys_.back().insert(key).second) return true;
    repeated_ = std::move(key);
    return code = json::error::syntax, false;
  }

  bool on_double(double, Text written, Code& code) {
    const std::string digits(written);
    if (digits.find_first_of(".eE") == std::string::npos) return stack_.push_string(big_mark + digits), true;
    for (size_t i = 0; has_non_numbers_ && i < huge_exponents.size(); ++i) {
      if (digits == huge_exponents.at(i))
        return stack_.push_string(big_mark + std::string(non_numbers_of_python.at(i))), true;
    }
    const double real = std::strtod(digits.c_str(), nullptr);
    if (!std::isfinite(real)) return code = json::error::exponent_overflow, false;
    return stack_.push_double(real), true;
  }

 private:
  bool has_non_numbers_;
  json::value_stack stack_;
  std::string key_;
  std::vector<std::set<std::string>> keys_;  // of each object that is open
  std::optional<std::string> repeated_;
};

// Every value and key but the first follows one of four characters.
size_t count_values(std::string_view text) {
  size_t count = 1;
  bool in_string = false;
  for (size_t at = 0; at < text.size(); ++at) {
    const char byte = text[at];
    if (byte == '\\') ++at;
    if (byte == '"') in_string = !in_string;
    if (!in_string && (byte == ',' || byte == ':' || byte == '[' || byte == '{')) ++count;
  }
  return count;
}

// Whether `text` starts with the escape for half of a surrogate pair.
bool is_half(std::string_view text, std::string_view second_digits) {
  return text.size() >= 6 && text.starts_with("\\u") && (text[2] == 'd' || text[2] == 'D') &&
         mentions(second_digits, text[3]);
}

}  // namespace

std::string fix_python_json(std::string_view text, NonNumbers non_numbers) {
  const auto& words = non_numbers_of_python;
  std::string fixed;
  for (bool in_string = false; !text.empty();) {
    size_t size = text.front() == '\\' ? std::min<size_t>(2, text.size()) : 1;
    std::string_view replacement;
    const auto* word =
        std::ranges::find_if(words, [&](std::string_view each) { return text.starts_with(each); });
    if (is_half(text, "89abAB") && is_half(text.substr(6), "cdefCDEF")) {
      size = 12;
    } else if (is_half(text, "89abcdefABCDEF")) {
      size = 6, replacement = "\\ufffd";
    } else if (!in_string && word != words.end() && non_numbers != NonNumbers::kept) {
      size = word->size();
      const auto& numbers = non_numbers == NonNumbers::huge_exponents ? huge_exponents : padded_zeros;
      replacement =
          non_numbers == NonNumbers::null ? "null" : numbers.at(static_cast<size_t>(word - words.begin()));
    }
    if (text.front() == '"') in_string = !in_string;
    fixed += replacement.empty() ? text.substr(0, size) : replacement;
    text.remove_prefix(size);
  }
  return fixed;
}

namespace {

Result<Json> parse_with(std::string_view text, TextPosition start, bool has_non_numbers) {
  json::parse_options options;
  options.max_depth = deepest_nesting;
  json::basic_parser<Builder> parser(options, has_non_numbers);
  const std::string padded = std::string(text) + ' ';  // a number at the very end would come in two parts
  json::error_code error;
  const size_t taken = parser.write_some(false, padded.data(), padded.size(), error);
  if (!error && taken < padded.size()) error = json::error::extra_data;
  if (!error) return parser.handler().release();
  std::string cause = error.message();
  if (error == json::error::too_deep) cause = str("it is nested more than {} deep", deepest_nesting);
  if (error == json::error::syntax && valid_utf8(text) != text) cause = "it is not in UTF-8";
  if (const auto& key = parser.handler().repeated_key())
    cause = str("the key '{}' is there twice", key->substr(0, 99));
  return invalid("{}: it is not valid JSON: {}", start.after(text.substr(0, taken)).describe(), cause);
}

}  // namespace

Result<void> check_value_count(std::string_view text, size_t most_values) {
  if (text.size() <= most_values || count_values(text) <= most_values) return {};
  return invalid("the JSON has more than {} values", most_values);
}

Result<Json> parse_exact(std::string_view text, size_t most_values, TextPosition start) {
  TRY(check_value_count(text, most_values));
  return parse_with(text, start, false);
}

Result<Json> parse_python_json(std::string_view text, NonNumbers non_numbers, TextPosition start) {
  if (auto value = parse_with(text, start, false)) return value;
  auto value =
      parse_with(fix_python_json(text, non_numbers), start, non_numbers == NonNumbers::huge_exponents);
  // The replacements have moved the error's column.
  if (!value) TRY(parse_with(fix_python_json(text, NonNumbers::zero_of_same_length), start, false));
  return value;
}

std::optional<std::string_view> big_integer(const Json& value) {
  const json::string* text = value.if_string();
  if (text == nullptr || !text->starts_with(big_mark)) return std::nullopt;
  return std::string_view(*text).substr(1);
}

std::optional<double> real_of(const Json& value) {
  if (const auto digits = big_integer(value)) return std::strtod(std::string(*digits).c_str(), nullptr);
  if (value.is_number()) return value.to_number<double>();
  return std::nullopt;
}

}  // namespace stockade
