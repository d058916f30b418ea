package rig;

import com.google.gson.Gson;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.nio.charset.StandardCharsets;
import java.util.HashMap;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import org.apache.doris.thrift.TTaskType;

/**
 * All the stand-in backends of one cluster, in one process.
 *
 * <p>The test connects to the loopback port in the first argument, sends one line of words, and
 * reads JSON until the connection closes.
 */
public final class Backends {
  /** By host name. */
  final Map<String, Backend> running = new ConcurrentHashMap<>();

  /** Tasks of these kinds wait. */
  final Set<TTaskType> held = ConcurrentHashMap.newKeySet();

  /** Tasks of these kinds fail. */
  final Set<TTaskType> failing = ConcurrentHashMap.newKeySet();

  private final Map<String, Disk> disks = new HashMap<>();

  /** Takes orders until the process is killed. */
  public static void main(String[] arguments) throws IOException {
    Backends all = new Backends();
    int port = Integer.parseInt(arguments[0]);
    try (var listener = new ServerSocket(port, 50, InetAddress.getLoopbackAddress())) {
      while (true) {
        try (Socket socket = listener.accept()) {
          var input = new InputStreamReader(socket.getInputStream(), StandardCharsets.UTF_8);
          String reply = all.obey(new BufferedReader(input).readLine().split(" "));
          socket.getOutputStream().write(reply.getBytes(StandardCharsets.UTF_8));
        }
      }
    }
  }

  private String obey(String[] words) throws IOException {
    switch (words[0]) {
      case "start" ->
          running.put(words[1], new Backend(this, words[1], disk(words[2]), words[3], words[4]));
      case "stop" -> {
        if (running.containsKey(words[1])) {
          running.remove(words[1]).stop();
        }
      }
      case "set-wals" -> disk(words[1]).wals.set(Long.parseLong(words[2]));
      case "tasks" -> treat(TTaskType.valueOf(words[1]), words[2]);
      case "wals" -> {
        return disk(words[1]).wals.toString();
      }
      case "tablets" -> {
        Map<String, Set<Long>> tablets = new HashMap<>();
        disks.forEach((name, disk) -> tablets.put(name, Set.copyOf(disk.tablets.keySet())));
        return new Gson().toJson(tablets);
      }
      default -> throw new IllegalArgumentException(words[0]);
    }
    return "null";
  }

  private void treat(TTaskType type, String treatment) {
    held.remove(type);
    failing.remove(type);
    switch (treatment) {
      case "Held" -> held.add(type);
      case "Failed" -> failing.add(type);
      default -> {
        // They are done.
      }
    }
  }

  private Disk disk(String name) {
    return disks.computeIfAbsent(name, Disk::new);
  }
}
