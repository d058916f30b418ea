package rig;

import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicLong;
import org.apache.doris.thrift.TDisk;
import org.apache.doris.thrift.TStorageMedium;
import org.apache.doris.thrift.TTabletInfo;

/** A backend's volume. It holds the names and versions of tablets, and no rows. */
final class Disk {
  static final String PATH = "/opt/apache-doris/be/storage";
  static final long TABLET_BYTES = 1L << 20;
  private static final long BYTES = 1L << 40;

  final Map<Long, TTabletInfo> tablets = new ConcurrentHashMap<>();

  /** Write-ahead logs that are not in a tablet yet. */
  final AtomicLong wals = new AtomicLong();

  private final long pathHash;

  Disk(String name) {
    pathHash = name.hashCode();
  }

  TTabletInfo add(long tablet, int schemaHash, long version, long partition, long replica) {
    TTabletInfo info =
        new TTabletInfo(tablet, schemaHash, version, 0, 0, TABLET_BYTES)
            .setPartitionId(partition)
            .setReplicaId(replica)
            .setStorageMedium(TStorageMedium.HDD)
            .setPathHash(pathHash)
            .setTotalVersionCount(1)
            .setVisibleVersionCount(1)
            .setUsed(true);
    tablets.put(tablet, info);
    return info;
  }

  TDisk describe() {
    long used = tablets.size() * TABLET_BYTES;
    return new TDisk(PATH, BYTES, used, true)
        .setDiskAvailableCapacity(BYTES - used)
        .setPathHash(pathHash)
        .setStorageMedium(TStorageMedium.HDD);
  }
}
