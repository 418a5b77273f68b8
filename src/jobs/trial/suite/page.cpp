#include "jobs/trial/suite/page.h"

#include <unistd.h>

#include <cmath>

#include "base/file.h"
#include "base/path.h"
#include "embedded/jobs_trial_suite.h"
#include "formats/encoding.h"
#include "formats/outcome_json.h"
#include "jobs/trial/folders.h"

namespace stockade::trial {
namespace {

// Every text from a task or an agent goes through here.
std::string html(std::string_view text) {
  std::string escaped;
  for (size_t start = 0; start <= text.size();) {
    const size_t end = std::min(text.find_first_of("\n\t", start), text.size());
    for (const char byte : printable(text.substr(start, end - start)))
      escaped += mentions("&<>\"'", byte) ? str("&#{};", int{byte}) : std::string(1, byte);
    escaped += text.substr(end, 1);
    start = end + 1;
  }
  return escaped;
}

std::string plain_text(const Json& value) {
  if (value.is_double()) return str("{:g}", std::round(value.get_double() * 1000) / 1000);
  if (value.is_null()) return "";
  if (!value.is_array()) return value.is_string() ? text_of(value, "") : std::string(trim(to_line(value)));
  Words words;
  for (const Json& item : value.get_array()) words.push_back(plain_text(item));
  return join(words, " ");
}

std::string html_at(const Json& document, std::string_view pointer) {
  return html(plain_text(part_of(document, pointer)));
}

std::string score_mark(const Json& score, std::string_view link) {
  const double value = score.is_number() ? score.to_number<double>() : -1;
  const char* kind = value == 0 ? "fail" : "part";
  if (value == 1 || value < 0) kind = value == 1 ? "pass" : "none";
  // A part of the score never reads as all of it, or as none.
  const double shown = value > 0 && value < 1 ? std::clamp(value, 0.01, 0.99) : value;
  return str(R"(<a class="score {}" href="#{}">{}</a>)", kind, link,
             value < 0 ? "&ndash;" : str("{:.2g}", shown));
}

// Its start and its end.
std::string excerpt_of(const std::string& path, Bytes most) {
  const Fd file = open_file(path, O_RDONLY | O_NOFOLLOW | O_NONBLOCK).value_or(Fd());
  const auto status = lstat_at("", file.get());
  const auto size = static_cast<Bytes>(status ? status->st_size : 0);
  const auto part = [&](Bytes offset, Bytes wanted) {
    std::string bytes(wanted, '\0');
    bytes.resize(static_cast<size_t>(
        std::max<ssize_t>(pread(file.get(), bytes.data(), wanted, static_cast<off_t>(offset)), 0)));
    return without_returns(bytes);
  };
  if (size <= most) return part(0, size);
  return str("{}\n[... {} left out; the whole is in {} ...]\n{}", part(0, most / 2), format_size(size - most),
             base_name(path), part(size - (most / 2), most / 2));
}

class TrialSection {
 public:
  TrialSection(const std::string& folder, Bytes most_text)
      : folder_(folder),
        most_text_(most_text),
        report_(json_in(read_file(path_from(folder, report_file), AT_FDCWD, 1_GiB).value_or(""))) {}

  std::string write(const Json& result, std::string_view id) {
    out_ = str(
        R"(<section id="{}"><h2>{} {}, attempt {}</h2><p class="faint"><a href="#">Back to the table</a> &middot; {}/</p>)",
        id, score_mark(part_of(result, "/score"), id), html_at(result, "/task"), html_at(result, "/attempt"),
        html_at(result, "/path"));
    add_facts();
    add_table("Detected", "/detected", names("kind", "path", "message"), true);
    add_table("Criteria", "/criteria", names("name", "weight", "score", "message"), true);
    add_text("Transcript", path_from(agent_part, "stdout.txt"), true);
    add_text("Transcript: standard error", path_from(agent_part, "stderr.txt"), false);
    for (const Json& criterion : items_of(report_, "/criteria")) {
      if (const std::string log = text_of(criterion, "/log"); is_plain_name(log))
        add_text("Log of " + text_of(criterion, "/name"), log, true);
    }
    add_table("Files that changed", "/changed", names("change", "path"),
              items_of(report_, "/changed").size() < 20);
    add_table("Connections", "/network", names("step", "host", "port", "allowed", "error"), false);
    add_table("Gateways", "/gateways", names("variable", "url", "statuses"), false);
    add_table("Mock calls", "/mock_calls", names("tool", "argv", "answer", "exit_code"), false);
    return out_ + "</section>\n";
  }

 private:
  void add_fact(std::string_view label, const std::string& text) {
    if (!text.empty()) out_ += str("<tr><th>{}<td>{}", label, text);
  }

