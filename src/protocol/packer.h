// Makes an archive as it is read, in constant memory.
#pragma once

#include <deque>

#include "base/tree.h"
#include "base/units.h"
#include "protocol/archive.h"
#include "protocol/endpoint.h"

namespace stockade {

class Packer : public Source {
 public:
  // For the owner's own files. A path may be a link, links inside a folder stay links, and a file that
  // cannot be read is an error.
  explicit Packer(Fidelity fidelity = Fidelity::contents) : fidelity_(fidelity) {}

  // For what a program left in `workspace`. No link is followed, and whatever is not a readable
  // file or folder, or would take the total past `budget`, is left out and named in `skipped`.
  Packer(Fd workspace, Bytes budget, Words& skipped, Fidelity fidelity = Fidelity::contents)
      : workspace_(std::move(workspace)), budget_(budget), skipped_(&skipped), fidelity_(fidelity) {}

  // A folder named "." gives its contents alone.
  void add_path(std::string name, std::string path);
  void add_text(std::string name, std::string text, bool executable = false);
  void add_folder(std::string name);
  void add_link(std::string name, std::string target);

  // `source` must always be ready, and have exactly `size` bytes.
  void add_source(std::string name, Bytes size, std::unique_ptr<Source> source);

  Result<Moved> read(std::span<char> into) override;

 private:
  struct Item {
    std::string name;
    std::string path;  // or else, all of the rest
    mode_t mode = 0;
    Bytes size = 0;
    std::unique_ptr<Source> content;
  };

  Result<bool> advance();
  Result<void> begin_item();
  Result<void> begin_entry(const std::string& name, int folder, const std::string& leaf, bool top);
  Result<void> pass_over(const std::string& path, Result<void> attempt);
  void queue_header(const std::string& name, mode_t mode, Bytes size, timespec modified = {});

  Fd workspace_;
  Bytes budget_ = UINT64_MAX;
  Words* skipped_ = nullptr;
  Fidelity fidelity_;

  std::deque<Item> items_;
  Item item_;
  Fd tree_;
  std::optional<TreeWalk> walk_;

  std::string queued_;  // sent first; then `file_left_` bytes of `file_`
  size_t queued_sent_ = 0;
  std::unique_ptr<Source> file_;
  Bytes file_left_ = 0;
};

}  // namespace stockade
