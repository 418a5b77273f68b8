#include "jobs/trial/rewards.h"

#include "base/file.h"
#include "base/path.h"
#include "formats/encoding.h"
#include "formats/exact_json.h"
#include "formats/outcome_json.h"

namespace stockade::trial {
namespace {

Result<double> as_score(std::optional<double> number) {
  if (!number) return invalid("expected a number");
  if (*number < 0 || *number > 1) return invalid("{} is not from 0 to 1", *number);
  return *number;
}

Result<Rewards> rewards_in_text(const std::string& text, const std::string& /*field*/) {
  const double score = TRY(as_score(parse_decimal(trim(text))));
  return Rewards{score, {{"reward", score}}};
}

// The other fields are metrics, which may have any size and any direction.
Result<Rewards> rewards_in_json(const std::string& text, const std::string& field) {
  constexpr auto usual_fields =
      names("reward", "score", "accuracy", "correctness", "passed", "success", "resolved");
  const Json document = TRY(parse_exact(text));
  if (!document.is_object() || document.get_object().empty()) return invalid("expected an object of numbers");
  const json::object& fields = document.get_object();
  Rewards rewards;
  Words keys;
  for (const auto& [key, value] : fields) {
    const auto number = value.is_bool() ? std::optional<double>(value.get_bool() ? 1 : 0) : real_of(value);
    if (number) rewards.named[keys.emplace_back(key)] = *number;
  }
  const auto* const usual =
      std::ranges::find_if(usual_fields, [&](std::string_view name) { return fields.contains(name); });
  std::string chosen = fields.size() == 1 ? std::string(fields.begin()->key()) : "";
  if (usual != usual_fields.end()) chosen = *usual;
  if (fields.contains(field) || (!field.empty() && chosen.empty())) chosen = field;
  if (chosen.empty())
    return fail(ErrorKind::grader_failed, "which of these is the score is not known: {}",
                join(keys, ", ").substr(0, 200))
        .advise("Name it with --reward, or as stockade.reward in task.toml.");
  const auto found = rewards.named.find(chosen);
  rewards.score = TRY(with_context(
      chosen, as_score(found != rewards.named.end() ? std::optional(found->second) : std::nullopt)));
  return rewards;
}

}  // namespace

// Where there are both, the code under test may have written one, so the lower counts.
Result<Rewards> read_reward_files(const std::string& folder, const std::string& field) {
  std::optional<Rewards> lowest;
  for (const auto& [name, parse] :
       {std::pair("reward.json", &rewards_in_json), {"reward.txt", &rewards_in_text}}) {
    const std::string path = path_from(folder, name);
    if (!TRY(checked_lstat(path))) continue;
    const Fd file = TRY(open_file(path, O_RDONLY));
    Rewards found = TRY(
        with_context(name, parse(decode_text(TRY(with_context(name, read_all(file.get(), 1_MiB)))), field)));
    if (!lowest || found.score < lowest->score) lowest = std::move(found);
  }
  if (!lowest) return invalid("it wrote no /logs/verifier/reward.txt or reward.json");
  return std::move(*lowest);
}

Result<Rewards> read_judgement(std::string_view printed) {
  printed = trim(printed);
  auto document = parse_exact(printed);
  if (!document) document = parse_exact(printed.substr(printed.rfind('\n') + 1));
  const json::object* fields = document ? document->if_object() : nullptr;
  if (fields == nullptr || !fields->contains("score"))
    return invalid(R"(its last line is not JSON such as {{"score": 1, "reasons": ["..."]}})");
  Rewards rewards{TRY(with_context("score", as_score(real_of(fields->at("score")))))};
  if (const Json* reasons = fields->if_contains("reasons"); reasons != nullptr && !reasons->is_null()) {
    for (const Json& reason : reasons->is_array() ? reasons->get_array() : json::array(1, *reasons))
      rewards.reasons.emplace_back(is_text(reason) ? std::string_view(reason.get_string())
                                                   : trim(to_line(reason)));
  }
  return rewards;
}

}  // namespace stockade::trial
