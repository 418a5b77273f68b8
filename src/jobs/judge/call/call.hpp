// Calls one function of a submission. harness.h describes the descriptors. It is compiled in the box, after
// <bits/stdc++.h> and before the submission.

struct ListNode;
struct TreeNode;

#ifndef STOCKADE_HAS_ListNode
struct ListNode {
  int val;
  ListNode* next;
  ListNode(int value = 0, ListNode* rest = nullptr) : val(value), next(rest) {}
};
#endif

#ifndef STOCKADE_HAS_TreeNode
struct TreeNode {
  int val;
  TreeNode* left;
  TreeNode* right;
  TreeNode(int value = 0, TreeNode* first = nullptr, TreeNode* second = nullptr)
      : val(value), left(first), right(second) {}
};
#endif

namespace stockade_call {

template <class T>
concept List = requires(T node) { node->next; };
template <class T>
concept Tree = requires(T node) { node->left; };

// The arguments are Stockade's own JSON, and fit their stated types. Reading from a stream keeps them from
// taking the program's memory twice.
class Reader {
 public:
  // Passes the bracket or comma before an item, or else the bracket at the end.
  bool has_item() {
    const int mark = take();
    if (mark == '[' && peek() == ']')
      take();
    else if (mark != ']')
      return expect(mark == '[' || mark == ',');
    return false;
  }

  template <class T>
  void read(T& value) {
    if constexpr (std::is_same_v<T, bool>) {
      value = word() == "true";
    } else if constexpr (std::is_same_v<T, char>) {
      value = text()[0];
    } else if constexpr (std::is_arithmetic_v<T>) {
      const std::string digits = word();
      expect(!digits.empty());
      value = std::is_integral_v<T> ? T(std::strtoll(digits.c_str(), nullptr, 10))
                                    : T(std::strtod(digits.c_str(), nullptr));
    } else if constexpr (std::is_same_v<T, std::string>) {
      value = text();
    } else if constexpr (std::is_pointer_v<T>) {
      read_nodes(value);
    } else {
      while (has_item()) {
        typename T::value_type item{};
        read(item);
        value.push_back(std::move(item));
      }
    }
  }

 private:
  static bool expect(bool fits) {
    if (fits) return true;
    std::fputs("The function's parameters do not have the stated types.\n", stderr);
    std::exit(1);
  }

  int peek() {
    while (next_ == ' ') next_ = getc_unlocked(file_);
    return next_;
  }

  int take() { return peek(), std::exchange(next_, ' '); }

  std::string word() {
    std::string word;
    while (std::isalnum(peek()) || peek() == '-' || peek() == '.') word += char(take());
    return word;
  }

  std::string text() {
    expect(take() == '"');
    std::string text;
    for (int byte; (byte = getc_unlocked(file_)) != '"' && byte != EOF; text += char(byte)) {
      if (byte != '\\') continue;
      byte = getc_unlocked(file_);
      if (const size_t letter = std::string_view("bfnrt").find(char(byte));
          letter != std::string_view::npos) {
        byte = "\b\f\n\r\t"[letter];
      } else if (unsigned code = 0; byte == 'u' && std::fscanf(file_, "%4x", &code) == 1) {
        byte = int(code);  // only control characters come like this
      }
    }
    return text;
  }

  template <class Node>
  void read_nodes(Node*& root) {
    root = nullptr;
    for (std::deque<Node**> places{&root}; has_item(); places.pop_front()) {
      const std::string value = word();
      if (value == "null") continue;
      Node* node = *places.front() = new Node(std::stoi(value));
      if constexpr (List<Node*>) {
        places.push_back(&(node->next = nullptr));
      } else {
        places.push_back(&(node->left = nullptr));
        places.push_back(&(node->right = nullptr));
      }
    }
  }

