/**
 * Calls one method of a submission. harness.h describes the descriptors.
 *
 * Arguments: CLASS METHOD value|void [TYPE...]. It imports nothing, since a submission may have its own List
 * or Array.
 */
class StockadeCall {
  private static final class Problem extends Exception {
    Problem(String what) { super(what); }
  }

  private final String json;
  private int at;
  private final StringBuilder out = new StringBuilder();

  private StockadeCall(String json) { this.json = json; }

  public static void main(String[] arguments) throws Exception {
    byte[] input;
    try (var file = new java.io.FileInputStream("/dev/fd/3")) {
      input = file.readAllBytes();
    }
    StockadeCall call = new StockadeCall(new String(input, "UTF-8"));
    Object value = null;
    try {
      value = call.invoke(Class.forName(arguments[0]), arguments[1], arguments[2].equals("void"),
          java.util.Arrays.copyOfRange(arguments, 3, arguments.length));
    } catch (java.lang.reflect.InvocationTargetException thrown) {
      fail(thrown.getCause());
    } catch (NoSuchMethodException | NoSuchFieldException | ClassNotFoundException
        | InstantiationException missing) {
      fail(missing);
    } catch (ExceptionInInitializerError thrown) {
      fail(thrown.getCause());
    }
    try {
      call.out.append("{\"value\":");
      call.write(value, 0);
    } catch (Problem problem) {
      call.out.setLength(0);
      call.out.append("{\"problem\":");
      call.writeText(problem.getMessage());
    }
    try (var file = new java.io.FileOutputStream("/dev/fd/4")) {
      file.write(call.out.append('}').toString().getBytes("UTF-8"));
    }
    System.out.flush();
    System.exit(0);
  }

  private static void fail(Throwable error) {
    var seen = new java.util.HashSet<Throwable>();
    for (Throwable each = error; each != null && seen.add(each); each = each.getCause()) {
      StackTraceElement[] frames = each.getStackTrace();
      int size = frames.length;
      while (size > 0 && frames[size - 1].getClassName().matches("StockadeCall|jdk\\..*|java\\.lang\\..*"))
        size--;
      each.setStackTrace(java.util.Arrays.copyOf(frames, size));
    }
    System.out.flush();
    error.printStackTrace();
    System.exit(1);
  }

  private static boolean hasTypes(java.lang.reflect.Method method, String[] stated) {
    var own = method.getGenericParameterTypes();
    for (int i = 0; i < own.length && i < stated.length; i++) {
      if (!own[i].getTypeName().toLowerCase().contains(stated[i].replace("[]", "").toLowerCase()))
        return false;
    }
    return true;
  }

  /**
   * Of overloads, one with the stated types, or else any that the arguments fit. A public one comes first.
   */
  private Object invoke(Class<?> owner, String name, boolean inPlace, String[] stated) throws Exception {
    for (int round = 0; round < 4; round++) {
      for (var method : round % 2 == 0 ? owner.getMethods() : owner.getDeclaredMethods()) {
        if (round < 2 && !hasTypes(method, stated))
          continue;
        Object[] values =
            method.getName().equals(name) ? readArguments(method.getGenericParameterTypes()) : null;
        if (values == null)
          continue;
        Object instance = null;
        if (!java.lang.reflect.Modifier.isStatic(method.getModifiers())) {
          var constructor = owner.getDeclaredConstructor();
          constructor.setAccessible(true);
          instance = constructor.newInstance();
        }
        method.setAccessible(true);
        Object returned = method.invoke(instance, values);
        return inPlace ? values[0] : returned;
      }
    }
    System.err.println(owner.getName() + " has no method " + name + " that takes these arguments.");
    System.exit(1);
    return null;
  }

  private Object[] readArguments(java.lang.reflect.Type[] types) throws ReflectiveOperationException {
    at = 0;
    Object[] values = new Object[types.length];
    try {
      for (int i = 0; i < types.length; i++) {
        if (!hasItem())
          return null;
        values[i] = read(types[i]);
      }
      return hasItem() ? null : values;
    } catch (IllegalArgumentException | ClassCastException misfit) {
      return null;
    }
  }

  /** Passes the bracket or comma before an item, or else the bracket at the end. */
  private boolean hasItem() {
    char mark = json.charAt(at++);
    if (mark == ']' || (mark == '[' && json.charAt(at) == ']' && ++at > 0))
      return false;
    if (mark != '[' && mark != ',')
      throw new IllegalArgumentException();
    while (json.charAt(at) == ' ') at++;
    return true;
  }

  private String word() {
    int start = at;
    while (",]".indexOf(json.charAt(at)) < 0) at++;
    return json.substring(start, at);
  }

  private String text() {
    if (json.charAt(at++) != '"')
      throw new IllegalArgumentException();
    StringBuilder text = new StringBuilder();
    for (char next; (next = json.charAt(at++)) != '"'; text.append(next)) {
      if (next != '\\')
        continue;
      next = json.charAt(at++);
      int letter = "bfnrt".indexOf(next);
      if (next == 'u')
        next = (char) Integer.parseInt(json.substring(at, at += 4), 16);
      if (letter >= 0)
        next = "\b\f\n\r\t".charAt(letter);
    }
    return text.toString();
  }

