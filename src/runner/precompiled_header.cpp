#include "runner/precompiled_header.h"

#include <sys/file.h>
#include <unistd.h>

#include "base/file.h"
#include "base/path.h"
#include "base/tree.h"
#include "runner/disk_cache.h"
#include "runner/toolchain.h"
#include "protocol/unpacker.h"

namespace stockade {
namespace {

constexpr size_t most_headers = 4;  // of about 100M each, and at most the compiler's disk limit
constexpr const char* draft = "draft";

Result<Fd> locked(const std::string& folder, int how, int at = AT_FDCWD) {
  Fd opened = TRY(open_folder(folder, at));
  TRY(sys(flock(opened.get(), how | LOCK_NB), "lock {}", folder));
  return opened;
}

bool discard(int cache, const std::string& name) {
  const auto entry = locked(name, LOCK_EX, cache);
  return entry && empty_folder(entry->get()) && unlinkat(cache, name.c_str(), AT_REMOVEDIR) == 0;
}

// The least recently used go first.
Result<void> make_room(int cache) {
  discard(cache, draft);
  std::multimap<time_t, std::string> by_age;
  for (const std::string& name : TRY(list_folder(cache))) {
    if (const auto status = lstat_at(name, cache)) by_age.emplace(status->st_mtime, name);
  }
  size_t count = by_age.size();
  for (const auto& [used, name] : by_age) count -= count >= most_headers && discard(cache, name) ? 1U : 0U;
  if (count >= most_headers) return fail(ErrorKind::host_busy, "every header is in use");
  return {};
}

// One at a time: whoever finds the cache locked does without.
Result<void> precompile(const Context& context, const Language& language, const std::string& cache_path,
                        const std::string& key) {
  const Fd cache = TRY(locked(cache_path, LOCK_EX));
  TRY(make_room(cache.get()));
  TRY(sys(mkdirat(cache.get(), draft, 0755), "make a folder"));
  const Fd folder = TRY(open_folder(draft, cache.get()));

  // This stands in front of the real header, for the sources that cannot use the precompiled form.
  const Sources sources{.language = &language,
                        .files = {{language.header, str("#include_next <{}>\n", language.header)}},
                        .units = {language.header}};
  auto product = std::make_unique<Unpacker>(TRY(duplicate(folder.get())), Unpacker::Rules{});
  const Outcome outcome = TRY(
      run_tool(context, {language.precompile, &sources, compile_limits(language), {}, std::move(product)}));
  if (outcome.status != Status::ok) return fail(ErrorKind::setup_failed, "{}", first_words(outcome));
  TRY(open_to_all(folder.get()));
  TRY(sys(fchmod(folder.get(), 0755), "let the box read a header"));
  TRY(sys(renameat(cache.get(), draft, cache.get(), key.c_str()), "keep a header"));
  return {};
}

}  // namespace

std::optional<PrecompiledHeader> precompiled_header(const Context& context, const Sources& sources) {
  const Language& language = *sources.language;
  const auto includes_it = [&](const File& file) {
    return file.content.find(language.header) != std::string::npos;
  };
  const bool sees_the_cache = context.policy.image.empty();
  if (!sees_the_cache || language.header.empty() || language.precompile.empty() ||
      std::ranges::none_of(sources.files, includes_it))
    return std::nullopt;
  const auto cache = cache_for(context, "headers");
  const auto version = version_of(context, language);
  if (!cache || !version) return std::nullopt;

  const std::string key =
      cache_key(join(Words{*version, language.header, join(language.precompile, " "), language.toolchain,
                           join(language.environment, " "), context.policy.rootfs},
                     "\n"));
  const std::string path = path_from(*cache, key);
  if (!is_folder(path)) best_effort(precompile(context, language, *cache, key));
  auto in_use = locked(path, LOCK_SH);
  if (!in_use || !is_folder(path)) return std::nullopt;
  futimens(in_use->get(), nullptr);
  return PrecompiledHeader{{path, std::string(headers_folder)}, std::move(*in_use)};
}

}  // namespace stockade
