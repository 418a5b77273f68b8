// A bundle of skills or plugins, held to its manifest.
#pragma once

#include <map>

#include "jobs/trial/task/task.h"
#include "protocol/packer.h"

namespace stockade::trial {

class StagedBundle {
 public:
  // Refuses a bundle that has any of the `answer_key` in it, or that differs from the manifest it came with.
  // Without one, what is there now becomes its manifest.
  static Result<StagedBundle> stage(Bundle bundle, const Words& answer_key);

  // Reads it anew, and adds the very bytes that it verified.
  Result<void> add_to(Packer& inputs, const std::string& folder) const;

  const std::string& target() const { return bundle_.target; }
  const Words& left_out() const { return left_out_; }
  std::string manifest() const;  // as sha256sum writes one

 private:
  struct Piece {
    std::string content;  // of a link to a folder, its target
    mode_t mode = 0;
  };
  using Pieces = std::map<std::string, Piece>;

  bool stages(const std::string& path, bool is_a_folder) const;
  Result<Piece> read_piece(const std::string& path, const struct stat& status) const;
  Result<Pieces> read_pieces(Words& left_out) const;
  Result<void> read_manifest(const std::string& path);
  Result<void> verify(const Pieces& pieces) const;
  Result<void> stage_checked(const Words& answer_key);

  Bundle bundle_;
  std::map<std::string, std::string> sums_;
  Words left_out_;
};

}  // namespace stockade::trial
