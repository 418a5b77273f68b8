#include "images/image.h"

#include "base/process.h"
#include "formats/outcome_json.h"
#include "formats/sha256.h"

namespace stockade::images {

std::string StoredImage::id() const { return sha256(join(layers, " ") + json::serialize(config)); }

ImageSettings StoredImage::settings() const {
  // Docker gives this one to an image that has none.
  ImageSettings settings{{"PATH=/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin"},
                         text_of(config, "/WorkingDir"),
                         text_of(config, "/User")};
  Words own;
  for (const Json& variable : items_of(config, "/Env")) {
    if (mentions(text_of(variable, ""), '=')) own.push_back(text_of(variable, ""));
  }
  set_variables(settings.variables, own);
  for (const Json& word : items_of(config, "/Entrypoint")) settings.entrypoint.push_back(text_of(word, ""));
  return settings;
}

Json to_json(const StoredImage& image) {
  return json::object{{"name", image.name},
                      {"layers", json_texts(image.layers)},
                      {"config", image.config},
                      {"built_from", image.built_from},
                      {"stored_at", image.stored_at}};
}

Result<StoredImage> image_from_json(const Json& record) {
  const auto* stored_at = part_of(record, "/stored_at").if_int64();
  StoredImage image{text_of(record, "/name"), {}, part_of(record, "/config"), text_of(record, "/built_from")};
  for (const Json& layer : items_of(record, "/layers")) image.layers.push_back(text_of(layer, ""));
  if (stored_at == nullptr || image.name.empty() || !std::ranges::all_of(image.layers, is_digest))
    return fail(ErrorKind::io_failed, "it is damaged").advise("Remove it, and pull or load the image again.");
  image.stored_at = *stored_at;
  return image;
}

Result<std::string> usual_name(std::string_view name) {
  constexpr std::string_view alphanumeric = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789";
  if (name.empty() || name.size() > 400 || !mentions(alphanumeric, name.front()) || name.ends_with(':') ||
      name.find_first_not_of(str("{}._-/:@", alphanumeric)) != std::string_view::npos)
    return invalid("'{}' is not the name of an image", name.substr(0, 400))
        .advise("A name looks like debian:12 or registry.example/team/tool:1.0.");
  for (const std::string_view prefix : {"docker.io/", "library/"}) {
    if (name.starts_with(prefix)) name.remove_prefix(prefix.size());
  }
  return str("{}{}", name, mentions(name.substr(name.rfind('/') + 1), ':') ? "" : ":latest");
}

std::string registry_of(std::string_view name) {
  const std::string_view first = name.substr(0, mentions(name, '/') ? name.find('/') : 0);
  const bool is_host = first == "localhost" || first.find_first_of(".:") != std::string_view::npos;
  return is_host ? std::string(first.substr(0, first.find(':'))) : "";
}

bool is_digest(std::string_view text) {
  return text.size() == 64 && text.find_first_not_of("0123456789abcdef") == std::string_view::npos;
}

Result<void> check_labels(const Json& labels, const Image& image) {
  for (const std::string& wanted : image.required_labels) {
    const std::string key = wanted.substr(0, wanted.find('='));
    const Json* value = labels.is_object() ? labels.get_object().if_contains(key) : nullptr;
    if (value == nullptr || (wanted != key && wanted != str("{}={}", key, text_of(*value, ""))))
      return invalid("require_label: the image {} lacks the label {}", image.name, wanted);
  }
  return {};
}

}  // namespace stockade::images
