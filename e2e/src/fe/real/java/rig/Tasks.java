package rig;

import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.apache.doris.thrift.TAgentTaskRequest;
import org.apache.doris.thrift.TCloneReq;
import org.apache.doris.thrift.TCreateTabletReq;
import org.apache.doris.thrift.TDropTabletReq;
import org.apache.doris.thrift.TFinishTaskRequest;
import org.apache.doris.thrift.TTabletInfo;

/** What a backend does for each task of FE's. Nothing is written to a backup's repository. */
final class Tasks {
  /** A task that cannot be done. FE is told the message. */
  static final class Failure extends Exception {
    private static final long serialVersionUID = 1;

    Failure(String message) {
      super(message);
    }
  }

  private static final String CHECKSUM = "0123456789abcdef0123456789abcdef";

  private final Disk disk;
  private final Map<String, Backend> running;

  Tasks(Disk disk, Map<String, Backend> running) {
    this.disk = disk;
    this.running = running;
  }

  /** Does a task and fills in its result. Gives false for a kind that has no result. */
  boolean run(TAgentTaskRequest task, TFinishTaskRequest result) throws Failure {
    switch (task.task_type) {
      case CREATE -> result.addToFinishTabletInfos(create(task.create_tablet_req));
      case CLONE -> result.addToFinishTabletInfos(copy(task.clone_req));
      case DROP -> drop(task.drop_tablet_req);
      case MAKE_SNAPSHOT -> {
        long tablet = held(task.snapshot_req.tablet_id).tablet_id;
        result.setSnapshotPath(Disk.PATH + "/snapshot/" + task.signature);
        result.setSnapshotFiles(List.of(tablet + ".hdr"));
      }
      case UPLOAD -> {
        Map<Long, List<String>> files = new HashMap<>();
        for (long tablet : tabletsOf(task.upload_req.src_dest_map.keySet())) {
          files.put(tablet, List.of(tablet + ".hdr." + CHECKSUM));
        }
        result.setTabletFiles(files);
      }
      case DOWNLOAD ->
          result.setDownloadedTabletIds(tabletsOf(task.download_req.src_dest_map.values()));
      case MOVE -> held(task.move_dir_req.tablet_id);
      case RELEASE_SNAPSHOT, UPDATE_TABLET_META_INFO, CLEAR_TRANSACTION_TASK -> {
        return true;
      }
      default -> {
        return false;
      }
    }
    return true;
  }

  private TTabletInfo create(TCreateTabletReq request) {
    return disk.add(
        request.tablet_id,
        request.tablet_schema.schema_hash,
        request.version,
        request.partition_id,
        request.replica_id);
  }

  /** A clone succeeds only from a running backend that has the tablet. */
  private TTabletInfo copy(TCloneReq request) throws Failure {
    TTabletInfo source =
        request.src_backends.stream()
            .map(backend -> running.get(backend.host))
            .filter(backend -> backend != null)
            .map(backend -> backend.disk.tablets.get(request.tablet_id))
            .filter(tablet -> tablet != null)
            .findAny()
            .orElseThrow(() -> new Failure("no source has the tablet " + request.tablet_id));
    return disk.add(
        source.tablet_id,
        source.schema_hash,
        source.version,
        source.partition_id,
        request.replica_id);
  }

  /** A late order to drop an earlier replica leaves a new one alone, as on a real backend. */
  private void drop(TDropTabletReq request) {
    disk.tablets.computeIfPresent(
        request.tablet_id,
        (id, held) ->
            request.replica_id == 0 || request.replica_id == held.replica_id ? null : held);
  }

  private TTabletInfo held(long tablet) throws Failure {
    TTabletInfo info = disk.tablets.get(tablet);
    if (info == null) {
      throw new Failure("this backend does not have the tablet " + tablet);
    }
    return info;
  }

  /** A snapshot's path ends with its tablet and its schema hash. */
  private static List<Long> tabletsOf(Collection<String> paths) {
    return paths.stream()
        .map(path -> path.split("/"))
        .map(parts -> Long.valueOf(parts[parts.length - 2]))
        .toList();
  }
}
