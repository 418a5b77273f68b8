#include "frontends/cli/run_files.h"

#include <unistd.h>

#include "base/file.h"
#include "base/path.h"
#include "protocol/packer.h"
#include "protocol/unpacker.h"

namespace stockade::cli {
namespace {

// Whether `path` is, or is inside, what `host_path` gives the box at `place`.
bool provides(const std::string& host_path, const std::string& place, const std::string& path) {
  return is_within(path, place) && lstat_at(host_path + path.substr(place.size()));
}

bool box_sees(const std::string& path, const Options& options) {
  const BoxSpec& spec = options.box;
  const auto mounted = [&](const Mount& mount) { return provides(mount.source, mount.target, path); };
  const auto copied = [&](const Copy& copy) {
    return provides(copy.host_path, normal_path(path_from(spec.root.workspace, copy.name)), path);
  };
  if (std::ranges::any_of(spec.root.mounts, mounted) || std::ranges::any_of(options.copy_in, copied))
    return true;
  if (std::ranges::any_of(spec.root.scratch_folders(),
                          [&](const std::string& folder) { return is_within(path, folder); }))
    return false;
  const std::string top = path.substr(0, path.find('/', 1));
  if (contains(system_folders, top) || top == "/proc") return true;
  if (!options.image.empty()) return top == "/opt" || top == "/etc";  // an image cannot be looked into
  return options.rootfs.empty() ? is_within(path, "/etc/alternatives")
                                : lstat_at(options.rootfs + path).has_value();
}

// As with cp, a copy lands inside a destination that is a folder.
std::string destination_of(const Copy& copy) {
  const bool into = is_folder(copy.host_path) || copy.host_path.ends_with('/');
  return into ? path_from(copy.host_path, base_name(copy.name)) : copy.host_path;
}

// Folders may merge, but one file would replace another.
Result<void> check_copies_differ(const Options& options) {
  std::map<std::string, std::string> sources;
  for (const Copy& copy : options.copy_in) {
    const std::string& first = sources.emplace(copy.name, copy.host_path).first->second;
    if (first != copy.host_path && !is_folder(copy.host_path))
      return invalid("--copy-in: both {} and {} would be {}", first, copy.host_path, copy.name);
  }
  sources.clear();
  for (const Copy& copy : options.copy_out) {
    const auto& [destination, first] = *sources.emplace(normal_path(destination_of(copy)), copy.name).first;
    if (first != copy.name)
      return invalid("--copy-out: both {} and {} would be {}", first, copy.name, destination);
  }
  return {};
}

Result<Unpacker::Destination> destination_for(const Copy& copy, std::string name) {
  const std::string path = destination_of(copy);
  if (const auto there = lstat_at(path); there && !S_ISREG(there->st_mode) && !S_ISDIR(there->st_mode))
    return invalid("{} is there already, and is not a plain file or a folder", path);
  // Opened now, so that a program with a writable mount cannot put a link in its place.
  Fd folder = TRY(open_file(parent_of(path), O_PATH | O_DIRECTORY));
  TRY(sys(faccessat(folder.get(), ".", W_OK, AT_EACCESS), "write in {}", parent_of(path)));
  return Unpacker::Destination{std::move(folder), std::move(name), base_name(path)};
}

}  // namespace

Result<void> copy_command_in(std::string& command, Options& options) {
  const BoxSpec& spec = options.box;
  if (!mentions(command, '/')) return {};
  const std::string workdir = path_from(spec.root.workspace, spec.environment.workdir);
  if (box_sees(normal_path(path_from(workdir, command)), options)) return {};
  const auto source = real_path(command);
  if (!source || is_folder(*source)) return {};  // the box says what is wrong with it

  const std::string name = base_name(command);
  if (std::ranges::count(options.copy_in, name, &Copy::name) > 0) {
    if (std::ranges::count(options.copy_in, *source, &Copy::host_path) == 0)
      return invalid("--copy-in: the command {} is copied in as {} too", command, name);
  } else {
    const auto shared = [&](const Mount& mount) { return mount.target == spec.root.workspace; };
    if (std::ranges::any_of(spec.root.mounts, shared))
      return fail(ErrorKind::command_not_found, "cannot run {}: it is not in the folder mounted on {}",
                  command, spec.root.workspace)
          .advise("Move it there, or mount it with --ro.");
    options.copy_in.push_back({*source, name});
  }
  command = spec.environment.workdir.empty() ? "./" + name : path_from(spec.root.workspace, name);
  return {};
}

Result<void> add_copies(const Options& options, Channels& channels, Words& refused) {
  TRY(check_copies_differ(options));
  if (!options.copy_in.empty()) {
    auto packer = std::make_unique<Packer>();
    for (const Copy& copy : options.copy_in) packer->add_path(copy.name, copy.host_path);
    channels.files_in = std::move(packer);
  }
  std::vector<Unpacker::Destination> destinations;
  for (const Copy& copy : options.copy_out) {
    // Numbered, so that two copies of one name stay apart.
    const std::string name = str("{}", destinations.size());
    destinations.push_back(TRY(with_context("--copy-out", as_invalid(destination_for(copy, name)))));
    channels.fetches.push_back({copy.name, name});
  }
  channels.files_out = std::make_unique<Unpacker>(
      std::move(destinations), Unpacker::Rules{.budget = options.limits.resolve().disk, .refused = &refused});
  return {};
}

}  // namespace stockade::cli
