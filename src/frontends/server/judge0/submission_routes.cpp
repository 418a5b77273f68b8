// Judge0's /submissions.
#include "formats/encoding.h"
#include "formats/large_json.h"
#include "formats/outcome_json.h"
#include "frontends/server/judge0/multipart.h"
#include "frontends/server/judge0/routes.h"
#include "jobs/judge0/view.h"

namespace stockade::server {
namespace {

using judge0::View;

// The body and the query as one object, in which the query wins. curl calls its body a form unless it is told
// otherwise, so JSON is also known by its first character.
Result<json::object> read_parameters(const RequestData& request, const Context& context) {
  const auto type = request.headers.find("content-type");
  const std::string content_type = type != request.headers.end() ? lowercase(type->second) : "";
  const bool is_multipart = content_type.starts_with("multipart/form-data");
  const std::string body = is_multipart ? "" : decode_text(request.bytes);
  json::object parameters;
  PathParameters texts = request.parameters;
  if (is_multipart) {
    for (const auto& [name, content] : TRY(parse_multipart(type->second, request.bytes))) {
      const bool is_plain_zip = name == "additional_files" && content.starts_with("PK");
      texts.emplace(name, is_plain_zip ? base64(content) : decode_text(content));
    }
  } else if (trim(body).starts_with('{') || (mentions(content_type, "json") && !trim(body).empty())) {
    Json document = TRY(parse_body(body, context.most_json_values));
    if (!document.is_object()) return invalid("the body is not a JSON object");
    parameters = std::move(document.get_object());
  } else {
    if (std::cmp_greater_equal(std::ranges::count(body, '&'), most_form_fields))
      return invalid("the form has more than {} fields", most_form_fields);
    add_query(texts, body);
  }
  for (const auto& [key, value] : texts) parameters[key] = value;
  return parameters;
}

std::string text_in(const json::object& parameters, std::string_view key) {
  const Json* value = parameters.if_contains(key);
  return value != nullptr && value->is_string() ? std::string(value->get_string()) : "";
}

Result<View> view_for(const RequestData& request) {
  return View::of(request.parameter("fields"), request.parameter("base64_encoded") == "true");
}

Result<void> check_batch_size(size_t size, const Ceilings& ceilings) {
  const size_t most = ceilings.submissions->judge0.largest_batch;
  if (size == 0) return invalid("there should be at least one submission in a batch");
  if (size > most)
    return invalid("number of submissions in a batch should be less than or equal to {}", most);
  return {};
}

// The submissions of one request, which are stored together.
class NewSubmissions {
 public:
  NewSubmissions(const Context& context, const Ceilings& ceilings)
      : context_(&context), ceilings_(&ceilings) {}

  // Gives its token, or else what is wrong with it.
  Result<json::object> take(const json::object& given, bool is_base64) {
    Submissions& submissions = *ceilings_->submissions;
    auto checked = judge0::check_submission(given, is_base64, submissions.judge0, *ceilings_->catalog);
    if (checked.language == nullptr) return checked.complaints;
    const uint64_t id = checked.fields.at("language_id").as_uint64();
    const std::string language = TRY(submissions.inventory.name_of(*context_, *checked.language));
    if (language.empty())
      checked.complain("language_id", str("language with id {} ({}) is not installed on this server", id,
                                          checked.language->title));
    if (!checked.complaints.empty()) return checked.complaints;
    taken_.push_back({store::new_id(), store::Kind::judge0, judge0::stored_language(id, language),
                      json::serialize(checked.fields)});
    return json::object{{"token", taken_.back().id}};
  }

  // False if there is none to store.
  Result<bool> commit() {
    if (taken_.empty()) return false;
    TRY(ceilings_->submissions->store.add(std::move(taken_)));
    ceilings_->submissions->consumer.wake();
    return true;
  }

