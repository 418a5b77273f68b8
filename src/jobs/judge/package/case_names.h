// The ways in which people name the files of a case.
#pragma once

#include "base/text.h"

namespace stockade::judge {

enum class CaseRole : uint8_t { input, answer };

struct CaseFileName {
  std::string name;  // what the input and the answer have in common
  CaseRole role = CaseRole::input;
};

// Knows 1.in, 1.in.txt, input1.txt, 1_input.txt and sum.in.1, in any case, and the answers that go with them.
std::optional<CaseFileName> parse_case_file_name(std::string_view file);

// For folders such as input/ and outputs/.
std::optional<CaseRole> role_of_folder(std::string_view folder);

// A name such as 01 or 3.txt, which does not say what the file is.
bool is_bare_number(std::string_view file);

// Without .txt or .dat.
std::string_view without_data_extension(std::string_view file);

// The last run of digits, which may be empty.
std::string_view number_in(std::string_view name);

// Going by its extension, it is not a program, a picture or a document.
bool may_hold_data(std::string_view file);

}  // namespace stockade::judge
