#include "jobs/judge/fetched_file.h"

#include "protocol/archive.h"

namespace stockade::judge {

Result<bool> extract_file(const Spool& archive, const std::function<bool(const std::string& name)>& is_wanted,
                          Spool& content) {
  std::optional<ArchivedFile> found;
  const auto look = [&](const ArchivedFile& file) {
    if (is_wanted(file.name)) found = file;
    return Result<void>();
  };
  TRY(for_each_archived_file(archive.size(), std::bind_front(&Spool::text, &archive), look));
  if (!found) return false;
  for (Bytes done = 0; done < found->size; done += 1_MiB)
    TRY(content.append(TRY(archive.text(found->start + done, std::min<Bytes>(1_MiB, found->size - done)))));
  return true;
}

}  // namespace stockade::judge
