// The replies of a mocked tool, and which call gets which. docs/mocks.md has the format.
#pragma once

#include <map>

#include "formats/json.h"
#include "jobs/trial/mocks/arguments.h"
#include "protocol/mock_call.h"

namespace stockade::trial {

enum class MatchMode : uint8_t { exact, normalized };
constexpr auto names_of(MatchMode) { return names("exact", "normalized"); }

class Fixture {
 public:
  // Fails if any call could match two entries.
  static Result<Fixture> read(const Json& document);

  // The number of the entry.
  std::optional<size_t> match(const Words& argv) const;
  const Reply& reply(std::optional<size_t> entry) const { return entry ? replies_.at(*entry) : default_; }
  const Syntax& syntax() const { return syntax_; }

 private:
  Result<void> index(const std::vector<Words>& lines, const std::vector<MatchMode>& modes);

  Syntax syntax_;
  std::map<Words, size_t> exact_;
  std::map<NormalForm, size_t> normalized_;
  std::vector<Reply> replies_;
  Reply default_{.exit_code = 1, .error = "unknown command\n"};
};

}  // namespace stockade::trial
