// Starting a thread without an exception.
#pragma once

#include <functional>
#include <thread>

#include "base/result.h"

namespace stockade {

// A thread, or else the shortage that prevented it.
inline Result<std::thread> start_thread(std::function<void()> work) try {
  return std::thread(std::move(work));
} catch (const std::system_error& error) {
  return Failure(system_error(error.code().value(), "start a thread"));
}

}  // namespace stockade
