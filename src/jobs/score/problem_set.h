// The problems of a batch, by their task_id. Once loaded, any thread may use it.
#pragma once

#include <map>

#include "box/spool.h"
#include "formats/sha256.h"
#include "languages/catalog.h"

namespace stockade::score {

class ProblemSet {
 public:
  // Beyond a megabyte, they are kept in this folder.
  explicit ProblemSet(const std::string& spool_folder) : folder_(spool_folder), templates_(spool_folder) {}

  // JSON Lines, or one JSON array. With a catalog, each is checked as a request.
  Result<void> load(const std::string& path, const Catalog* catalog);

  // The number of the sample's problem, if it has one and has code.
  Result<size_t> task_of(const json::object& sample) const;

  // It fails as `checker_failed` for a problem that no sample could pass.
  Result<json::object> request_for(const json::object& sample) const;

  size_t size() const { return extents_.size(); }

  // It depends on what the problems ask, and not on how the file is formatted.
  const std::string& digest() const { return digest_; }

 private:
  struct Extent {
    Bytes start = 0;
    Bytes size = 0;
  };

  Result<void> add(const json::object& problem, const Catalog* catalog, Digest& digest);

  std::string folder_;
  Spool templates_;
  std::vector<Extent> extents_;
  std::map<std::string, size_t> numbers_;
  std::map<size_t, Error> flaws_;
  std::string digest_;
};

}  // namespace stockade::score
