// What a Java or C++ source declares, found without parsing it. It only guides names: the compiler decides.
#pragma once

#include "base/text.h"

namespace stockade {

struct Outline {
  struct Type {
    std::string name;  // as the JVM has it: Outer$Inner
    bool is_public = false;
  };
  struct Function {
    std::string name;
    std::string owner;  // a type, or ""
    bool is_public = false;
  };

  std::vector<Type> types;
  std::vector<Function> functions;
  std::string package;
  std::string heading;     // the package and import statements, on one line
  size_t package_end = 0;  // offsets just past the semicolons
  size_t imports_end = 0;

  bool defines(std::string_view type) const;

  // The types that have such a function, with "" for one outside any.
  Words owners_of(std::string_view function, bool only_public = false) const;

  std::string qualified(const std::string& type) const {
    return package.empty() ? type : package + '.' + type;
  }
};

Outline outline_of(std::string_view source);

}  // namespace stockade
