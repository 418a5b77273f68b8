#include "store/store.h"

#include "base/file.h"
#include "base/path.h"
#include "embedded/store.h"

namespace stockade::store {
namespace {

constexpr uint64_t schema_version = 1;

uint64_t number_in(std::string_view column) { return to_number(column).value_or(0); }
Time time_in(std::string_view column) { return Time(std::chrono::milliseconds(number_in(column))); }

// What is not one could be any bytes, which PostgreSQL would refuse as text.
bool is_id(std::string_view text) {
  return text.size() == 36 && text.find_first_not_of("0123456789abcdef-") == std::string_view::npos;
}

// SQLite would make it readable by everyone, and it holds the expected outputs.
Result<void> make_private_file(const std::string& path) {
  TRY(make_folders(parent_of(path), 0755));
  TRY(open_file(path, O_RDWR | O_CREAT, AT_FDCWD, 0600));
  return {};
}

Statement dequeuing(const std::string& id) { return {"DELETE FROM stockade_queue WHERE id = $1", {id}}; }

Words first_column(Rows rows) {
  Words column;
  for (Row& row : rows) column.push_back(std::move(row.at(0)));
  return column;
}

}  // namespace

std::string new_id() {
  std::string id = random_name() + random_name();
  id[12] = '4';
  id[16] = std::string_view("89ab")[std::stoul(id.substr(16, 1), nullptr, 16) % 4];
  for (const size_t at : {8U, 13U, 18U, 23U}) id.insert(at, "-");
  return id;
}

bool is_postgres_url(std::string_view place) {
  return place.starts_with("postgresql://") || place.starts_with("postgres://");
}

Store::Store(Settings settings)
    : settings_(std::move(settings)),
      dialect_(is_postgres_url(settings_.place) ? &postgres_dialect : &sqlite_dialect) {}

Result<Rows> Store::run(Connection& connection, const Transaction& transaction) const {
  const std::scoped_lock lock(connection.mutex);
  if (!connection.database) {
    const std::string& place = settings_.place;
    connection.database = is_postgres_url(place) ? open_postgres(place) : TRY(open_sqlite(place));
  }
  return connection.database->run(transaction);
}

std::string Store::from_now(Duration time) const {
  return str("({} + {})", dialect_->now, std::chrono::ceil<std::chrono::milliseconds>(time).count());
}

Result<void> Store::open() {
  if (!is_postgres_url(settings_.place)) TRY(make_private_file(settings_.place));
  Transaction making{Access::durable_write,
                     {{std::string(dialect_->lock_schema)},
                      {"CREATE TABLE IF NOT EXISTS stockade_schema (version BIGINT NOT NULL)"},
                      {"SELECT version FROM stockade_schema"}}};
  if (const Rows found = TRY(run(writer_, making)); !found.empty()) {
    if (number_in(found[0][0]) == schema_version) return {};
    return fail(ErrorKind::unsupported, "its schema has version {}, and this release knows only version {}",
                found[0][0], schema_version)
        .advise("Use a later release of Stockade, or another store.");
  }
  const auto serial_key = fmt::arg("serial_key", dialect_->serial_key);
  const auto bytes = fmt::arg("bytes", dialect_->bytes);
  const std::string schema = vstr(embedded::schema_sql, fmt::make_format_args(serial_key, bytes));
  for (const std::string_view sql : split(schema, ';')) making.statements.push_back({std::string(sql)});
  TRY(run(writer_, making));
  return {};
}

Result<void> Store::add(std::vector<Submission> submissions) {
  Transaction adding{Access::durable_write};
  for (Submission& each : submissions) {
    adding.statements.push_back(
        {str("INSERT INTO stockade_submissions (id, kind, language, request, created_at) "
             "VALUES ($1, '{}', $2, $3, {}) ON CONFLICT DO NOTHING",
             name(each.kind), dialect_->now),
         {each.id, each.language}});
    adding.statements.back().parameters.push_back(std::move(each.request));
    adding.statements.push_back(
        {str("INSERT INTO stockade_queue (id, kind, due_at) VALUES ($1, '{}', {}) ON CONFLICT DO NOTHING",
             name(each.kind), dialect_->now),
         {each.id}});
  }
  const std::scoped_lock lock(adding_);
  if (TRY(count_waiting()) + submissions.size() > settings_.most_waiting)
    return fail(ErrorKind::host_busy, "queue is full");
  TRY(run(writer_, adding));
  return {};
}

Result<std::optional<Submission>> Store::find(const std::string& id, Parts parts) {
  if (!is_id(id)) return std::nullopt;
  Rows rows = TRY(read(
      {str("SELECT stockade_submissions.kind, language, owner, created_at, finished_at, expires_at, {}, {} "
           "FROM stockade_submissions LEFT JOIN stockade_queue USING (id) "
           "WHERE id = $1 AND (expires_at IS NULL OR expires_at > {})",
           parts != Parts::state ? "result" : "''", parts == Parts::all ? "request" : "''", dialect_->now),
       {id}}));
  if (rows.empty()) return std::nullopt;
  Row& row = rows.front();
  const State unfinished = row[2].empty() ? State::queued : State::running;
  return Submission{.id = id,
                    .kind = TRY(parse_name<Kind>("kind of submission", row[0])),
                    .language = row[1],
                    .request = std::move(row[7]),
                    .state = row[4].empty() ? unfinished : State::finished,
                    .created_at = time_in(row[3]),
                    .finished_at = time_in(row[4]),
                    .expires_at = time_in(row[5]),
                    .result = std::move(row[6])};
}

Result<Words> Store::unfinished_among(const Words& ids) {
  Words places;
  while (places.size() < ids.size()) places.push_back(str("${}", places.size() + 1));
  return first_column(TRY(read(
      {str("SELECT id FROM stockade_submissions WHERE finished_at IS NULL AND id IN ({})", join(places, ",")),
       ids})));
}

Result<void> Store::remove(const std::string& id) {
  TRY(run(writer_, {Access::durable_write,
                    {{"DELETE FROM stockade_submissions WHERE id = $1", {id}}, dequeuing(id)}}));
  return {};
}

// A few at a time, so that others do not wait long to write.
Result<void> Store::remove_some_expired() {
  TRY(
      write_quickly({{str("DELETE FROM stockade_submissions WHERE number IN (SELECT number FROM "
                          "stockade_submissions WHERE expires_at <= {} ORDER BY expires_at LIMIT 500 {})",
                          dialect_->now, dialect_->skip_locked)}}));
  return {};
}

Result<uint64_t> Store::count_waiting() {
  return number_in(TRY(read({"SELECT count(*) FROM stockade_queue WHERE owner IS NULL"})).at(0).at(0));
}

Result<Page> Store::page(Kind kind, uint64_t skipped, uint64_t size) {
  const std::string source = str("FROM stockade_submissions WHERE kind = '{}'", name(kind));
  return Page{first_column(TRY(
                  scan(str("SELECT id {} ORDER BY number DESC LIMIT {} OFFSET {}", source, size, skipped)))),
              number_in(TRY(scan(str("SELECT count(*) {}", source))).at(0).at(0))};
}

Result<Statistics> Store::statistics(Kind kind) {
  const auto tally = [&](std::string_view key) -> Result<std::vector<Tally>> {
    std::vector<Tally> tallies;
    for (const Row& row : TRY(scan(str("SELECT {}, count(*) FROM stockade_submissions WHERE kind = '{}' "
                                       "GROUP BY 1 ORDER BY 2 DESC",
                                       key, name(kind)))))
      tallies.push_back({row[0], number_in(row[1])});
    return tallies;
  };
  return Statistics{TRY(tally("created_at / 86400000")), TRY(tally("language")), TRY(tally("status")),
                    number_in(TRY(scan(std::string(dialect_->size))).at(0).at(0))};
}

Result<std::optional<Claim>> Store::claim(Duration due_for) {
  Words kinds;
  for (const Kind kind : settings_.kinds) kinds.emplace_back(name(kind));
  while (true) {
    const Rows rows = TRY(write_quickly(
        {{str("UPDATE stockade_queue SET owner = $1, due_at = {}, claims = claims + 1 WHERE number = "
              "(SELECT number FROM stockade_queue WHERE kind IN ('{}') AND due_at <= {} "
              "ORDER BY number LIMIT 1 {}) "
              "RETURNING id, claims - 1, faults",
              from_now(settings_.lease), join(kinds, "', '"), from_now(-due_for), dialect_->skip_locked),
          {owner_}}}));
    if (rows.empty()) return std::nullopt;
    const Row& row = rows.front();
    if (auto found = TRY(find(row[0], Parts::all)))
      return Claim{std::move(*found), number_in(row[1]), number_in(row[2])};
    TRY(leave_queue(row[0]));  // it has expired
  }
}

Result<void> Store::renew(const Words& ids) {
  const std::string sql =
      str("UPDATE stockade_queue SET due_at = {} WHERE id = $1 AND owner = $2", from_now(settings_.lease));
  std::vector<Statement> statements;
  for (const std::string& id : ids) statements.push_back({sql, {id, owner_}});
  TRY(write_quickly(std::move(statements)));
  return {};
}

Result<void> Store::release(const std::string& id, Reason reason) {
  const bool is_fault = reason == Reason::fault;
  TRY(write_quickly({{str("UPDATE stockade_queue SET owner = NULL, due_at = {}, claims = claims - 1, "
                          "faults = faults + {} WHERE id = $1 AND owner = $2",
                          from_now(is_fault ? 1s : 0s), is_fault ? 1 : 0),
                      {id, owner_}}}));
  return {};
}

Result<void> Store::finish(const std::string& id, const Finding& finding, Then then) {
  Transaction finishing{Access::durable_write};
  finishing.statements.push_back(
      {str("UPDATE stockade_submissions SET status = $2, result = $3, finished_at = {}, expires_at = {} "
           "WHERE id = $1 AND finished_at IS NULL",
           dialect_->now, from_now(settings_.keep)),
       {id, finding.status}});
  finishing.statements.back().parameters.push_back(finding.result);
  if (then == Then::leave_queue) finishing.statements.push_back(dequeuing(id));
  TRY(run(writer_, finishing));
  return {};
}

Result<void> Store::leave_queue(const std::string& id) {
  TRY(write_quickly({dequeuing(id)}));
  return {};
}

}  // namespace stockade::store