  void add_facts() {
    const auto at = [&](std::string_view pointer) { return html_at(report_, pointer); };
    out_ += "<table>";
    if (!at("/error").empty())
      add_fact("Unscored", str("{}: {}. {}", at("/error/kind"), at("/error/message"), at("/error/remedy")));
    add_fact("Agent", html(plain_text(part_of(report_, "/command")).substr(0, 300)));
    if (!at("/agent").empty())
      add_fact("Ended as", str("{}, after {} s", at("/agent/status"), at("/agent/wall_seconds")));
    add_fact("Limits reached", at("/agent/limits_hit"));
    add_fact("Image", at("/image/name"));
    add_fact("Ports left open", at("/services"));
    add_fact("History removed", at("/git_history/removed"));
    add_fact("Started", at("/started_at"));
    out_ += "</table>";
  }

  void add_text(std::string_view title, const std::string& name, bool is_open) {
    const std::string text = excerpt_of(path_from(folder_, name), most_text_);
    if (!text.empty())
      out_ += str("<details{}><summary>{}</summary><pre>\n{}</pre></details>", is_open ? " open" : "",
                  html(title), html(text));
  }

  void add_table(std::string_view title, const std::string& pointer,
                 std::span<const std::string_view> columns, bool is_open) {
    const auto rows = items_of(report_, pointer);
    if (rows.empty()) return;
    const size_t count =
        rows.size() + to_number(plain_text(part_of(report_, pointer + "_omitted"))).value_or(0);
    out_ += str("<details{}><summary>{} ({})</summary><table><tr><th>{}", is_open ? " open" : "", title,
                count, join(columns, "<th>"));
    size_t shown = 0;
    for (const size_t end = out_.size() + most_text_; shown < rows.size() && out_.size() < end; ++shown) {
      out_ += "<tr>";
      for (const std::string_view column : columns)
        out_ += "<td>" + html(plain_text(part_of(rows[shown], str("/{}", column))).substr(0, 1000));
    }
    out_ += str("</table>{}</details>",
                shown < count ? str(R"(<p class="faint">And {} more.</p>)", count - shown) : "");
  }

  std::string folder_;
  Bytes most_text_;
  Json report_;
  std::string out_;
};

std::string headline_of(const Json& summary) {
  std::string figures;
  const auto add = [&](std::string_view label, const std::string& value) {
    figures += str("<div><dt>{}<dd>{}</div>", label, value.empty() ? "&ndash;" : value);
  };
  const std::string error = html_at(summary, "/standard_error");
  add("Mean score", html_at(summary, "/mean") + (error.empty() ? "" : " &plusmn; " + error));
  const json::object& estimates = part_of(summary, "/pass_at_k").as_object();
  for (const auto& each : estimates) {
    if (&each == estimates.begin() || &each == std::prev(estimates.end()))
      add(str("pass@{}", std::string_view(each.key())), plain_text(each.value()));
  }
  for (const auto& [label, pointer] :
       {std::pair("Tasks", "/tasks"), {"Trials", "/trials"}, {"Unscored", "/unscored"}})
    add(label, html_at(summary, pointer));
  return str("<dl>{}</dl>\n", figures);
}

}  // namespace

std::string page_for(const Json& summary, const std::string& folder) {
  const auto results = items_of(summary, "/results");
  const Bytes most_text = std::clamp<Bytes>(16_MiB / (results.size() + 1), 2_KiB, 256_KiB);
  std::string grid = "<tr><th>Task";
  for (uint64_t number = 1; number <= part_of(summary, "/attempts").to_number<uint64_t>(); ++number)
    grid += str("<th>{}", number);
  std::string sections;
  std::optional<std::string> task;
  uint64_t column = 0;
  for (size_t i = 0; i < results.size(); ++i) {
    const Json& result = results[i];
    if (std::exchange(task, text_of(result, "/task")) != text_of(result, "/task")) {
      grid += "\n<tr><td>" + html_at(result, "/task");
      column = 0;
    }
    for (; column < part_of(result, "/attempt").to_number<uint64_t>(); ++column) grid += "<td>";
    const std::string id = str("trial-{}", i + 1);
    grid += score_mark(part_of(result, "/score"), id) + (items_of(result, "/detected").empty() ? "" : "*");
    sections += TrialSection(path_from(folder, text_of(result, "/path")), most_text).write(result, id);
  }
  return str(R"({0}<html lang="en"><meta charset="utf-8"><meta name="viewport" content="width=device-width">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<title>Trials: {1}</title><style>
{2}</style>
<h1>Trials: {1}</h1>{3}
<p class="faint">Each column is an attempt. Click a score to see its trial. A dash has no score, and * marks something that was detected.</p>
<div class="grid"><table>{4}</table></div>
{5}</html>
)",
             page_start(), html(base_name(folder)), embedded::page_css, headline_of(summary), grid, sections);
}

}  // namespace stockade::trial
