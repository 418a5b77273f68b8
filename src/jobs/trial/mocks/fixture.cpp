#include "jobs/trial/mocks/fixture.h"

#include "formats/fields.h"

namespace stockade::trial {
namespace {

Result<Reply> read_reply(const Fields& fields, int usual_code) {
  return Reply{static_cast<int>(TRY(fields.count("exit_code", 255)).value_or(usual_code)),
               TRY(fields.text("stdout")).value_or(""), TRY(fields.text("stderr")).value_or("")};
}

Result<Reply> read_default(const Json* table) {
  return read_reply(TRY(Fields::of(table, names("exit_code", "stdout", "stderr"))), 1);
}

Result<std::set<std::string>> read_flags(const Fields& fields, std::string_view key) {
  const Words flags = TRY(fields.words(key));
  for (const std::string& flag : flags) {
    if (!is_flag(flag)) return invalid("{}: '{}' is not a flag, such as --force", key, flag);
  }
  return std::set(flags.begin(), flags.end());
}

}  // namespace

Result<Fixture> Fixture::read(const Json& document) {
  const Fields fields =
      TRY(Fields::of(&document, names("version", "responses", "default", "switches", "ignore_flags")));
  if (const double version = TRY(fields.number("version")).value_or(1); version != 1)
    return fail(ErrorKind::unsupported, "version: this release reads fixtures of version 1, not {}", version);

  Fixture fixture;
  std::vector<Words> lines;
  std::vector<MatchMode> modes;
  TRY(fields.each("responses", [&](const Json& each) -> Result<void> {
    const Fields entry = TRY(Fields::of(&each, names("argv", "match_mode", "exit_code", "stdout", "stderr")));
    if (entry["argv"] == nullptr || !entry["argv"]->is_array())
      return invalid("argv: expected a list of words");
    lines.push_back(TRY(entry.words("argv")));
    modes.push_back(
        TRY(parse_name<MatchMode>("match_mode", TRY(entry.text("match_mode")).value_or("exact"))));
    fixture.replies_.push_back(TRY(read_reply(entry, 0)));
    return {};
  }));
  if (fields["default"] != nullptr)
    fixture.default_ = TRY(with_context("default", read_default(fields["default"])));
  fixture.syntax_ = {TRY(read_flags(fields, "switches")), TRY(read_flags(fields, "ignore_flags"))};
  fixture.syntax_.switches.merge(switches_in(lines));
  TRY(fixture.index(lines, modes));
  return fixture;
}

// The normalized entries come first, so that each exact one can be tried as a call.
Result<void> Fixture::index(const std::vector<Words>& lines, const std::vector<MatchMode>& modes) {
  for (const MatchMode mode : {MatchMode::normalized, MatchMode::exact}) {
    for (size_t i = 0; i < lines.size(); ++i) {
      if (modes[i] != mode) continue;
      if (const auto other = match(lines[i]))
        return invalid("responses[{}] and responses[{}] collide: one call would match both",
                       std::min(i, *other), std::max(i, *other));
      if (mode == MatchMode::exact) exact_[lines[i]] = i;
      if (mode == MatchMode::normalized) normalized_[normalize(lines[i], syntax_)] = i;
    }
  }
  return {};
}

std::optional<size_t> Fixture::match(const Words& argv) const {
  if (const auto found = exact_.find(argv); found != exact_.end()) return found->second;
  const auto found = normalized_.find(normalize(argv, syntax_));
  return found != normalized_.end() ? std::optional(found->second) : std::nullopt;
}

}  // namespace stockade::trial
