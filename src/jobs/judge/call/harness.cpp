#include "jobs/judge/call/harness.h"

#include "embedded/jobs_judge_call.h"
#include "formats/exact_json.h"
#include "jobs/judge/compare/comparison.h"
#include "languages/diagnostics.h"
#include "languages/outline.h"

namespace stockade::judge {
namespace {

std::string harness_file(std::string_view extension) { return str("{}{}", harness_mark, extension); }

// A method of Solution comes first, then a free function, then any other class's method.
std::string owner_of(const Outline& outline, const std::string& function) {
  const Words owners = outline.owners_of(function);
  for (const char* preferred : {"Solution", ""}) {
    if (contains(owners, preferred)) return preferred;
  }
  if (outline.defines("Solution")) return "Solution";
  return owners.empty() ? "" : owners.front();
}

Words call_arguments(std::string home, const Signature& signature) {
  Words arguments{std::move(home), signature.name, signature.works_in_place() ? "void" : "value"};
  for (const ValueType& type : signature.params.value_or(std::vector<ValueType>()))
    arguments.push_back(type.text());
  return arguments;
}

Words add_python(Sources& sources, const Signature& signature) {
  Words arguments = call_arguments(str("{}/{}", program_folder, sources.files.front().name), signature);
  sources.units = {sources.files.front().name};
  sources.entry = harness_file(".py");
  sources.put({sources.entry, std::string(embedded::call_py)});
  return arguments;
}

std::string cpp_type(ValueType type) {
  constexpr auto elements =
      names("int", "long long", "double", "bool", "char", "std::string", "ListNode*", "TreeNode*");
  if (type.depth == 0) return std::string(elements.at(static_cast<size_t>(type.element)));
  return str("std::vector<{}>", cpp_type({type.element, type.depth - 1}));
}

// As much as possible comes before the user's source, where the user's macros cannot affect it.
Words add_cpp(Sources& sources, const Signature& signature, const std::vector<ValueType>& params) {
  const Outline outline = outline_of(sources.files.front().content);
  const std::string owner = owner_of(outline, signature.name);
  std::string main = "#include <bits/stdc++.h>\n";
  for (const char* node : {"ListNode", "TreeNode"}) {
    if (outline.defines(node)) main += str("#define STOCKADE_HAS_{}\n", node);
  }
  Words types;
  for (const ValueType& type : params) types.push_back(cpp_type(type));
  main += str(R"(#include "{0}"
using StockadeParameters = std::tuple<{1}>;
using namespace std;
#define main main_of_the_submission
#include "{2}"
#undef main
#line 1 "the call of {3}"
signed main() {{ return stockade_call::run<{6}>(stockade_call::arguments_for<StockadeParameters>(
    [](auto types) -> decltype(types(&{4}::{3})) {{ return {{}}; }}), [](auto&... values) {{ return {5}{3}(values...); }}); }}
)",
              harness_file(".hpp"), join(types, ", "), sources.files.front().name, signature.name, owner,
              owner.empty() ? "::" : str("(new {}())->", owner), signature.works_in_place());
  // Only main may leave out its type, and it is about to lose that name.
  std::string& source = sources.files.front().content;
  if (const size_t bare = source.find("\nmain(");
      bare != std::string::npos && outline.owners_of("main").empty())
    source.insert(bare + 1, "int ");
  sources.entry = harness_file(".cpp");
  sources.units = {sources.entry};
  sources.put({sources.entry, std::move(main)});
  sources.put({harness_file(".hpp"), std::string(embedded::call_hpp)});
  return {};
}

// Nothing that is added to the user's source moves a line of it.
Words add_java(Sources& sources, const Signature& signature) {
  std::string& source = sources.files.front().content;
  const Outline outline = outline_of(source);
  std::string owner = owner_of(outline, signature.name);
  if (owner.empty()) {
    owner = "Solution";
    source.insert(outline.imports_end, "class Solution { ").append("}\n");
  }
  source.insert(
      outline.package_end,
      "import java.util.*; import java.util.function.*; import java.util.stream.*; import java.math.*; ");

  const std::string package = outline.package.empty() ? "" : str("package {}; ", outline.package);
  const std::string original = source;  // `put` may move it
  for (const auto& [node, text] :
       {std::pair("ListNode", embedded::ListNode_java), {"TreeNode", embedded::TreeNode_java}}) {
    if (mentions(original, node) && !outline.defines(node))
      sources.put({str("{}.java", node), package + std::string(text)});
  }
  sources.put({harness_file(".java"), std::string(embedded::Call_java)});
  for (const File& file : sources.files) sources.units.push_back(file.name);
  sources.entry = harness_mark;
  return call_arguments(outline.qualified(owner), signature);
}

}  // namespace

Result<Words> add_harness(Sources& sources, const Signature& signature) {
  const Language& language = *sources.language;
  if (language.dialect == Dialect::none)
    return fail(ErrorKind::unsupported, "function: no harness calls a function in {}", language.title)
        .advise("Use Python, C++ or Java, or judge by standard input and output.");
  if (language.dialect == Dialect::python) return add_python(sources, signature);
  if (!signature.params || !signature.returns)
    return invalid("function: {} needs params and returns", language.title);
  return language.dialect == Dialect::cpp ? add_cpp(sources, signature, *signature.params)
                                          : add_java(sources, signature);
}

tl::expected<Json, std::string> parse_returned(std::string_view envelope, const Signature& signature,
                                               size_t most_values) {
  if (envelope.empty()) return tl::unexpected(str("the program ended before {} returned", signature.name));
  auto parsed = parse_exact(envelope, most_values);
  json::object* fields = parsed ? parsed->if_object() : nullptr;
  if (fields != nullptr && fields->contains("value")) {
    const auto type = signature.result_type();
    Json value = std::move((*fields)["value"]);
    return type ? type->canonical(std::move(value)) : std::move(value);
  }
  const bool explained = fields != nullptr && is_text((*fields)["problem"]);
  return tl::unexpected(
      str("{} returned {}", signature.name,
          explained ? brief((*fields)["problem"].get_string()) : "something that cannot be read"));
}

}  // namespace stockade::judge
