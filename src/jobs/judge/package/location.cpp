#include "jobs/judge/package/location.h"

#include "base/file.h"
#include "base/path.h"
#include "formats/zip.h"
#include "languages/catalog.h"

namespace stockade::judge {
namespace {

constexpr ZipLimits package_zip_limits{.file_size = 1_GiB, .total_size = 4_GiB, .entries = 100'000};

Result<void> unpack(int zip, const std::string& folder) {
  const Fd top = TRY(open_folder(folder));
  return for_each_in_zip(zip, package_zip_limits, [&](const File& file) -> Result<void> {
    const Fd parent = TRY(descend(top.get(), parent_of(file.name), 0755));
    return create_file(base_name(file.name), file.content, parent.get(), file.executable ? 0755 : 0644);
  });
}

Result<std::string> inside_wrappers(std::string folder) {
  for (;;) {
    const Words entries = TRY(entries_in(folder));
    if (entries.size() != 1 || TRY(format_of(folder)) != Format::plain ||
        TRY(checked_lstat(folder + "/.timelimit")) ||
        !TRY(checked_is_folder(path_from(folder, entries.front()))))
      return folder;
    folder = path_from(folder, entries.front());
  }
}

}  // namespace

Result<Format> format_of(const std::string& folder) {
  const auto find = [&](std::string_view name) { return checked_lstat(path_from(folder, name)); };
  if (TRY(find("problem.yaml"))) {
    // Hydro exports a problem with a problem.yaml of its own, which has the title and the tags.
    return TRY(checked_is_folder(folder + "/testdata")) && !TRY(find("data")) ? Format::hydro
                                                                              : Format::kattis;
  }
  if (TRY(checked_is_folder(folder + "/data/secret"))) return Format::kattis;
  if (TRY(find("problem.xml"))) return Format::polygon;
  return TRY(find("config.yaml")) || TRY(find("config.yml")) ? Format::hydro : Format::plain;
}

std::string Location::in_users_terms(std::string text) const {
  if (!unpacked) return text;
  for (size_t at = 0; (at = text.find(unpacked->part_path(), at)) != std::string::npos; at += archive.size())
    text.replace(at, unpacked->part_path().size(), archive);
  return text;
}

Error Location::in_users_terms(Error error) const {
  error.message = in_users_terms(std::move(error.message));
  error.remedy = in_users_terms(std::move(error.remedy));
  return error;
}

bool has_zip_name(std::string_view path) {
  return contains(names(".zip", ".kpp"), lowercase(extension_of(path)));
}

Result<Location> locate(const std::string& path, const std::string& state_folder) {
  const std::string real = TRY(as_invalid(real_path(path)));
  if (TRY(checked_is_folder(real))) return Location{real};
  if (!has_zip_name(path) || !S_ISREG(TRY(as_invalid(stat_of(real))).st_mode))
    return invalid("{} is not a folder or a zip", path)
        .advise("Name the problem first. Unpack it if it is another kind of archive.");
  const Fd zip = TRY(as_invalid(open_file(real, O_RDONLY)));
  auto unpacked = TRY(TemporaryFolder::make(state_folder, package_part));
  TRY(with_context(path, as_invalid(unpack(zip.get(), unpacked->part_path()))));
  std::string folder = TRY(inside_wrappers(unpacked->part_path()));
  return Location{std::move(folder), real, std::move(unpacked)};
}

Result<Words> entries_in(const std::string& folder) {
  if (!TRY(checked_is_folder(folder))) return Words();
  Words names = TRY(list_folder(TRY(open_folder(folder)).get()));
  std::erase_if(names, [](const std::string& name) {
    return name.starts_with('.') || name.ends_with('~') || name == "__MACOSX";
  });
  std::ranges::sort(names);
  return names;
}

}  // namespace stockade::judge
