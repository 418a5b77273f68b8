#include "jobs/trial/workspace/bundle.h"

#include "base/path.h"
#include "formats/sha256.h"
#include "jobs/trial/workspace/trees.h"

namespace stockade::trial {
namespace {

constexpr Bytes largest_bundle = 256_MiB;
constexpr std::string_view own_manifest = "SHA256SUMS";

constexpr auto usual_folders = names(".claude-plugin", ".codex-plugin", "agents", "assets", "bin", "commands",
                                     "docs", "examples", "hooks", "lib", "prompts", "reference", "references",
                                     "resources", "rules", "scripts", "skills", "templates");

// For the grading material of other tasks. This task's own is recognised by its content.
bool is_named_as_grading(const std::string& path) {
  const auto ends_in = [rooted = '/' + path](std::string_view end) { return rooted.ends_with(end); };
  return std::ranges::any_of(names("/task.toml", "/tests/test.sh", "/solution/solve.sh"), ends_in);
}

using BySize = std::multimap<off_t, std::string>;

Result<BySize> files_by_size(const Words& paths) {
  BySize files;
  for (const std::string& top : paths) {
    if (const auto status = lstat_at(top); status && S_ISREG(status->st_mode))
      files.emplace(status->st_size, top);
    if (!is_folder(top)) continue;
    const Fd root = TRY(open_folder(top));
    for (TreeWalk walk(root.get()); const auto entry = TRY(next_entry(walk));) {
      if (S_ISREG(entry->status.st_mode)) files.emplace(entry->status.st_size, path_from(top, entry->path));
    }
  }
  return files;
}

// The folders that are left out count too: a copy in there is a mistake that somebody should hear of.
Result<void> check_has_none_of(const std::string& source, const Words& answer_key) {
  for (const std::string& secret : answer_key) {
    if (overlap(source, secret)) return invalid("it would show {}, which is grading material", secret);
  }
  const BySize secrets = TRY(files_by_size(answer_key));
  for (const auto& [size, path] : TRY(files_by_size({source}))) {
    if (is_named_as_grading(path.substr(source.size() + 1))) return invalid("{} is grading material", path);
    if (size <= 2) continue;  // it may be only a line end
    for (auto [same, end] = secrets.equal_range(size); same != end; ++same) {
      if (TRY(digest_of(path)) == TRY(digest_of(same->second)))
        return invalid("{} is a copy of {}, which is grading material", path, same->second);
    }
  }
  return {};
}

bool is_staged(const Bundle& bundle, const std::string& path, bool is_a_folder) {
  const std::string top = path.substr(0, path.find('/'));
  if (top == path && !is_a_folder)
    return top != own_manifest && path_from(bundle.source, top) != bundle.manifest;
  return bundle.folders ? contains(*bundle.folders, top) : contains(usual_folders, top);
}

struct BundleFile {
  std::string content;  // for a link to a folder, its target
  mode_t mode = 0;
};
using BundleFiles = std::map<std::string, BundleFile>;

// A link to a file becomes the file, as sha256sum sees it.
Result<BundleFile> read_staged_file(const Bundle& bundle, const std::string& path, mode_t mode) {
  const std::string place = path_from(bundle.source, path);
  if (S_ISREG(mode)) return BundleFile{TRY(read_file(place, AT_FDCWD, largest_bundle)), mode};
  if (!S_ISLNK(mode)) return invalid("{} is not a file, a folder or a link", path);

  const std::string target = TRY(read_link(place));
  const std::string end = real_path(place).value_or("");
  const auto there = lstat_at(end);
  const bool inside = is_within(end, bundle.source) && end != bundle.source &&
                      is_plain_name(normal_path(path_from(parent_of(path), target)));
  if (!inside || !there || !is_staged(bundle, end.substr(bundle.source.size() + 1), S_ISDIR(there->st_mode)))
    return invalid("the link {} leaves the bundle", path);
  if (S_ISDIR(there->st_mode)) return BundleFile{target, S_IFLNK};
  return read_staged_file(bundle, end.substr(bundle.source.size() + 1), there->st_mode);
}

Result<BundleFiles> read_staged_files(const Bundle& bundle, Words& left_out) {
  BundleFiles files;
  Bytes size = 0;
  const Fd source = TRY(open_folder(bundle.source));
  for (TreeWalk walk(source.get()); const auto entry = TRY(next_entry(walk));) {
    const std::string& path = entry->path;
    const mode_t mode = entry->status.st_mode;
    if (!is_staged(bundle, path, S_ISDIR(mode))) {
      if (S_ISDIR(mode)) left_out.push_back(path);
      walk.skip();
    } else if (!S_ISDIR(mode)) {
      if (printable(path) != path) return invalid("a manifest cannot name {}", path);
      size += files.emplace(path, TRY(read_staged_file(bundle, path, mode))).first->second.content.size();
    }
    if (size > largest_bundle) return invalid("it is larger than {}", format_size(largest_bundle));
  }
  return files;
}

Result<Checksums> read_manifest(const Bundle& bundle, const std::string& path) {
  constexpr size_t digits = 64;
  const std::string text = without_returns(TRY(load_text(path)));
  Checksums sums;
  for (const std::string_view line : split(text, '\n')) {
    if (trim(line).empty()) continue;
    if (line.size() < digits + 3 || line.find_first_not_of("0123456789abcdefABCDEF") != digits)
      return invalid("{}: '{}' is not a line as sha256sum writes one", path, line.substr(0, 100));
    const std::string name = normal_path(line.substr(digits + 2));
    if (is_staged(bundle, name, false)) sums[name] = lowercase(line.substr(0, digits));
  }
  return sums;
}

Result<void> verify(const BundleFiles& files, const Checksums& sums) {
  for (const auto& [path, sum] : sums) {
    if (!files.contains(path)) return invalid("{} is in the manifest, but missing", path);
  }
  for (const auto& [path, file] : files) {
    if (!sums.contains(path)) return invalid("{} is extra: it is not in the manifest", path);
    if (sums.at(path) != sha256(file.content))
      return invalid("{} has changed since the manifest was made", path);
  }
  return {};
}

Result<StagedBundle> check_and_stage(const Bundle& bundle, const Words& answer_key) {
  if (!is_folder(bundle.source)) return invalid("it is not a folder");
  TRY(check_has_none_of(bundle.source, answer_key));
  StagedBundle staged{bundle};
  const BundleFiles files = TRY(read_staged_files(bundle, staged.left_out));
  const std::string manifest =
      bundle.manifest.empty() ? path_from(bundle.source, own_manifest) : bundle.manifest;
  if (lstat_at(manifest)) {
    staged.sums = TRY(read_manifest(bundle, manifest));
    TRY(verify(files, staged.sums));
  } else {
    for (const auto& [path, file] : files) staged.sums[path] = sha256(file.content);
  }
  return staged;
}

}  // namespace

Result<StagedBundle> stage_bundle(const Bundle& bundle, const Words& answer_key) {
  return with_context("bundle " + bundle.source, as_invalid(check_and_stage(bundle, answer_key)));
}

Result<void> StagedBundle::add_to(Packer& inputs, const std::string& folder) const {
  const std::string subject = "bundle " + source;
  Words ignored;
  BundleFiles files = TRY(with_context(subject, as_invalid(read_staged_files(*this, ignored))));
  TRY(with_context(subject, verify(files, sums)));
  inputs.add_folder(folder);
  for (auto& [path, file] : files) {
    if (S_ISLNK(file.mode)) {
      inputs.add_link(path_from(folder, path), std::move(file.content));
    } else {
      inputs.add_text(path_from(folder, path), std::move(file.content), (file.mode & S_IXUSR) != 0);
    }
  }
  return {};
}

std::string StagedBundle::manifest_text() const {
  std::string text;
  for (const auto& [path, sum] : sums) text += str("{}  {}\n", sum, path);
  return text;
}

}  // namespace stockade::trial
