package rig;

import java.io.IOException;
import java.lang.reflect.Method;
import java.lang.reflect.Proxy;
import java.net.InetAddress;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.Executors;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;
import org.apache.doris.thrift.BackendService;
import org.apache.doris.thrift.FrontendService;
import org.apache.doris.thrift.HeartbeatService;
import org.apache.doris.thrift.TAgentResult;
import org.apache.doris.thrift.TAgentTaskRequest;
import org.apache.doris.thrift.TBackend;
import org.apache.doris.thrift.TBackendInfo;
import org.apache.doris.thrift.TFinishTaskRequest;
import org.apache.doris.thrift.THeartbeatResult;
import org.apache.doris.thrift.TMasterInfo;
import org.apache.doris.thrift.TNetworkAddress;
import org.apache.doris.thrift.TReportRequest;
import org.apache.doris.thrift.TStatus;
import org.apache.doris.thrift.TStatusCode;
import org.apache.doris.thrift.TTablet;
import org.apache.doris.thrift.TTabletStat;
import org.apache.doris.thrift.TTabletStatResult;
import org.apache.doris.thrift.TTaskType;
import org.apache.thrift.TException;
import org.apache.thrift.protocol.TBinaryProtocol;
import org.apache.thrift.transport.TSocket;

/** One run of a backend: it answers heartbeats, does tasks and reports to the master. */
final class Backend implements HeartbeatService.Iface {
  private static final int THRIFT_PORT = 9060;
  private static final int HTTP_PORT = 8040;
  private static final int HEARTBEAT_PORT = 9050;
  private static final int GRPC_PORT = 8060;
  private static final int REPORT_SECONDS = 3;

  private record Key(TTaskType type, long signature) {}

  private interface Call {
    void on(FrontendService.Client master) throws TException;
  }

  final Disk disk;
  private final Backends all;
  private final TBackend self;
  private final TBackendInfo info;
  private final Ports ports;
  private volatile TNetworkAddress master;

  /** The one thread that touches the fields below. */
  private final ScheduledExecutorService worker = Executors.newSingleThreadScheduledExecutor();

  private final Map<Key, TAgentTaskRequest> pending = new LinkedHashMap<>();

  /** FE ignores a tablet report that is older than a task's result. */
  private long reportVersion = System.currentTimeMillis() * 100;

  Backend(Backends all, String host, Disk disk, String role, String version) throws IOException {
    this.all = all;
    this.disk = disk;
    self = new TBackend(host, THRIFT_PORT, HTTP_PORT);
    info =
        new TBackendInfo(THRIFT_PORT, HTTP_PORT)
            .setBrpcPort(GRPC_PORT)
            .setVersion("doris-" + version + "-standin")
            .setBeStartTime(System.currentTimeMillis())
            .setBeNodeRole(role);
    ports = new Ports(InetAddress.getByName(host));
    ports.serveWalCount(GRPC_PORT, disk.wals::get);
    ports.serveThrift(THRIFT_PORT, new BackendService.Processor<>(service()));
    ports.serveThrift(HEARTBEAT_PORT, new HeartbeatService.Processor<>(this));
    worker.scheduleWithFixedDelay(this::report, 1, REPORT_SECONDS, TimeUnit.SECONDS);
  }

  void stop() throws IOException {
    worker.shutdownNow();
    ports.close();
  }

  @Override
  public THeartbeatResult heartbeat(TMasterInfo from) {
    master = from.network_address;
    return new THeartbeatResult(new TStatus(TStatusCode.OK), info);
  }

  /** The service has dozens of methods. FE gets an error from all but these. */
  private BackendService.Iface service() {
    return (BackendService.Iface)
        Proxy.newProxyInstance(
            getClass().getClassLoader(),
            new Class<?>[] {BackendService.Iface.class},
            (proxy, method, arguments) -> answer(method, arguments));
  }

  private Object answer(Method called, Object[] arguments) throws Exception {
    String method = called.getName();
    if (method.equals("getDictionaryStatus")) {
      // An empty list. Its class is not named here, as older releases do not have it.
      return called.getReturnType().getConstructor().newInstance();
    }
    if (method.equals("submitTasks")) {
      worker.execute(() -> submit((List<?>) arguments[0]));
      return new TAgentResult(new TStatus(TStatusCode.OK));
    }
    if (method.equals("getTabletStat")) {
      var stats = new TTabletStatResult(Map.of());
      for (long tablet : disk.tablets.keySet()) {
        stats.addToTabletStatList(new TTabletStat(tablet).setDataSize(Disk.TABLET_BYTES));
      }
      return stats;
    }
    throw new TException("the stand-in has no " + method);
  }

  private void submit(List<?> tasks) {
    for (Object item : tasks) {
      TAgentTaskRequest task = (TAgentTaskRequest) item;
      pending.put(new Key(task.task_type, task.signature), task);
    }
    call(this::work);
  }

  private void work(FrontendService.Client master) throws TException {
    for (Key key : new ArrayList<>(pending.keySet())) {
      if (all.held.contains(key.type)) {
        continue;
      }
      TStatus status = new TStatus(TStatusCode.OK);
      var result = new TFinishTaskRequest(self, key.type, key.signature, status);
      boolean hasResult = true;
      try {
        if (all.failing.contains(key.type)) {
          throw new Tasks.Failure("the stand-in was told to fail");
        }
        hasResult = new Tasks(disk, all.running).run(pending.get(key), result);
      } catch (Tasks.Failure failure) {
        status.setStatusCode(TStatusCode.RUNTIME_ERROR).addToErrorMsgs(failure.getMessage());
      }
      if (hasResult) {
        master.finishTask(result.setReportVersion(++reportVersion));
      }
      pending.remove(key);
    }
  }

  private void report() {
    call(
        master -> {
          work(master);
          Map<TTaskType, Set<Long>> tasks = new HashMap<>();
          for (Key key : pending.keySet()) {
            tasks.computeIfAbsent(key.type, type -> new HashSet<>()).add(key.signature);
          }
          Map<Long, TTablet> tablets = new HashMap<>();
          disk.tablets.forEach((id, tablet) -> tablets.put(id, new TTablet(List.of(tablet))));
          master.report(request().setDisks(Map.of(Disk.PATH, disk.describe())));
          master.report(request().setTablets(tablets).setReportVersion(reportVersion));
          master.report(request().setTasks(tasks));
        });
  }

  private TReportRequest request() {
    return new TReportRequest().setBackend(self).setNumCores(1).setPipelineExecutorSize(1);
  }

  /** What fails is tried again with the next report. */
  private void call(Call call) {
    TNetworkAddress address = master;
    if (address == null) {
      return;
    }
    try (TSocket socket = new TSocket(address.hostname, address.port, 30_000)) {
      socket.open();
      call.on(new FrontendService.Client(new TBinaryProtocol(socket)));
    } catch (TException | RuntimeException error) {
      System.err.println(self.host + " to " + address.hostname + ": " + error);
    }
  }
}
