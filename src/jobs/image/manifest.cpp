#include "jobs/image/manifest.h"

#include <unistd.h>

#include <set>

#include "base/architecture.h"
#include "base/file.h"
#include "base/path.h"
#include "base/units.h"
#include "formats/exact_json.h"
#include "formats/sha256.h"
#include "images/image.h"

namespace stockade::image {
namespace {

constexpr size_t largest_document = 4_MiB;

Result<std::string> hex_of(const Json& digest) {
  constexpr std::string_view prefix = "sha256:";
  const std::string text = text_of(digest, "");
  if (text.starts_with(prefix) && images::is_digest(text.substr(prefix.size())))
    return text.substr(prefix.size());
  return invalid("'{}' is not a SHA-256 digest", text.substr(0, 100));
}

Result<Json> read_document(int folder, const std::string& path, const std::string& digest = "") {
  const std::string text =
      TRY(with_context(path, as_invalid(read_all(TRY(open_part(folder, path)).get(), largest_document))));
  if (!digest.empty()) TRY(with_context(path, check_digest(digest, sha256(text))));
  return with_context(path, parse_exact(text));
}

Result<Json> read_blob(int folder, const Json& descriptor) {
  const std::string digest = TRY(hex_of(part_of(descriptor, "/digest")));
  return read_document(folder, "blobs/sha256/" + digest, digest);
}

Result<Json> choose(std::vector<Json> images, const std::function<bool(const Json&)>& is_named) {
  if (images.size() > 1 && std::ranges::any_of(images, is_named))
    return *std::ranges::find_if(images, is_named);
  if (images.size() == 1) return images.front();
  if (images.empty()) return invalid("it has no image for linux/{}", own_architecture);
  return invalid("it has {} images", images.size()).advise("Give --tag the name that one of them has there.");
}

bool is_same_name(const std::string& given, const std::string& name) {
  return images::usual_name(given) == name;
}

Result<Manifest> with_config(Manifest manifest, const Json& config) {
  const std::string platform = str("{}/{}", text_of(config, "/os"), text_of(config, "/architecture"));
  if (platform != str("linux/{}", own_architecture) && platform != "/")
    return fail(ErrorKind::unsupported, "the image is for {}, and this host is linux/{}",
                platform.substr(0, 50), own_architecture);
  const auto tars = items_of(config, "/rootfs/diff_ids");
  if (tars.size() != manifest.layers.size() || tars.size() > images::most_layers)
    return invalid("the manifest has {} layers and the configuration {}; at most {} are allowed",
                   manifest.layers.size(), tars.size(), images::most_layers);
  for (size_t i = 0; i < tars.size(); ++i) manifest.layers[i].digest_of_tar = TRY(hex_of(tars[i]));
  manifest.config = part_of(config, "/config");
  return manifest;
}

Result<Manifest> read_oci(int folder, const std::string& name) {
  constexpr int most_indexes = 4;
  Json document = TRY(read_document(folder, "index.json"));
  for (int depth = 0; depth < most_indexes && part_of(document, "/config").is_null(); ++depth) {
    std::vector<Json> suitable;
    std::set<std::string> seen;
    for (const Json& each : items_of(document, "/manifests")) {
      const bool is_other = !part_of(each, "/platform").is_null() &&
                            (text_of(each, "/platform/architecture") != own_architecture ||
                             text_of(each, "/platform/os") != "linux");
      if (!is_other && seen.insert(text_of(each, "/digest")).second) suitable.push_back(each);
    }
    document =
        TRY(read_blob(folder, TRY(choose(std::move(suitable), [&](const Json& each) {
                        const std::string tag =
                            text_of(each, "/annotations/org.opencontainers.image.ref.name");
                        return is_same_name(tag, name) || name.ends_with(":" + tag) ||
                               is_same_name(text_of(each, "/annotations/io.containerd.image.name"), name);
                      }))));
  }
  Manifest manifest;
  for (const Json& layer : items_of(document, "/layers")) {
    const std::string digest = TRY(hex_of(part_of(layer, "/digest")));
    manifest.layers.push_back({"blobs/sha256/" + digest, digest});
  }
  return with_config(std::move(manifest), TRY(read_blob(folder, part_of(document, "/config"))));
}

Result<Manifest> read_docker(int folder, const std::string& name) {
  const Json all = TRY(read_document(folder, "manifest.json"));
  const auto listed = items_of(all, "");
  const Json image = TRY(choose({listed.begin(), listed.end()}, [&](const Json& each) {
    return std::ranges::any_of(items_of(each, "/RepoTags"),
                               [&](const Json& tag) { return is_same_name(text_of(tag, ""), name); });
  }));
  Manifest manifest;
  for (const Json& layer : items_of(image, "/Layers")) manifest.layers.push_back({text_of(layer, "")});
  const std::string config = text_of(image, "/Config");
  const std::string named_for = base_name(config).substr(0, 64);
  return with_config(std::move(manifest),
                     TRY(read_document(folder, config, images::is_digest(named_for) ? named_for : "")));
}

bool is_oci(int folder) { return lstat_at("oci-layout", folder) && lstat_at("index.json", folder); }

}  // namespace

bool has_manifest(int folder) {
  return is_oci(folder) ||
         !text_of(read_document(folder, "manifest.json").value_or(nullptr), "/0/Config").empty();
}

Result<Manifest> read_manifest(int folder, const std::string& name) {
  return (is_oci(folder) ? read_oci : read_docker)(folder, images::usual_name(name).value_or(name));
}

Result<Fd> open_part(int folder, const std::string& path) {
  const std::string place = TRY(resolve_in(folder, path));
  const Fd parent = TRY(as_invalid(descend(folder, parent_of(place))));
  Fd file = TRY(as_invalid(open_file(base_name(place), O_RDONLY | O_NOFOLLOW | O_NONBLOCK, parent.get())));
  if (const auto status = lstat_at("", file.get()); status && S_ISREG(status->st_mode)) return file;
  return invalid("{} is not a plain file", path);
}

Result<std::string> digest_of(int file) {
  Digest digest;
  std::vector<char> buffer(256_KiB);
  off_t at = 0;
  while (const ssize_t size = TRY(sys(pread(file, buffer.data(), buffer.size(), at), "read it"))) {
    digest.add({buffer.data(), static_cast<size_t>(size)});
    at += size;
  }
  return std::move(digest).hex();
}

Result<void> check_digest(std::string_view stated, std::string_view found) {
  if (stated == found) return {};
  return invalid("its digest is sha256:{}, but the image says sha256:{}", found.substr(0, 64), stated)
      .advise("The image is damaged, or was changed. Get it again.");
}

}  // namespace stockade::image
