// Precompiled headers. Each is made from the profile's own text, in a box that no submission has been in.
#include "runner/compile.h"

#include "protocol/encode.h"
#include "protocol/unpacker.h"
#include "runner/toolchain.h"

namespace stockade {
namespace {

Result<void> precompile(const Context& context, const Language& language, int folder) {
  // This stands in front of the real header, for the sources that cannot use the precompiled form.
  const Sources sources{.language = &language,
                        .files = {{language.header, str("#include_next <{}>\n", language.header)}},
                        .units = {language.header}};
  auto product = std::make_unique<Unpacker>(TRY(duplicate(folder)), Unpacker::Rules{});
  const Outcome outcome =
      STEP("runner: precompile the header",
           run_tool(context, language.precompile, sources, compile_limits(language), std::move(product)));
  if (outcome.status != Status::ok) return fail(ErrorKind::setup_failed, "{}", first_words(outcome));
  return {};
}

}  // namespace

std::optional<DiskCache::Folder> precompiled_header(const Context& context, const Sources& sources) {
  const Language& language = *sources.language;
  const auto includes_it = [&](const File& file) {
    return file.content.find(language.header) != std::string::npos;
  };
  if (!context.backend->capabilities().uses_host_files || language.header.empty() ||
      language.precompile.empty() || std::ranges::none_of(sources.files, includes_it))
    return std::nullopt;

  const auto toolchain = toolchain_key(context, language);
  if (!toolchain) return std::nullopt;
  return context.cache.find_or_make(cached_headers, encoded(*toolchain, language.header, language.precompile),
                                    [&](int folder) { return precompile(context, language, folder); });
}

}  // namespace stockade
