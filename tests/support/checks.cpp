#include "support/checks.h"

#include <thread>

namespace stockade::test {

bool eventually(const std::function<bool()>& condition) {
  for (const auto deadline = Clock::now() + 30s; !condition(); std::this_thread::sleep_for(5ms)) {
    if (Clock::now() > deadline) return false;
  }
  return true;
}

std::string setting(const char* name) {
  const char* value = secure_getenv(name);
  return value != nullptr ? value : "";
}

}  // namespace stockade::test
