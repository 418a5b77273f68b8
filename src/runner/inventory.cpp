#include "runner/inventory.h"

#include "formats/outcome_json.h"
#include "runner/toolchain.h"

namespace stockade {

Result<boost::json::object> inventory_entry(const Context& context, const Language& language) {
  const auto version = ask_version(context, language);
  if (!version && version.error().kind != ErrorKind::toolchain_missing) return Failure(version.error());
  return boost::json::object{{"name", json_text(language.name)},
                             {"title", json_text(language.title)},
                             {"installed", version.has_value()},
                             {"version", version ? json_text(*version) : nullptr},
                             {"reason", version ? nullptr : json_text(version.error().describe())},
                             {"aliases", json_texts(language.aliases)},
                             {"extensions", json_texts(language.extensions)},
                             {"function_calls", language.dialect != Dialect::none}};
}

}  // namespace stockade