 private:
  const Context* context_;
  const Ceilings* ceilings_;
  std::vector<store::Submission> taken_;
};

Result<std::optional<store::Submission>> find_submission(const std::string& token, const View& view,
                                                         const Ceilings& ceilings) {
  auto found = TRY(ceilings.submissions->store.find(token, view.parts()));
  return found && found->kind == store::Kind::judge0 ? std::move(found) : std::nullopt;
}

Result<std::string> text_of_submission(const store::Submission& submission, const View& view) {
  const LargeJsonLock lock(submission.request.size() + submission.result.size());
  return json::serialize(TRY(view.show(submission)));
}

JobResult unknown_token() { return judge0_refusal(404, "there is no such submission; it may have expired"); }

Result<JobResult> show(const RequestData& request, const Context& context, const Ceilings& ceilings) {
  const View view = TRY(view_for(request));
  const auto found = TRY(find_submission(request.parameter("token"), view, ceilings));
  return found ? judge0_json(context, TRY(text_of_submission(*found, view))) : unknown_token();
}

// The submission is stored, so its client gets the token even if the rest cannot be shown.
Result<JobResult> show_created(const RequestData& request, const Context& context, const Ceilings& ceilings) {
  auto shown = show(request, context, ceilings);
  const std::optional<Error> error = shown ? shown->error : shown.error();
  if (!error) {
    shown->code = 201;
    return shown;
  }
  return judge0_reply(context, {{"token", request.parameter("token")}, {"error", json_text(error->message)}},
                      201);
}

Result<JobResult> create(const RequestData& request, const Context& context, const Ceilings& ceilings) {
  NewSubmissions added(context, ceilings);
  RequestData then;
  json::object answer;
  {
    const LargeJsonLock lock(request.bytes.size());
    const json::object given = TRY(read_parameters(request, context));
    for (const char* key : {"wait", "fields", "base64_encoded"}) then.parameters[key] = text_in(given, key);
    if (then.parameter("wait") == "true") TRY(view_for(then));
    answer = TRY(added.take(given, then.parameter("base64_encoded") == "true"));
  }
  if (!TRY(added.commit())) return judge0_reply(context, answer, 422);
  if (then.parameter("wait") != "true") return judge0_reply(context, answer, 201);
  const std::string token = then.parameters["token"] = text_in(answer, "token");
  return JobResult{.awaited = Awaited{token, longest_wait_for_result, {show_created, std::move(then)}}};
}

Result<JobResult> create_batch(const RequestData& request, const Context& context, const Ceilings& ceilings) {
  NewSubmissions added(context, ceilings);
  json::array answers;
  {
    const LargeJsonLock lock(request.bytes.size());
    const Json given = TRY(read_parameters(request, context));
    const std::span<const Json> entries = items_of(given, "/submissions");
    TRY(check_batch_size(entries.size(), ceilings));
    for (const Json& entry : entries) {
      if (!entry.is_object()) return invalid("each of the submissions must be an object");
      answers.push_back(TRY(added.take(entry.get_object(), text_of(given, "/base64_encoded") == "true")));
    }
  }
  const unsigned code = TRY(added.commit()) ? 201 : 422;
  return judge0_reply(context, answers, code);
}

// Only one submission is in memory at a time.
Result<JobResult> show_all(const Words& tokens, const View& view, const Context& context,
                           const Ceilings& ceilings, const Json& meta = {}) {
  Spool body(context.state_folder, 64_KiB);
  TRY(body.append(R"({"submissions":[)"));
  std::string_view before;
  for (const std::string& token : tokens) {
    const auto found = TRY(find_submission(token, view, ceilings));
    if (!found && !meta.is_null()) continue;  // a page has no gaps for those that have just expired
    TRY(body.append(std::exchange(before, ",")));
    TRY(body.append(found ? TRY(text_of_submission(*found, view)) : "null"));
  }
  TRY(body.append(meta.is_null() ? "]}" : str(R"(],"meta":{}}})", json::serialize(meta))));
  return JobResult{.status = name(Status::ok), .written = std::move(body)};
}

Result<JobResult> show_batch(const RequestData& request, const Context& context, const Ceilings& ceilings) {
  const std::string listed = header_or_parameter(request.headers, request.parameters, "tokens");
  Words tokens;
  for (const std::string_view token : split(listed, ',')) tokens.emplace_back(trim(token));
  TRY(check_batch_size(tokens.size(), ceilings));
  return show_all(tokens, TRY(view_for(request)), context, ceilings);
}

Result<uint64_t> read_page_number(const RequestData& request, std::string_view key, uint64_t usual,
                                  uint64_t most) {
  const std::string text = request.parameter(key);
  const uint64_t number = text.empty() ? usual : to_number(text).value_or(0);
  if (number < 1) return invalid("invalid {}: {}", key, text);
  if (number > most) return invalid("invalid {}: {}", key, text).advise("It may be at most {}.", most);
  return number;
}

Result<JobResult> list(const RequestData& request, const Context& context, const Ceilings& ceilings) {
  if (auto refusal = refusal_unless_user(request, ceilings)) return std::move(*refusal);
  const uint64_t number = TRY(read_page_number(request, "page", 1, UINT32_MAX));
  const uint64_t size = TRY(read_page_number(request, "per_page", 20, 1000));
  const View view = TRY(view_for(request));
  const store::Page page =
      TRY(ceilings.submissions->store.page(store::Kind::judge0, (number - 1) * size, size));
  const uint64_t pages = std::max<uint64_t>((page.total + size - 1) / size, 1);
  return show_all(page.ids, view, context, ceilings,
                  {{"current_page", number},
                   {"next_page", number < pages ? Json(number + 1) : nullptr},
                   {"prev_page", number > 1 ? Json(number - 1) : nullptr},
                   {"total_pages", pages},
                   {"total_count", page.total}});
}

Result<JobResult> destroy(const RequestData& request, const Context& context, const Ceilings& ceilings) {
  if (auto refusal = refusal_unless_user(request, ceilings)) return std::move(*refusal);
  if (!ceilings.submissions->judge0.allows_deleting) return invalid("delete not allowed");
  const View view = TRY(View::of(request.parameter("fields"), true));
  const auto found = TRY(find_submission(request.parameter("token"), view, ceilings));
  if (!found) return unknown_token();
  if (found->state != store::State::finished)
    return invalid("submission cannot be deleted because its status is {}",
                   found->state == store::State::queued ? "1 (In Queue)" : "2 (Processing)");
  JobResult result = TRY(judge0_json(context, TRY(text_of_submission(*found, view))));
  TRY(ceilings.submissions->store.remove(found->id));
  return result;
}

}  // namespace

std::span<const Route> judge0_submission_routes() {
  static constexpr std::array routes{judge0_route<create>("POST", "/submissions"),
                                     judge0_route<list>("GET", "/submissions"),
                                     judge0_route<create_batch>("POST", "/submissions/batch"),
                                     judge0_route<show_batch>("GET", "/submissions/batch"),
                                     judge0_route<show>("GET", "/submissions/{token}"),
                                     judge0_route<destroy>("DELETE", "/submissions/{token}")};
  return routes;
}

}  // namespace stockade::server
