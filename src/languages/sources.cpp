#include "languages/sources.h"

#include <map>

#include "base/file.h"
#include "base/path.h"
#include "languages/outline.h"
#include "protocol/packer.h"

namespace stockade {
namespace {

constexpr Bytes largest_program = 16_MiB;
constexpr size_t most_files = 4096;

class FileReader {
 public:
  FileReader(Links links, const Words& hidden) : links_(links), hidden_(&hidden) {}

  Result<void> add(const std::string& path, const std::string& name) {
    const std::string real = TRY(real_path(path));
    if (!name.empty() && contains(*hidden_, real)) return {};
    if (++entries_ > most_files) return invalid("it has more than {} files", most_files);
    const auto status = lstat_at(real);
    if (status && S_ISDIR(status->st_mode)) return add_folder(real, name);
    if (!status || !S_ISREG(status->st_mode)) return invalid("{} is not a file or a folder", path);
    size_ += static_cast<Bytes>(status->st_size);
    if (size_ > largest_program) return invalid("it is larger than {}", format_size(largest_program));
    files_.push_back(
        {name.empty() ? base_name(path) : name, TRY(read_file(real)), (status->st_mode & S_IXUSR) != 0});
    return {};
  }

  std::vector<File> take() { return std::move(files_); }

 private:
  Result<void> add_folder(const std::string& folder, const std::string& name) {
    Words entries = TRY(list_folder(TRY(open_folder(folder)).get()));
    std::ranges::sort(entries);
    for (const std::string& entry : entries) {
      if (entry.starts_with('.') || entry == "__pycache__" || entry == "__MACOSX") continue;
      const std::string path = path_from(folder, entry);
      if (links_ == Links::refuse && read_link(path)) return invalid("{} is a link", path_from(name, entry));
      TRY(add(path, path_from(name, entry)));
    }
    return {};
  }

