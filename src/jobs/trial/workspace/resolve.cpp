// Paths in the host's copy of a workspace, as a box would follow them. The host itself follows no link.
#include "jobs/trial/workspace/trees.h"

#include "base/path.h"
#include "jobs/trial/task/task.h"

namespace stockade::trial {
namespace {

class Resolver {
 public:
  explicit Resolver(int workspace) : workspace_(workspace) {}

  // What is missing is taken for a folder. Nothing if the workspace alone cannot tell where the path leads.
  std::optional<std::string> follow(std::string_view path) {
    constexpr int most_steps = 1024;
    push(path);
    for (int step = 0; !ahead_.empty(); ++step) {
      const std::string part = std::move(ahead_.back());
      ahead_.pop_back();
      // Outside, the image may have links of its own, and ".." could lead anywhere.
      if (step == most_steps || (part == ".." && here_ != "/" && !is_within(here_, app_folder)))
        return std::nullopt;
      if (part == "..") {
        leave();
      } else if (part != ".") {
        enter(part);
      }
    }
    return here_;
  }

 private:
  void push(std::string_view path) {
    if (path.starts_with('/')) {
      here_ = "/";
      folder_.close();
      beyond_ = 0;
    }
    const auto parts = split(path, '/');
    ahead_.insert(ahead_.end(), parts.rbegin(), parts.rend());
  }

  void enter(const std::string& name) {
    if (folder_ && beyond_ == 0) {
      if (const auto target = read_link(name, folder_.get())) return push(*target);
    }
    here_ = path_from(here_, name);
    const bool at_top = here_ == app_folder;
    auto next = descend(at_top ? workspace_ : folder_.get(), at_top ? "" : name);
    if (next && beyond_ == 0) {
      folder_ = std::move(*next);
    } else {
      ++beyond_;
    }
  }

  void leave() {
    here_ = parent_of(here_);
    if (beyond_ > 0) {
      --beyond_;
    } else {
      folder_ = here_ == "/" ? Fd() : open_file("..", O_PATH, folder_.get()).value_or(Fd());
    }
  }

  int workspace_;
  Words ahead_;  // the next name last
  std::string here_;
  Fd folder_;          // the last real folder of the workspace on the way here
  size_t beyond_ = 0;  // how many names have come since
};

struct Found {
  Fd folder;
  std::string name;
  struct stat status{};
};

Result<Found> find_inside(int workspace, std::string_view path) {
  const auto place = Resolver(workspace).follow(path);
  if (!place || !is_within(*place, app_folder)) return invalid("{} leads out of the workspace", path);
  const std::string inside = normal_path("./" + place->substr(app_folder.size()));
  auto folder = descend(workspace, parent_of(inside));
  if (!folder && folder.error().is_host_failure()) return Failure(folder.error());
  const auto status = folder ? TRY(checked_lstat(base_name(inside), folder->get())) : std::nullopt;
  if (!folder || !status) return invalid("{} does not exist", path);
  return Found{std::move(*folder), base_name(inside), *status};
}

}  // namespace

Result<void> check_exists(int workspace, std::string_view path) {
  TRY(find_inside(workspace, path));
  return {};
}

Result<std::string> read_inside(int workspace, std::string_view path, size_t limit) {
  const Found found = TRY(find_inside(workspace, path));
  if (!S_ISREG(found.status.st_mode)) return invalid("{} is not a file", path);
  const Fd file = TRY(open_file(found.name, O_RDONLY | O_NOFOLLOW, found.folder.get()));
  return with_context(path, read_all(file.get(), limit));
}

}  // namespace stockade::trial
