#include "jobs/trial/workspace/bundle.h"

#include "base/file.h"
#include "base/path.h"
#include "formats/document.h"
#include "formats/encoding.h"
#include "formats/sha256.h"
#include "jobs/trial/workspace/trees.h"

namespace stockade::trial {
namespace {

constexpr Bytes largest_bundle = 256_MiB;
constexpr std::string_view own_manifest = "SHA256SUMS";

constexpr auto usual_folders = names(".claude-plugin", ".codex-plugin", "agents", "assets", "bin", "commands",
                                     "docs", "examples", "hooks", "lib", "prompts", "reference", "references",
                                     "resources", "rules", "scripts", "skills", "templates");

// Another task's, that is. This one's is known by its content.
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
    TRY(for_each_entry(TRY(open_folder(top)).get(),
                       [&](TreeWalk&, const auto& entry, const std::string& path) {
                         if (S_ISREG(entry.status.st_mode))
                           files.emplace(entry.status.st_size, path_from(top, path));
                         return Result<void>();
                       }));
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
    for (auto [same, end] = secrets.equal_range(size); size > 2 && same != end;
         ++same) {  // not a mere line end
      if (TRY(digest_of(path)) == TRY(digest_of(same->second)))
        return invalid("{} is a copy of {}, which is grading material", path, same->second);
    }
  }
  return {};
}

}  // namespace

bool StagedBundle::stages(const std::string& path, bool is_a_folder) const {
  const std::string top = path.substr(0, path.find('/'));
  if (top == path && !is_a_folder)
    return top != own_manifest && path_from(bundle_.source, top) != bundle_.manifest;
  return (bundle_.folders ? std::ranges::count(*bundle_.folders, top)
                          : std::ranges::count(usual_folders, top)) > 0;
}

// A link to a file becomes the file, as sha256sum sees it.
Result<StagedBundle::Piece> StagedBundle::read_piece(const std::string& path,
                                                     const struct stat& status) const {
  const std::string place = path_from(bundle_.source, path);
  if (S_ISREG(status.st_mode)) return Piece{TRY(read_file(place, AT_FDCWD, largest_bundle)), status.st_mode};
  if (!S_ISLNK(status.st_mode)) return invalid("{} is not a file, a folder or a link", path);

  const std::string target = TRY(read_link(place));
  const std::string end = real_path(place).value_or("");
  const auto there = lstat_at(end);
  const bool inside = is_within(end, bundle_.source) && end != bundle_.source &&
                      is_plain_name(normal_path(path_from(parent_of(path), target)));
  if (!inside || !there || !stages(end.substr(bundle_.source.size() + 1), S_ISDIR(there->st_mode)))
    return invalid("the link {} leaves the bundle", path);
  if (S_ISDIR(there->st_mode)) return Piece{target, S_IFLNK};
  return read_piece(end.substr(bundle_.source.size() + 1), *there);
}

Result<StagedBundle::Pieces> StagedBundle::read_pieces(Words& left_out) const {
  Pieces pieces;
  Bytes size = 0;
  const Fd source = TRY(open_folder(bundle_.source));
  TRY(for_each_entry(
      source.get(), [&](TreeWalk& walk, const auto& entry, const std::string& path) -> Result<void> {
        const bool folder = S_ISDIR(entry.status.st_mode);
        if (!stages(path, folder)) {
          if (folder) left_out.push_back(path);
          walk.skip();
        } else if (!folder) {
          if (printable(path) != path) return invalid("a manifest cannot name {}", path);
          size += pieces.emplace(path, TRY(read_piece(path, entry.status))).first->second.content.size();
        }
        if (size > largest_bundle) return invalid("it is larger than {}", format_size(largest_bundle));
        return {};
      }));
  return pieces;
}

Result<void> StagedBundle::read_manifest(const std::string& path) {
  constexpr size_t digits = 64;
  const std::string text = without_returns(TRY(load_text(path)));
  for (const std::string_view line : split(text, '\n')) {
    if (trim(line).empty()) continue;
    if (line.size() < digits + 3 || line.find_first_not_of("0123456789abcdefABCDEF") != digits)
      return invalid("{}: '{}' is not a line as sha256sum writes one", path, line.substr(0, 100));
    const std::string name = normal_path(line.substr(digits + 2));
    if (stages(name, false)) sums_[name] = lowercase(line.substr(0, digits));
  }
  return {};
}

Result<void> StagedBundle::verify(const Pieces& pieces) const {
  for (const auto& [path, sum] : sums_) {
    if (!pieces.contains(path)) return invalid("{} is in the manifest, but missing", path);
  }
  for (const auto& [path, piece] : pieces) {
    const auto sum = sums_.find(path);
    if (sum == sums_.end()) return invalid("{} is extra: it is not in the manifest", path);
    if (sum->second != sha256(piece.content))
      return invalid("{} has changed since the manifest was made", path);
  }
  return {};
}

Result<void> StagedBundle::stage_checked(const Words& answer_key) {
  if (!is_folder(bundle_.source)) return invalid("it is not a folder");
  TRY(check_has_none_of(bundle_.source, answer_key));
  const Pieces pieces = TRY(read_pieces(left_out_));
  const std::string manifest =
      bundle_.manifest.empty() ? path_from(bundle_.source, own_manifest) : bundle_.manifest;
  if (lstat_at(manifest)) {
    TRY(read_manifest(manifest));
    return verify(pieces);
  }
  for (const auto& [path, piece] : pieces) sums_[path] = sha256(piece.content);
  return {};
}

Result<StagedBundle> StagedBundle::stage(Bundle bundle, const Words& answer_key) {
  StagedBundle staged;
  staged.bundle_ = std::move(bundle);
  TRY(with_context("bundle " + staged.bundle_.source, as_invalid(staged.stage_checked(answer_key))));
  return staged;
}

Result<void> StagedBundle::add_to(Packer& inputs, const std::string& folder) const {
  const std::string subject = "bundle " + bundle_.source;
  Words left_out;
  Pieces pieces = TRY(with_context(subject, as_invalid(read_pieces(left_out))));
  TRY(with_context(subject, verify(pieces)));
  inputs.add_folder(folder);
  for (auto& [path, piece] : pieces) {
    if (S_ISLNK(piece.mode)) {
      inputs.add_link(path_from(folder, path), std::move(piece.content));
    } else {
      inputs.add_text(path_from(folder, path), std::move(piece.content), (piece.mode & S_IXUSR) != 0);
    }
  }
  return {};
}

std::string StagedBundle::manifest() const {
  std::string text;
  for (const auto& [path, sum] : sums_) text += str("{}  {}\n", sum, path);
  return text;
}

}  // namespace stockade::trial
