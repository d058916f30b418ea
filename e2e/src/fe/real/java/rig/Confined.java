package rig;

import java.net.InetAddress;
import java.net.UnknownHostException;
import java.security.Permission;
import java.util.Arrays;

/** Runs the main class that the first argument names, and lets it dial loopback only. */
@SuppressWarnings("removal")
final class Confined extends SecurityManager {
  public static void main(String[] arguments) throws ReflectiveOperationException {
    System.setSecurityManager(new Confined());
    Object rest = Arrays.copyOfRange(arguments, 1, arguments.length);
    Class.forName(arguments[0]).getMethod("main", String[].class).invoke(null, rest);
  }

  @Override
  public void checkConnect(String host, int port) {
    // The port -1 stands for a look-up, which reads only the test's own hosts file.
    if (port != -1 && !isLoopback(host)) {
      throw new SecurityException("the tests refuse to dial " + host + ":" + port);
    }
  }

  @Override
  public void checkConnect(String host, int port, Object context) {
    checkConnect(host, port);
  }

  @Override
  public void checkPermission(Permission permission) {}

  @Override
  public void checkPermission(Permission permission, Object context) {}

  @Override
  public void checkPackageAccess(String name) {}

  private static boolean isLoopback(String host) {
    try {
      return InetAddress.getByName(host).isLoopbackAddress();
    } catch (UnknownHostException unknown) {
      return false;
    }
  }
}
