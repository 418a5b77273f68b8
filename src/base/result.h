// A value or an Error, and the few ways to make and pass on one.
#pragma once

#include <cerrno>
#include <tl/expected.hpp>
#include <utility>

#include "base/error.h"
#include "base/text.h"

namespace stockade {

// A base for what others point at, or whose destructor must run only once.
struct Immovable {
  Immovable() = default;
  Immovable(const Immovable&) = delete;
  Immovable& operator=(const Immovable&) = delete;
};

template <class T>
struct [[nodiscard]] Result : tl::expected<T, Error> {
  using tl::expected<T, Error>::expected;

  // Drops the value of a system call.
  template <std::integral Int>
    requires std::is_void_v<T>
  Result(Result<Int> call) : Result(call ? Result() : tl::unexpected(std::move(call.error()))) {}
};

struct Failure : tl::unexpected<Error> {
  explicit Failure(Error error) : unexpected(std::move(error)) {}

  template <class... Args>
  Failure advise(fmt::format_string<const Args&...> remedy, const Args&... args) && {
    value().remedy = str(remedy, args...);
    return std::move(*this);
  }
};

template <class... Args>
Failure fail(ErrorKind kind, fmt::format_string<const Args&...> message, const Args&... args) {
  return Failure({.kind = kind, .message = str(message, args...)});
}

template <class... Args>
Failure invalid(fmt::format_string<const Args&...> message, const Args&... args) {
  return fail(ErrorKind::invalid_request, message, args...);
}

// "<word> is not a <what>", with the likeliest correction or else the choices.
Failure unknown(std::string_view what, std::string_view word, std::span<const std::string_view> choices);

template <class Enum>
Result<Enum> parse_name(std::string_view what, std::string_view word) {
  if (const auto value = named<Enum>(lowercase(word))) return *value;
  return unknown(what, word, names_of(Enum{}));
}

// Checks a system call: `sys(chdir(path), "enter {}", path)` fails with "cannot enter <path>: <reason>".
template <class Int, class... Args>
Result<Int> sys(Int returned, fmt::format_string<const Args&...> action, const Args&... args) {
  if (returned >= 0) return returned;
  const int code = errno;
  return Failure(system_error(code, str(action, args...)));
}

// Puts the name of the field or file that a failure concerns before its message.
template <class T>
Result<T> with_context(std::string_view subject, Result<T> result) {
  if (!result) result.error().message = str("{}: {}", subject, result.error().message);
  return result;
}

// Gives a failure the kind and remedy that only the caller knows. A shortage of the host, or a fault of
// its disk, stays one.
template <class T>
Result<T> with_kind(ErrorKind kind, Result<T> result, std::string_view remedy = {}) {
  if (!result && !result.error().is_host_failure()) {
    result.error().kind = kind;
    if (!remedy.empty()) result.error().remedy = remedy;
  }
  return result;
}

// For a failure that is the request's fault.
template <class T>
Result<T> as_invalid(Result<T> result) {
  return with_kind(ErrorKind::invalid_request, std::move(result));
}

// For a step whose failure changes nothing, or which has nobody left to tell.
template <class T>
void best_effort(const Result<T>& /*result*/) {}

template <class T>
T unwrap(Result<T>& result) {
  if constexpr (!std::is_void_v<T>) return std::move(*result);
}

// The value of a Result, or else an early return of its error.
#define TRY(...) STOCKADE_TRY(STOCKADE_PASTE(tried_, __COUNTER__), __VA_ARGS__)
#define STOCKADE_TRY(result, ...)                                           \
  __extension__({                                                           \
    auto result = (__VA_ARGS__); /* NOLINT(bugprone-macro-parentheses) */   \
    if (!(result)) return ::stockade::Failure(std::move((result).error())); \
    ::stockade::unwrap(result);                                             \
  })
#define STOCKADE_PASTE(a, b) STOCKADE_PASTE_EXPANDED(a, b)
#define STOCKADE_PASTE_EXPANDED(a, b) a##b

}  // namespace stockade
