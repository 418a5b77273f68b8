#include "jobs/judge/package/yaml.h"

#include "base/file.h"
#include "formats/document.h"
#include "languages/sources.h"

namespace stockade::judge {

Result<std::string> with_constants(std::string text, const Constants& constants) {
  const size_t largest = text.size() + 1_MiB;
  for (const auto& [name, value] : constants) {
    const std::string blank = "{{" + name + "}}";
    for (size_t at = 0; (at = text.find(blank, at)) != std::string::npos; at += value.size()) {
      if (text.replace(at, blank.size(), value).size() > largest)
        return invalid("the constants add more than 1M to it");
    }
  }
  return text;
}

Result<Json> load_yaml(const std::string& path, const Constants& constants) {
  if (!TRY(checked_lstat(path))) return Json();
  const std::string text =
      TRY(with_context(path, with_constants(normalize_text(TRY(load_text(path))), constants)));
  return with_context(path, parse_yaml(text, RepeatedKeys::keep_last));  // as the format's own tools do
}

}  // namespace stockade::judge
