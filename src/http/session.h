// One client's connection to an acceptor.
#pragma once

#include <list>

#include "http/acceptor.h"
#include "http/connection.h"

namespace stockade::http {

// What the sessions of one acceptor share.
struct SharedState {
  Application* application = nullptr;
  MemoryLimits limits;
  Bytes held_by_requests = 0;
  Bytes unread_in_memory = 0;
  Bytes unread_in_files = 0;
  size_t sessions = 0;
  size_t writers = 0;
  // For each arriving body, oldest first: a function that drops it if it is slow, and says whether it did.
  std::list<std::function<bool()>> arriving;
};

// The session lives for as long as the connection does. `shared` must outlive it.
void start_session(Socket socket, SharedState& shared);

}  // namespace stockade::http
