// skopeo fetches an image's files from a registry. It opens no layer.
#include "jobs/image/importer.h"

#include <sys/wait.h>
#include <unistd.h>

#include "base/file.h"
#include "base/path.h"
#include "base/poll.h"
#include "base/process.h"
#include "base/unnamed_file.h"

namespace stockade::image {
namespace {

// As with Docker, a registry on this machine needs no TLS.
bool is_on_loopback(std::string_view reference) {
  const std::string host = images::registry_of(reference);
  return host == "localhost" || (host.starts_with("127.") && HostPort{host}.is_address());
}

// skopeo takes a tag or a digest, but not both.
std::string for_skopeo(std::string reference) {
  const size_t at = reference.find('@');
  const size_t tag = reference.find(':', reference.rfind('/') + 1);
  if (at != std::string::npos && tag < at) reference.erase(tag, at - tag);
  return "docker://" + reference;
}

// It does not fetch a blob whose file is there already.
Result<void> mark_stored_layers(const Job& job, const std::string& blobs) {
  for (const std::string& digest : job.store.layers()) TRY(create_file(path_from(blobs, digest), ""));
  return {};
}

Failure pull_failure(std::string_view said) {
  const auto lines = split(trim(said), '\n');
  std::string_view message = lines.empty() ? "it gave no reason" : lines.back();
  if (const size_t start = message.find("msg="); start != std::string_view::npos)
    message.remove_prefix(start + 4);
  const auto says = [&](std::string_view sign) { return mentions(message, sign); };
  if (says("no space left")) return fail(ErrorKind::host_out_of_disk, "skopeo failed: {}", message);
  if (std::ranges::any_of(
          names("manifest unknown", "name unknown", "denied", "unauthorized", "invalid reference"), says))
    return fail(ErrorKind::image_missing, "skopeo failed: {}", message)
        .advise("Check the name, or log in with `skopeo login`.");
  return fail(ErrorKind::provider_unavailable, "skopeo failed: {}", message)
      .advise("Check the name and the network, and try again.");
}

Result<void> run_skopeo(const Job& job, const std::string& reference, const std::string& layout) {
  Words command{"skopeo", "copy", "--retry-times=2", for_skopeo(reference), "oci:layout:image"};
  if (is_on_loopback(reference)) command.insert(command.begin() + 2, "--src-tls-verify=false");
  // A path in skopeo's syntax cannot have a colon.
  command.insert(command.begin(), {"env", "-C", parent_of(layout)});
  Pipe progress = TRY(make_pipe());
  const UnnamedFile errors = TRY(make_memory_file());
  Process skopeo = TRY(
      Process::spawn({std::move(command), own_environment(), -1, progress.write.get(), errors.writer.get()}));
  progress.write.close();
  for (std::array<char, 4_KiB> said{};;) {
    Poll poll;
    poll.watch(progress.read.get());
    poll.watch(job.context.cancel_fd);
    TRY(poll.wait());
    if (poll.ready(job.context.cancel_fd)) return fail(ErrorKind::cancelled, "it was cancelled");
    const ssize_t size = read(progress.read.get(), said.data(), said.size());
    if (size <= 0) break;
    const auto lines = split({said.data(), static_cast<size_t>(size)}, '\n');
    if (!lines.empty()) job.on_step(lines.back());
  }
  const int status = skopeo.wait();
  if (status == 0) return {};
  if (WIFEXITED(status) && WEXITSTATUS(status) == 127)
    return fail(ErrorKind::toolchain_missing, "pulling an image needs skopeo, which is not installed")
        .advise("Install the package skopeo.");
  lseek(errors.reader.get(), 0, SEEK_SET);
  return pull_failure(read_all(errors.reader.get()).value_or(""));
}

Result<images::StoredImage> pull_named(const Job& job, const std::string& reference) {
  Importer importer(job, TRY(job.store.begin()));
  const std::string layout = TRY(importer.draft().make_folder("layout"));
  TRY(mark_stored_layers(job, TRY(importer.draft().make_folder("layout/blobs/sha256"))));
  TRY(run_skopeo(job, reference, layout));
  const Fd folder = TRY(open_folder(layout));
  const Manifest manifest = TRY(read_manifest(folder.get(), reference));
  return importer.finish(
      {reference, TRY(importer.store_layers(folder.get(), manifest.layers)), manifest.config});
}

}  // namespace

Result<images::StoredImage> pull(const Job& job, const std::string& reference) {
  TRY(images::usual_name(reference));
  return with_context(reference, pull_named(job, reference));
}

}  // namespace stockade::image
