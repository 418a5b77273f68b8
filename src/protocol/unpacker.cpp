#include "protocol/unpacker.h"

#include <unistd.h>

#include <climits>
#include <cstring>

#include "base/file.h"
#include "base/path.h"

namespace stockade {
namespace {

Failure malformed() { return fail(ErrorKind::protocol_violation, "an archive of files is malformed"); }

}  // namespace

Unpacker::Unpacker(Fd folder, Rules rules) : rules_(rules) {
  destinations_.push_back({.folder = std::move(folder)});
}

size_t Unpacker::preamble_size() const {
  if (preamble_.size() < sizeof header_) return sizeof header_;
  return sizeof header_ + header_.name_size + (S_ISLNK(header_.mode) ? header_.size : 0);
}

Result<void> Unpacker::create(const std::string& path, int root, const std::string& link_target) {
  if (S_ISDIR(header_.mode)) {
    TRY(cursor_.descend(root, path, (header_.mode & 0777) | 0700));
  } else if (S_ISLNK(header_.mode)) {
    TRY(make_link(link_target, TRY(cursor_.descend(root, parent_of(path), 0755)).get(), base_name(path)));
  } else {
    Fd folder = TRY(cursor_.descend(root, parent_of(path), 0777));
    const auto old = lstat_at(base_name(path), folder.get());
    const mode_t allowed =
        old && S_ISREG(old->st_mode) ? (old->st_mode & 0777) | 0700 : 0777;  // private stays so
    file_.emplace(TRY(NewFile::create(std::move(folder), base_name(path), (header_.mode & allowed) | 0400)));
    if (file_left_ == 0) TRY(end_file());
  }
  return {};
}

Result<void> Unpacker::begin_entry() {
  const std::string name = preamble_.substr(sizeof header_, header_.name_size);
  const std::string link_target = preamble_.substr(sizeof header_ + name.size());
  preamble_.clear();
  const bool known_kind =
      S_ISREG(header_.mode) || S_ISDIR(header_.mode) || (S_ISLNK(header_.mode) && rules_.links);
  if (!known_kind || !is_plain_name(name)) return malformed();
  if (header_.size > rules_.budget) return Failure(system_error(EDQUOT, str("write {}", name)));
  rules_.budget -= header_.size;

  for (const Destination& destination : destinations_) {
    if (!destination.name.empty() && !is_within(name, destination.name)) continue;
    path_ = destination.path + name.substr(destination.name.size());
    file_left_ = S_ISREG(header_.mode) ? header_.size : 0;
    return pass_over(with_kind(ErrorKind::io_failed, create(path_, destination.folder.get(), link_target)));
  }
  return malformed();
}

Result<void> Unpacker::end_file() {
  auto file = std::move(file_);
  file_.reset();
  if (!file) return {};
  if (header_.modified > 0) TRY(file->stamp((header_.mode & 0777) | 0400, Duration(header_.modified)));
  return file->commit();
}

Result<void> Unpacker::pass_over(Result<void> attempt) {
  if (attempt || rules_.refused == nullptr || attempt.error().is_host_failure()) return attempt;
  if (rules_.refused->size() < most_skipped_names) rules_.refused->push_back(path_);
  return {};
}

Result<Moved> Unpacker::write(std::string_view bytes) {
  const size_t size = bytes.size();
  while (!bytes.empty()) {
    const std::string_view piece =
        bytes.substr(0, file_left_ > 0 ? file_left_ : preamble_size() - preamble_.size());
    bytes.remove_prefix(piece.size());
    if (file_left_ > 0) {
      if (file_) TRY(file_->write(piece));
      file_left_ -= piece.size();
      if (file_left_ == 0) TRY(pass_over(end_file()));
      continue;
    }
    preamble_ += piece;
    if (preamble_.size() == sizeof header_) {
      std::memcpy(&header_, preamble_.data(), sizeof header_);
      if (header_.name_size >= PATH_MAX || (S_ISLNK(header_.mode) && header_.size >= PATH_MAX))
        return malformed();
    }
    if (preamble_.size() == preamble_size()) TRY(begin_entry());
  }
  return Moved{size};
}

Result<void> Unpacker::finish() {
  if (file_left_ > 0 || !preamble_.empty()) return malformed();
  return {};
}

}  // namespace stockade