  private Object read(java.lang.reflect.Type type) throws ReflectiveOperationException {
    if (type instanceof java.lang.reflect.ParameterizedType) {
      var generic = (java.lang.reflect.ParameterizedType) type;
      var items = generic.getRawType() == java.util.LinkedList.class ? new java.util.LinkedList<Object>()
                                                                     : new java.util.ArrayList<Object>();
      while (hasItem()) items.add(read(generic.getActualTypeArguments()[0]));
      return ((Class<?>) generic.getRawType()).cast(items);
    }
    Class<?> plain = (Class<?>) type;
    if (plain == int.class || plain == Integer.class)
      return Integer.valueOf(word());
    if (plain == long.class || plain == Long.class)
      return Long.valueOf(word());
    if (plain == double.class || plain == Double.class)
      return Double.valueOf(word());
    if (plain == boolean.class || plain == Boolean.class)
      return Boolean.valueOf(word());
    if (plain == char.class || plain == Character.class)
      return text().concat("\0").charAt(0);
    if (plain == String.class)
      return text();
    if (!plain.isArray())
      return readNodes(plain);
    var items = new java.util.ArrayList<Object>();
    while (hasItem()) items.add(read(plain.getComponentType()));
    Object array = java.lang.reflect.Array.newInstance(plain.getComponentType(), items.size());
    for (int i = 0; i < items.size(); i++) java.lang.reflect.Array.set(array, i, items.get(i));
    return array;
  }

  /** A node's value and then its links, or null if it is not a node. */
  private static java.lang.reflect.Field[] fieldsOf(Class<?> type) throws ReflectiveOperationException {
    boolean list = type.getSimpleName().equals("ListNode");
    if (!list && !type.getSimpleName().equals("TreeNode"))
      return null;
    String[] names = list ? new String[] {"val", "next"} : new String[] {"val", "left", "right"};
    var fields = new java.lang.reflect.Field[names.length];
    for (int i = 0; i < names.length; i++) (fields[i] = type.getDeclaredField(names[i])).setAccessible(true);
    return fields;
  }

  private Object readNodes(Class<?> type) throws ReflectiveOperationException {
    var fields = fieldsOf(type);
    if (fields == null)
      throw new IllegalArgumentException();
    var constructor = type.getDeclaredConstructor(int.class);
    constructor.setAccessible(true);
    var nodes = new java.util.ArrayList<Object>();
    while (hasItem()) {
      String value = word();
      nodes.add(value.equals("null") ? null : constructor.newInstance(Integer.parseInt(value)));
    }
    int next = 1;
    for (Object node : nodes) {
      for (int i = 1; node != null && i < fields.length && next < nodes.size(); i++)
        fields[i].set(node, nodes.get(next++));
    }
    return nodes.isEmpty() ? null : nodes.get(0);
  }

  private void write(Object value, int depth) throws Problem, ReflectiveOperationException {
    if (depth > 250)
      throw new Problem("a list that holds itself");
    if ((value instanceof Double || value instanceof Float)
        && !Double.isFinite(((Number) value).doubleValue())) {
      throw new Problem("a number that is not finite");
    } else if (value == null || value instanceof Boolean || value instanceof Number) {
      out.append(value);
    } else if (value instanceof CharSequence || value instanceof Character) {
      writeText(value.toString());
    } else {
      out.append('[');
      int count = 0;
      for (Object item : itemsOf(value)) {
        out.append(count++ > 0 ? "," : "");
        write(item, depth + 1);
      }
      out.append(']');
    }
  }

  private static Iterable<?> itemsOf(Object value) throws Problem, ReflectiveOperationException {
    if (value instanceof Iterable)
      return (Iterable<?>) value;
    var items = new java.util.ArrayList<Object>();
    if (value.getClass().isArray()) {
      for (int i = 0; i < java.lang.reflect.Array.getLength(value); i++)
        items.add(java.lang.reflect.Array.get(value, i));
      return items;
    }
    var fields = fieldsOf(value.getClass());
    if (fields == null)
      throw new Problem("an object of type " + value.getClass().getName() + ", which is not plain data");
    var seen = new java.util.IdentityHashMap<Object, Object>();
    items.add(value);
    for (int i = 0; i < items.size(); i++) {
      Object node = items.get(i);
      if (node == null)
        continue;
      if (seen.put(node, node) != null)
        throw new Problem("nodes that form a cycle");
      for (int link = 1; link < fields.length; link++) items.add(fields[link].get(node));
      items.set(i, fields[0].get(node));
    }
    return fields.length == 2 ? items.subList(0, items.size() - 1) : items;
  }

  private void writeText(String text) {
    out.append('"');
    for (char next : text.toCharArray()) {
      if (next >= ' ' && next != '"' && next != '\\')
        out.append(next);
      else
        out.append("\\u").append(Integer.toHexString(0x10000 + next), 1, 5);
    }
    out.append('"');
  }
}
