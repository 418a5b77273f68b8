// A body of the type multipart/form-data, as a browser's FormData or `curl -F` sends it.
#pragma once

#include <map>

#include "base/result.h"

namespace stockade::server {

constexpr size_t most_form_fields = 1000;

// The content of each part, by its name. A file is a field like any other.
Result<std::map<std::string, std::string, std::less<>>> parse_multipart(std::string_view content_type,
                                                                        std::string_view body);

}  // namespace stockade::server
