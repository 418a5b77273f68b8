// The files of a problem or a contest that a user names, as a folder or as a zip.
#pragma once

#include "base/temporary_folder.h"

namespace stockade::judge {

enum class Format : uint8_t { plain, kattis, polygon, hydro };

// Going by the files that are there. A package that was converted to Kattis's may keep its old settings.
Result<Format> format_of(const std::string& folder);

// The part of a temporary folder in which a zip is unpacked, or a package's tests are generated.
constexpr std::string_view package_part = "package";

struct Location {
  std::string folder;   // its real path
  std::string archive;  // the real path of the zip that it came from, if it did
  std::shared_ptr<TemporaryFolder> unpacked;

  // With the zip's path in place of that of the temporary folder.
  std::string in_users_terms(std::string text) const;
  Error in_users_terms(Error error) const;
};

bool has_zip_name(std::string_view path);

// A zip is unpacked in the state folder. If all that it has is one folder, that is the location.
Result<Location> locate(const std::string& path, const std::string& state_folder);

// In order, without those that start with a dot. None if there is no such folder.
Result<Words> entries_in(const std::string& folder);

}  // namespace stockade::judge
