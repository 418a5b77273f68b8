#include "jobs/judge/package/case_names.h"

#include "languages/catalog.h"

namespace stockade::judge {
namespace {

constexpr std::string_view letters = "abcdefghijklmnopqrstuvwxyz";
constexpr std::string_view separators = "._- ";

std::optional<CaseRole> role_of(std::string_view word) {
  constexpr auto inputs = names("in", "inp", "input", "stdin");
  constexpr auto answers = names("ans", "answer", "out", "output", "stdout", "expected", "exp", "ok", "sol");
  if (contains(inputs, word)) return CaseRole::input;
  if (contains(answers, word)) return CaseRole::answer;
  return std::nullopt;
}

// The name without the word between `start` and `end`, and with one separator fewer.
std::string without_word(std::string_view name, size_t start, size_t end) {
  if (start > 0 && mentions(separators, name[start - 1])) {
    --start;
  } else if (end < name.size() && mentions(separators, name[end])) {
    ++end;
  }
  return str("{}{}", name.substr(0, start), name.substr(end));
}

}  // namespace

std::string_view without_data_extension(std::string_view file) {
  const std::string extension = lowercase(extension_of(file));
  return extension == ".txt" || extension == ".dat" ? without_extension(file) : file;
}

std::optional<CaseFileName> parse_case_file_name(std::string_view file) {
  const std::string_view name = without_data_extension(file);
  const std::string lowered = lowercase(name);
  const std::string_view extension = extension_of(lowered);
  if (extension == ".a" && is_bare_number(without_extension(name)))  // as Polygon has it
    return CaseFileName{std::string(without_extension(name)), CaseRole::answer};

  // Any other extension makes it another kind of file, such as output_checker.py or 1.in.statement.
  const std::string_view last_word = extension.substr(std::min<size_t>(extension.size(), 1));
  if (!last_word.empty() && mentions(letters, last_word[0]) &&
      !role_of(last_word.substr(0, last_word.find_first_not_of(letters))))
    return std::nullopt;

  for (size_t end = lowered.size(); (end = lowered.find_last_of(letters, end - 1)) != std::string::npos;) {
    const size_t start = lowered.find_last_not_of(letters, end++) + 1;
    const std::string word = lowered.substr(start, end - start);
    // Ordinary words have these meanings only as an extension.
    const bool is_extension = start > 0 && lowered[start - 1] == '.';
    const bool is_in_a_sentence = start > 0 && lowered[start - 1] == ' ' && number_in(name).empty();
    if (const auto role = role_of(word);
        role && !is_in_a_sentence && (is_extension || (word != "ok" && word != "sol"))) {
      std::string rest = without_word(name, start, end);
      if (word == "output" && lowercase(rest).starts_with("expected")) rest = without_word(rest, 0, 8);
      return CaseFileName{std::move(rest), *role};
    }
    if (start == 0) break;
    end = start;
  }
  return std::nullopt;
}

std::optional<CaseRole> role_of_folder(std::string_view folder) {
  const std::string name = lowercase(folder);
  const auto role = role_of(name);
  if (name == "ok" || name == "sol") return std::nullopt;
  return role || !name.ends_with('s') ? role : role_of(name.substr(0, name.size() - 1));
}

bool is_bare_number(std::string_view file) { return to_number(without_data_extension(file)).has_value(); }

std::string_view number_in(std::string_view name) {
  constexpr std::string_view digits = "0123456789";
  name = name.substr(0, name.find_last_of(digits) + 1);
  return name.substr(name.find_last_not_of(digits) + 1);
}

bool may_hold_data(std::string_view file) {
  constexpr auto extensions =
      names("", ".txt", ".dat", ".csv", ".tsv", ".json", ".bin", ".gz", ".xz", ".zst", ".zip", ".i", ".o");
  return contains(extensions, lowercase(extension_of(file)));
}

}  // namespace stockade::judge
