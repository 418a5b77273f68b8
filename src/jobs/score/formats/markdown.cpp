#include "jobs/score/formats/markdown.h"

#include "base/enum_names.h"
#include "base/text.h"

namespace stockade::score {
namespace {

constexpr std::string_view backticks = "```";
constexpr std::string_view tildes = "~~~";
constexpr auto not_code = names("text", "txt", "plaintext", "output", "console", "json");

struct Block {
  std::string tag;
  size_t indent = 0;
  std::string_view fence;
  std::string code;
  bool is_closed = false;
  bool follows_prompt = false;  // which had its opening fence
};

std::string usual_name(std::string_view tag) {
  std::string name = lowercase(tag);
  for (const auto& [alias, usual] : {std::pair("py", "python"),
                                     {"python3", "python"},
                                     {"pypy", "python"},
                                     {"c++", "cpp"},
                                     {"js", "javascript"},
                                     {"sh", "bash"},
                                     {"rs", "rust"},
                                     {"cs", "csharp"},
                                     {"c#", "csharp"},
                                     {"ts", "typescript"},
                                     {"rb", "ruby"},
                                     {"pl", "perl"},
                                     {"hs", "haskell"},
                                     {"ml", "ocaml"},
                                     {"go_test", "go"}}) {
    if (name == alias) return usual;
  }
  return name;
}

// A fence may follow words or a tag, as in "<answer>```", but then ends its line.
std::optional<Block> block_opened_by(std::string_view line, std::string_view fence) {
  const size_t at = line.rfind(fence);
  if (at == std::string_view::npos) return std::nullopt;
  const std::string_view before = trim(line.substr(0, at));
  const bool starts_line = before.find_first_not_of(fence) == std::string_view::npos;
  std::string_view tag = trim(line.substr(at + fence.size()));
  if (starts_line) tag = tag.substr(0, tag.find_first_of(" :{"));  // a file's name may follow
  const auto is_in_tag = [](unsigned char byte) {
    return std::isalnum(byte) != 0 || mentions("+#_-.", static_cast<char>(byte));
  };
  if (!std::ranges::all_of(tag, is_in_tag) || before == "#" || before == "//") return std::nullopt;
  if (!starts_line && tag.empty() && !before.ends_with('>') && !before.ends_with(':')) return std::nullopt;
  // Tildes are also operators, and lines of them decorate comments.
  if (fence == tildes && !before.empty() && !before.ends_with('>') && (!starts_line || tag.empty()))
    return std::nullopt;
  return Block{usual_name(tag), starts_line ? line.find(fence) : 0, fence};
}

std::optional<Block> block_opened_by(std::string_view line) {
  auto block = block_opened_by(line, backticks);
  return block ? block : block_opened_by(line, tildes);
}

bool has_fence(std::string_view text) {
  const auto opens_block = [](std::string_view line) { return block_opened_by(line).has_value(); };
  return mentions(text, backticks) ||
         (mentions(text, tildes) && std::ranges::any_of(split(text, '\n'), opens_block));
}

// Where a line ends the block, if it does.
size_t closing_fence(std::string_view line, std::string_view fence) {
  const size_t at = line.find(fence);
  if (at == std::string_view::npos) return at;
  const std::string_view after = trim(line.substr(std::min(line.find_first_not_of(fence, at), line.size())));
  const bool starts_line = trim(line.substr(0, at)).empty();
  const bool ends_line = after.empty() || after.starts_with('<');
  const bool closes = fence == tildes ? starts_line && ends_line : starts_line || ends_line;
  return closes ? at : std::string_view::npos;
}

// A fence in a Python string of several lines is only text.
bool flips_string(std::string_view line) {
  size_t count = 0;
  for (const std::string_view quotes : {R"(""")", "'''"}) {
    for (size_t at = 0; (at = line.find(quotes, at)) != std::string_view::npos; at += quotes.size()) ++count;
  }
  return count % 2 == 1;
}

bool starts_as_code(std::string_view text) {
  text.remove_prefix(std::min(text.find_first_not_of("\r\n"), text.size()));
  constexpr auto starts = names("  ", "\t", "def ", "class ", "import ", "from ", "#include");
  return std::ranges::any_of(starts, [&](std::string_view start) { return text.starts_with(start); });
}

bool has_only_imports(std::string_view code) {
  return std::ranges::all_of(split(code, '\n'), [](std::string_view line) {
    return line.starts_with("import ") || (line.starts_with("from ") && mentions(line, " import "));
  });
}

std::vector<Block> blocks_in(std::string_view text, bool minds_strings) {
  // A prompt that opened the block leaves the model only the closing fence to write.
  const std::string_view fence = mentions(text, backticks) ? backticks : tildes;
  const std::string_view first = text.substr(text.find(fence));
  bool is_open = starts_as_code(text) && trim(first.substr(0, first.find('\n'))) == fence;
  std::vector<Block> blocks(is_open ? 1 : 0, {.fence = fence, .follows_prompt = true});
  for (bool in_string = false; !text.empty();) {
    const std::string_view line = text.substr(0, text.find('\n'));
    text.remove_prefix(std::min(line.size() + 1, text.size()));
    auto opened = in_string ? std::nullopt : block_opened_by(line);
    if (opened && (!is_open || (!opened->tag.empty() && opened->fence == blocks.back().fence))) {
      blocks.push_back(std::move(*opened));
      is_open = true;
      continue;
    }
    if (minds_strings && flips_string(line)) in_string = !in_string;
    if (!is_open) continue;
    const size_t end = in_string ? std::string_view::npos : closing_fence(line, blocks.back().fence);
    const std::string_view code = line.substr(0, end);
    is_open = end == std::string_view::npos;
    blocks.back().is_closed = !is_open;
    if (is_open || !trim(code).empty())
      blocks.back().code.append(
          code.substr(std::min({blocks.back().indent, code.find_first_not_of(" \t"), code.size()}))) += '\n';
  }
  return blocks;
}

}  // namespace

std::optional<std::string> fenced_code(std::string_view text, std::string_view language,
                                       const std::function<bool(std::string_view)>& is_answer) {
  constexpr std::string_view end_of_reasoning = "</think>";
  if (const size_t end = text.rfind(end_of_reasoning); end != std::string_view::npos) {
    const std::string_view rest = text.substr(end + end_of_reasoning.size());
    if (has_fence(rest)) text = rest;
    if (!has_fence(rest) && starts_as_code(rest) && !starts_as_code(text)) return std::string(rest);
  }
  if (!has_fence(text)) return std::nullopt;

  std::vector<Block> blocks = blocks_in(text, !flips_string(text));  // unless some string is never closed
  std::erase_if(blocks,
                [](const Block& block) { return contains(not_code, block.tag) || trim(block.code).empty(); });
  if (blocks.empty()) return std::nullopt;
  std::ranges::reverse(blocks);
  const auto rank = [&, wanted = usual_name(language)](const Block& block) {
    const bool is_wanted = block.tag == wanted || block.follows_prompt;
    return std::tuple(is_wanted || block.tag.empty(), block.follows_prompt || is_answer(block.code),
                      block.is_closed, is_wanted);
  };
  const auto best = std::ranges::max_element(blocks, {}, rank);
  if (usual_name(language) == usual_name("python") && !best->code.starts_with(' ')) {
    for (const Block& earlier : std::ranges::subrange(best + 1, blocks.end())) {
      if (has_only_imports(earlier.code)) best->code.insert(0, earlier.code);
    }
  }
  return std::move(best->code);
}

}  // namespace stockade::score
