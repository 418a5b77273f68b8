#include "formats/xml.h"

#include <expat.h>

#include <memory>

#include "formats/encoding.h"

namespace stockade {
namespace {

constexpr Bytes largest_xml = 4_MiB;
constexpr size_t deepest_xml = 32;
constexpr size_t most_xml_elements = 100'000;

class XmlReader : Immovable {
 public:
  Result<XmlElement> read(std::string_view text) {
    XML_Parser parser = parser_.get();
    if (parser == nullptr) throw std::bad_alloc();
    XML_SetUserData(parser, this);
    XML_SetElementHandler(
        parser, [](void* self, const char* name, const char** pairs) { of(self).open(name, pairs); },
        [](void* self, const char*) { of(self).close(); });
    XML_SetCharacterDataHandler(parser, [](void* self, const char* data, int size) {
      of(self).open_.back().text.append(data, static_cast<size_t>(size));
    });
    XML_SetStartDoctypeDeclHandler(parser, [](void* self, const char*, const char*, const char*, int) {
      of(self).stop("a DOCTYPE is not allowed");
    });
    if (XML_Parse(parser, text.data(), static_cast<int>(text.size()), XML_TRUE) == XML_STATUS_OK)
      return std::move(open_.front().children.front());
    return refusal_.value_or(here(str("it is not valid XML: {}", XML_ErrorString(XML_GetErrorCode(parser)))));
  }

 private:
  static XmlReader& of(void* self) { return *static_cast<XmlReader*>(self); }

  // A newer Expat prefers functions of 64 bits, which an older one lacks.
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wdeprecated-declarations"
  size_t line() const { return XML_GetCurrentLineNumber(parser_.get()); }
  size_t column() const { return XML_GetCurrentColumnNumber(parser_.get()) + 1; }
#pragma GCC diagnostic pop

  Failure here(std::string_view why) const {
    return invalid("line {}, column {}: {}", line(), column(), why);
  }

  void stop(std::string_view why) {
    refusal_ = here(why);
    XML_StopParser(parser_.get(), XML_FALSE);
  }

  void open(const char* name, const char** pairs) {
    if (open_.size() > deepest_xml) stop(str("elements are nested more than {} deep", deepest_xml));
    if (++elements_ > most_xml_elements) stop(str("there are more than {} elements", most_xml_elements));
    open_.push_back({.name = name, .line = line()});
    for (; *pairs != nullptr; pairs += 2) open_.back().attributes.emplace(pairs[0], pairs[1]);
  }

  void close() {
    XmlElement closed = std::move(open_.back());
    open_.pop_back();
    open_.back().children.push_back(std::move(closed));
  }

  std::unique_ptr<XML_ParserStruct, void (*)(XML_Parser)> parser_{XML_ParserCreate("UTF-8"), XML_ParserFree};
  std::vector<XmlElement> open_ = std::vector<XmlElement>(1);  // the first stands for the document
  size_t elements_ = 0;
  std::optional<Failure> refusal_;
};

}  // namespace

std::string XmlElement::attribute(std::string_view key) const {
  const auto found = attributes.find(key);
  return found == attributes.end() ? "" : std::string(trim(found->second));
}

std::vector<const XmlElement*> XmlElement::all(std::string_view path) const {
  std::vector found{this};
  for (const std::string_view step : split(path, '/')) {
    for (const XmlElement* parent : std::exchange(found, {})) {
      for (const XmlElement& child : parent->children) {
        if (child.name == step) found.push_back(&child);
      }
    }
  }
  return found;
}

const XmlElement* XmlElement::first(std::string_view path) const {
  const auto found = all(path);
  return found.empty() ? nullptr : found.front();
}

Result<XmlElement> parse_xml(std::string_view text) {
  if (text.size() > largest_xml) return invalid("it is larger than {}", format_size(largest_xml));
  return XmlReader().read(valid_utf8(text));
}

Result<XmlElement> load_xml(const std::string& path) {
  return with_context(path, parse_xml(TRY(load_text(path, largest_xml))));
}

}  // namespace stockade
