// How the server divides its own memory. With the default flags the parts add up to less than 1G.
//
//   192M  requests that wait or run: their bodies as they arrive, and then their parsed form
//   320M  what running requests need beside that
//   300M  one large JSON document at a time, under a LargeJsonLock
//    64M  replies that are unread and not in a file
//    96M  4,096 connections, and the program itself
#pragma once

#include "http/acceptor.h"

namespace stockade::server {

struct MemoryPlan {
  http::MemoryLimits http;
  Bytes for_running = 0;
  size_t most_json_values = 0;
};

// All of it grows with a body limit above the default. `jobs` is 0 unless the operator has chosen a number.
MemoryPlan plan_memory(Bytes largest_body, size_t jobs);

// Three quarters of what this process's cgroups, or else the host, allow.
Bytes memory_for_boxes();

}  // namespace stockade::server
