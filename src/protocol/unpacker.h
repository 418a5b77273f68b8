// Writes an archive to a file system as it arrives. The archive is not trusted, nor is what is already in
// the folders: nothing is written outside them, and no link in them is followed.
#pragma once

#include "base/folder_cursor.h"
#include "base/new_file.h"
#include "base/units.h"
#include "protocol/archive.h"
#include "protocol/endpoint.h"

namespace stockade {

class Unpacker : public Sink {
 public:
  // The entry called `name` becomes `path` in `folder`, with all that is beneath it. An empty name stands
  // for the whole archive.
  struct Destination {
    Fd folder;
    std::string name;
    std::string path;
  };

  struct Rules {
    Bytes budget = UINT64_MAX;
    bool links = false;  // otherwise a link is an error

    // If given, an entry that cannot be put in its place is named here and passed over. Its maker chose its
    // name and kind, and must not be able to cause an error by them.
    Words* refused = nullptr;
  };

  Unpacker(std::vector<Destination> destinations, Rules rules)
      : destinations_(std::move(destinations)), rules_(rules) {}
  Unpacker(Fd folder, Rules rules);

  Result<Moved> write(std::string_view bytes) override;
  Result<void> finish() override;

 private:
  size_t preamble_size() const;
  Result<void> begin_entry();
  Result<void> create(const std::string& path, int root, const std::string& link_target);
  Result<void> end_file();
  Result<void> pass_over(Result<void> attempt);

  std::vector<Destination> destinations_;
  Rules rules_;
  FolderCursor cursor_;

  std::string preamble_;  // the header, the name and a link's target, as far as they have come
  ArchiveHeader header_;
  std::string path_;
  std::optional<NewFile> file_;  // none for one that is passed over
  Bytes file_left_ = 0;
};

}  // namespace stockade
