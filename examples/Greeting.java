// Succeeds: the JVM reserves gigabytes, but only what it touches counts.
class Greeting {
  public static void main(String[] arguments) {
    System.out.println("Hello from " + System.getProperty("user.dir"));
  }
}