  Links links_;
  const Words* hidden_;
  std::vector<File> files_;
  size_t entries_ = 0;
  Bytes size_ = 0;
};

bool is_source(const Language& language, std::string_view name) {
  return contains(language.extensions, extension_of(name));
}

// javac wants a public class in a file of its name.
std::string java_name(const File& file) {
  for (const Outline::Type& type : outline_of(file.content).types) {
    if (type.is_public && !mentions(type.name, '$'))
      return path_from(parent_of(file.name), type.name + ".java");
  }
  return file.name;
}

void normalize_source(File& file, const Language& language) {
  const Dialect dialect = language.dialect;
  file.content = normalize_text(file.content);
  if (!language.opening.empty()) {
    file.content.erase(0, file.content.find_first_not_of(" \t\n"));
    if (!file.content.starts_with(language.opening)) file.content.insert(0, language.opening + '\n');
  }
  // Java and Python read only UTF-8. Text in an older code page is mostly in comments, so it is replaced.
  const bool names_its_coding = mentions(file.content.substr(0, 200), "coding");
  if (dialect == Dialect::java || (dialect == Dialect::python && !names_its_coding))
    file.content = valid_utf8(file.content);
  if (dialect == Dialect::java) file.name = java_name(file);
}

// Takes out the imports that must precede all other code, as a single line. Their own lines stay, empty.
std::string take_leading_statements(std::string& source, Dialect dialect) {
  std::string taken;
  if (dialect == Dialect::java) {
    const Outline outline = outline_of(source);
    taken = outline.heading;
    std::replace_if(
        source.begin(), source.begin() + static_cast<ptrdiff_t>(outline.imports_end),
        [](char byte) { return byte != '\n'; }, ' ');
  }
  const size_t future = ('\n' + source).find("\nfrom __future__ import ");
  if (dialect == Dialect::python && future != std::string::npos) {
    const size_t size = source.find_first_of("#\n", future) - future;
    taken = source.substr(future, size) + '\n';
    source.erase(future, size);
  }
  return taken;
}

Result<std::string> java_entry(const Sources& sources, std::string_view asked, std::string_view own) {
  if (!asked.empty() && !asked.ends_with(".java")) return std::string(asked);
  std::multimap<int, std::string, std::greater<>> mains;  // the likeliest first
  for (const File& file : sources.files) {
    if (!is_source(*sources.language, file.name) || (!asked.empty() && file.name != asked)) continue;
    const Outline outline = outline_of(file.content);
    for (const std::string& owner : outline.owners_of("main", true)) {
      const bool is_driver = !own.empty() && file.name != own;
      const bool names_its_file = base_name(file.name) == owner + ".java";
      mains.emplace((is_driver ? 4 : 0) + (owner == "Main" ? 2 : 0) + (names_its_file ? 1 : 0),
                    outline.qualified(owner));
    }
  }
  if (mains.empty()) return "Main";  // the JVM will say so if there is none
  const auto [first, last] = mains.equal_range(mains.begin()->first);
  if (!own.empty() || first->second == std::prev(last)->second) return first->second;
  return invalid("both {} and {} have a main method", first->second, std::prev(last)->second)
      .advise("Name one with --entry.");
}

Result<std::string> file_entry(const Sources& sources, std::string_view asked, std::string_view likely) {
  const Language& language = *sources.language;
  const auto has = [&](std::string_view name) { return contains(sources.units, name); };
  if (has(normal_path(asked))) return normal_path(asked);
  if (!asked.empty()) return invalid("entry: there is no source named {}", asked);
  if (const auto usual = std::ranges::find_if(language.entries, has); usual != language.entries.end())
    return *usual;
  if (has(likely)) return std::string(likely);
  const bool needed =
      uses(language.run, "{entry}") || uses(language.run, "{stem}") || uses(language.compile, "{entry}");
  if (sources.units.size() == 1 || !needed) return sources.units.front();
  return invalid("it is not clear which file to start: {}", join(sources.units, ", "))
      .advise("Call it {}, or name it with --entry.", language.source);
}

// Prolog shares its extension with Perl.
bool is_prolog(const File& file) {
  return file.name.ends_with(".pl") &&
         std::ranges::any_of(split(file.content, '\n'), [](std::string_view line) {
           const bool is_clause = trim(line).ends_with(":-") || line.starts_with(":- ") ||
                                  line.starts_with("main :-") || line.starts_with("main:-");
           return is_clause && !mentions(line, '#');
         });
}

}  // namespace

void Sources::put(File file) {
  std::erase_if(files, [&](const File& other) { return other.name == file.name; });
  files.push_back(std::move(file));
}

Result<std::vector<File>> read_files(const std::string& path, Links links, const Words& hidden) {
  FileReader reader(links, hidden);
  TRY(with_context(path, as_invalid(reader.add(normal_path(path), ""))));
  std::vector<File> files = reader.take();
  if (files.empty()) return invalid("{} has no files", path);
  return files;
}

Result<const Language*> detect_language(const std::vector<File>& files, const Catalog& catalog) {
  const Language* found = nullptr;
  for (const File& file : files) {
    const Language* language = catalog.of_file(file.name);
    if (language == nullptr) continue;
    const std::string_view first_line = std::string_view(file.content).substr(0, file.content.find('\n'));
    if (first_line.starts_with("#!") && mentions(first_line, "python2")) {
      if (const auto old = catalog.named("python2")) return *old;
      return fail(ErrorKind::unsupported, "language: {} is Python 2, which has no profile", file.name);
    }
    if (language->name == "perl" && is_prolog(file))
      return fail(ErrorKind::unsupported, "language: {} is Prolog, which has no profile", file.name);
    if (found != nullptr && language->is_data) continue;
    if (found != nullptr && found != language && !found->is_data)
      return invalid("language: there are files in both {} and {}", found->title, language->title)
          .advise("Name one with --language.");
    found = language;
  }
  if (found != nullptr) return found;
  return fail(ErrorKind::unsupported, "language: no profile has the extension of {}", files.front().name)
      .advise("Name one with --language; `stockade languages` lists them.");
}

void name_as_source(std::vector<File>& files, const Language& language) {
  if (files.size() != 1) return;
  std::string& name = files.front().name;
  if (name.ends_with(".go")) name = "main.go";  // Go ignores names such as _a.go and a_test.go
  if (!is_source(language, name)) name = str("{}{}", without_extension(name), language.extensions.front());
}

Placeholders Sources::placeholders(const Limits& limits) const {
  Placeholders filled{limits, entry, units};
  for (const File& file : files) {
    if (file.name.ends_with(".jar")) filled.jars.push_back(file.name);
  }
  return filled;
}

Sources normalize_sources(const Language& language, std::vector<File> files) {
  Sources sources{.language = &language};
  for (File& file : files) {
    const std::string lowered = str("{}{}", without_extension(file.name), lowercase(extension_of(file.name)));
    if (!is_source(language, file.name) && is_source(language, lowered)) file.name = lowered;
    if (is_source(language, file.name)) normalize_source(file, language);
    sources.put(std::move(file));
  }
  return sources;
}

void add_prelude(Sources& sources, std::string_view prelude) {
  const std::string lines = normalize_text(prelude);
  File& file = sources.files.front();
  const std::string first = take_leading_statements(file.content, sources.language->dialect);
  file.content.insert(0, first + lines);
  if (sources.language->dialect == Dialect::java) file.name = java_name(file);
  if (mentions(sources.language->opening + '\n', line_reset)) return;
  sources.shifted_file = file.name;
  sources.shift = static_cast<size_t>(std::ranges::count(first + lines, '\n'));
}

Result<void> choose_entry(Sources& sources, std::string_view asked, std::string_view likely) {
  for (const File& file : sources.files) {
    if (is_source(*sources.language, file.name)) sources.units.push_back(file.name);
  }
  if (sources.units.empty()) return invalid("there is no {} source among the files", sources.language->title);
  sources.entry = TRY(sources.language->dialect == Dialect::java ? java_entry(sources, asked, likely)
                                                                 : file_entry(sources, asked, likely));
  return {};
}

std::string normalize_text(std::string_view saved) {
  std::string tidy = without_returns(decode_text(saved));
  if (!mentions(tidy, '\n')) std::ranges::replace(tidy, '\r', '\n');
  return tidy.empty() || tidy.ends_with('\n') ? tidy : tidy + '\n';
}

std::unique_ptr<Source> archive_of(const std::vector<File>& files) {
  auto archive = std::make_unique<Packer>();
  for (const File& file : files) archive->add_text(file.name, file.content, file.executable);
  return archive;
}

}  // namespace stockade
