// An image of the store: its name, its layers, and what it says of the commands that run in it.
#pragma once

#include "formats/json.h"
#include "policy/box_spec.h"

namespace stockade::images {

constexpr size_t most_layers = 256;

struct StoredImage {
  std::string name;
  Words layers;            // the lowest first
  Json config;             // the object of that name in an OCI image's configuration
  std::string built_from;  // a digest of all that went into its build, if Stockade built it
  int64_t stored_at = 0;   // in seconds since 1970

  std::string id() const;
  ImageSettings settings() const;
};

Json to_json(const StoredImage& image);
Result<StoredImage> image_from_json(const Json& record);

// One spelling for those that Docker takes to be the same: debian is docker.io/library/debian:latest.
Result<std::string> usual_name(std::string_view name);

// The host that an image's name begins with, without its port. Empty for Docker Hub.
std::string registry_of(std::string_view name);

// Whether it is a SHA-256 digest in hexadecimal.
bool is_digest(std::string_view text);

Result<void> check_labels(const Json& labels, const Image& image);

}  // namespace stockade::images