  std::FILE* file_ = fdopen(3, "r");
  int next_ = ' ';
};

class Writer {
 public:
  template <class T>
  void write(const T& value) {
    if constexpr (std::is_same_v<T, bool>) {
      json_ += value ? "true" : "false";
    } else if constexpr (std::is_same_v<T, char>) {
      write_text({&value, 1});
    } else if constexpr (std::is_integral_v<T>) {
      json_ += std::to_string(value);
    } else if constexpr (std::is_floating_point_v<T>) {
      if (!std::isfinite(value)) problem_ = "a number that is not finite";
      char digits[32];
      json_.append(digits, size_t(std::snprintf(digits, sizeof digits, "%.17g", double(value))));
    } else if constexpr (std::is_convertible_v<T, std::string_view>) {
      write_text(value);
    } else if constexpr (List<T> || Tree<T>) {
      write_nodes(value);
    } else if constexpr (requires { value.begin(); }) {
      json_ += '[';
      for (const auto& item : value) separate(), write(item);
      json_ += ']';
    } else {
      problem_ = "an object that is not plain data";
    }
  }

  void send() const {
    const std::string envelope =
        problem_.empty() ? "{\"value\":" + json_ + "}" : "{\"problem\":\"" + problem_ + "\"}";
    if (std::FILE* file = fdopen(4, "w")) std::fputs(envelope.c_str(), file), std::fclose(file);
  }

 private:
  void separate() { json_ += json_.back() == '[' ? "" : ","; }

  void write_text(std::string_view text) {
    json_ += '"';
    for (const unsigned char byte : text) {
      char escape[8];
      if (byte >= ' ' && byte != '"' && byte != '\\')
        json_ += char(byte);
      else
        json_.append(escape, size_t(std::snprintf(escape, sizeof escape, "\\u%04x", byte)));
    }
    json_ += '"';
  }

  template <class Node>
  void write_nodes(Node* root) {
    std::set<Node*> seen;
    json_ += '[';
    for (std::deque<Node*> queue{root}; !queue.empty(); queue.pop_front()) {
      Node* node = queue.front();
      if (node == nullptr) {
        if (Tree<Node*>) separate(), json_ += "null";
      } else if (!seen.insert(node).second) {
        problem_ = "nodes that form a cycle";
      } else {
        separate(), write(node->val);
        if constexpr (List<Node*>)
          queue.push_back(node->next);
        else
          queue.push_back(node->left), queue.push_back(node->right);
      }
    }
    json_ += ']';
  }

  std::string json_;
  std::string problem_;
};

// A function's own parameter types, so that `long` may be long or long long, and a `string` a char.
struct OwnTypes {
  template <class R, class... Ps>
  std::tuple<std::remove_cvref_t<Ps>...> operator()(R (*)(Ps...)) const;
  template <class R, class Class, class... Ps>
  std::tuple<std::remove_cvref_t<Ps>...> operator()(R (Class::*)(Ps...)) const;
  template <class R, class Class, class... Ps>
  std::tuple<std::remove_cvref_t<Ps>...> operator()(R (Class::*)(Ps...) const) const;
};

// The stated ones serve where a function is overloaded, or has further parameters with defaults.
template <class Stated, class Inspect>
auto arguments_for(Inspect) {
  if constexpr (!std::is_invocable_v<Inspect, OwnTypes>) {
    return Stated{};
  } else {
    using Own = std::invoke_result_t<Inspect, OwnTypes>;
    return std::conditional_t<std::tuple_size_v<Own> == std::tuple_size_v<Stated>, Own, Stated>{};
  }
}

template <bool in_place, class Arguments, class Function>
int run(Arguments arguments, Function function) {
  Reader reader;
  Writer writer;
  std::apply([&](auto&... each) { ((reader.has_item(), reader.read(each)), ...); }, arguments);
  if constexpr (in_place) {
    std::apply(function, arguments);
    writer.write(std::get<0>(arguments));
  } else {
    writer.write(std::apply(function, arguments));
  }
  writer.send();
  return 0;
}

}  // namespace stockade_call
