// A request in isolate's terms, put in Stockade's.
#pragma once

#include "frontends/isolate/box_folder.h"

namespace stockade::isolate {

struct Translation {
  Policy policy;
  Limits limits;
  std::vector<Redirect> redirects;
};

Result<Translation> translate(const CommandLine& request, const Settings& settings, const BoxFolder& folder);

}  // namespace stockade::isolate
