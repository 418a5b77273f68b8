#include "languages/outline.h"

#include <utility>

#include "base/enum_names.h"

namespace stockade {
namespace {

bool is_word_byte(char byte) {
  return std::isalnum(static_cast<unsigned char>(byte)) != 0 || byte == '_' || byte == '$' ||
         (byte & 0x80) != 0;
}

bool is_word(std::string_view token) { return !token.empty() && is_word_byte(token.front()); }

size_t past(std::string_view text, std::string_view end, size_t from) {
  const size_t found = text.find(end, from);
  return found == std::string_view::npos ? text.size() : found + end.size();
}

size_t past_quotes(std::string_view text, std::string_view quote) {
  size_t at = quote.size();
  for (; at < text.size() && !text.substr(at).starts_with(quote); at += text[at] == '\\' ? 2U : 1U) {
    if (text[at] == '\n' && quote.size() == 1) return at;
  }
  return std::min(at + quote.size(), text.size());
}

// The size of the blank, comment, directive or literal that starts `text`, or 0.
size_t ignored_size(std::string_view text) {
  if (std::isspace(static_cast<unsigned char>(text.front())) != 0) return 1;
  if (text.starts_with("#if 0") || text.starts_with("#ifdef ") || text.starts_with("#ifndef ONLINE_JUDGE"))
    return std::min(past(text, "#else", 1), past(text, "#endif", 1));  // most likely for local testing
  if (text.starts_with("//") || text.starts_with('#')) return past(text, "\n", 1);
  if (text.starts_with("/*")) return past(text, "*/", 2);
  if (text.starts_with("R\"")) return past(text, str("){}\"", text.substr(2, text.find('(') - 2)), 2);
  if (text.starts_with(R"(""")")) return past_quotes(text, text.substr(0, 3));
  if (text.starts_with('"') || text.starts_with('\'')) return past_quotes(text, text.substr(0, 1));
  return 0;
}

// A word, or one other character.
std::string_view take_token(std::string_view& text) {
  while (!text.empty() && ignored_size(text) > 0) text.remove_prefix(ignored_size(text));
  size_t size = std::min<size_t>(text.size(), 1);
  if (is_word(text)) {
    const bool number = std::isdigit(static_cast<unsigned char>(text.front())) != 0;  // as in 1'000
    while (size < text.size() && (is_word_byte(text[size]) || (number && text[size] == '\''))) ++size;
  }
  return std::exchange(text, text.substr(size)).substr(0, size);
}

class Reader {
 public:
  Outline read(std::string_view source) {
    std::string_view rest = source;
    for (std::string_view token; !(token = take_token(rest)).empty();) {
      if (token == ";") end_statement(source.size() - rest.size());
      if (token == "{") open_scope();
      if (token == "}" && !scopes_.empty()) scopes_.pop_back();
      if (token == "(") note_function();
      statement_.push_back(token);
      if (contains(names(";", "{", "}"), token)) statement_.clear();
    }
    return std::move(outline_);
  }

 private:
  // Names end up in file names and commands, which the source must not be able to break.
  static constexpr size_t longest_name = 200;

  // The type whose body this is, "" at the top, or nothing inside a function.
  std::optional<std::string> owner() const { return scopes_.empty() ? "" : scopes_.back(); }

  bool is_public() const { return contains(statement_, std::string_view("public")); }

  void end_statement(size_t offset) {
    if (!scopes_.empty() || statement_.empty()) return;
    if (statement_.front() == "import" || statement_.front() == "package") {
      outline_.heading += join(statement_, " ") + "; ";
      outline_.imports_end = offset;
    }
    if (statement_.front() != "package") return;
    outline_.package = join(std::span(statement_).subspan(1), "");
    std::erase_if(outline_.package, [](char byte) { return byte != '.' && !is_word_byte(byte); });
    if (outline_.package.size() > longest_name) outline_.package.clear();
    outline_.package_end = offset;
  }

  void open_scope() {
    std::optional<std::string> type;
    std::string_view keyword;
    for (size_t i = 1; i < statement_.size(); ++i) {
      if (contains(names("class", "struct", "interface", "enum", "record"), statement_[i - 1]) &&
          is_word(statement_[i])) {
        keyword = statement_[i - 1];
        type = statement_[i];
      } else if (statement_[i] == "=" || (statement_[i] == "(" && keyword != "record")) {
        type.reset();
      }
    }
    const auto outer = owner();
    if (!outer || (type && outer->size() + type->size() > longest_name)) type.reset();
    if (type && outer) {
      if (!outer->empty()) type = str("{}${}", *outer, *type);
      outline_.types.push_back({*type, is_public()});
    }
    scopes_.push_back(std::move(type));
  }

  // In a declaration, a name comes between the end of a type and a parenthesis.
  void note_function() {
    const auto within = owner();
    if (!within || statement_.size() < 2 || !is_word(statement_.back())) return;
    const std::string_view before = statement_[statement_.size() - 2];
    if (before != "new" && (is_word(before) || contains(names(">", "]", "*", "&"), before)))
      outline_.functions.push_back({std::string(statement_.back()), *within, is_public()});
  }

  Outline outline_;
  std::vector<std::optional<std::string>> scopes_;
  std::vector<std::string_view> statement_;
};

}  // namespace

bool Outline::defines(std::string_view type) const {
  return std::ranges::count(types, type, &Type::name) > 0;
}

Words Outline::owners_of(std::string_view function, bool only_public) const {
  Words owners;
  for (const Function& each : functions) {
    if (each.name == function && (each.is_public || !only_public)) owners.push_back(each.owner);
  }
  return owners;
}

Outline outline_of(std::string_view source) { return Reader().read(source); }

}  // namespace stockade
