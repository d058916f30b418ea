//! Every reason of a condition or an event. The manual's page of reasons is made from this list.

use std::fmt::{self, Write};

/// A heading, what its reasons have in common, and each reason with its meaning.
type Section = (
    &'static str,
    &'static str,
    &'static [(Reason, &'static str)],
);

macro_rules! reasons {
    ($($title:literal, $about:literal { $($name:ident: $meaning:literal,)* })*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
        pub enum Reason { $($($name,)*)* }

        impl Reason {
            pub fn as_str(self) -> &'static str {
                match self { $($(Self::$name => stringify!($name),)*)* }
            }
        }

        const SECTIONS: &[Section] = &[$(($title, $about, &[$((Reason::$name, $meaning),)*]),)*];
    };
}

reasons! {
    "Bad input", "The condition `Degraded` has these. The group that is named is left as it is, and the others go on." {
        InvalidSpec: "A field cannot be used. The message names it",
        ConfigMapGetFailed: "A ConfigMap is missing, or has lost the conf file that the pods use",
        SecretNotExist: "A Secret that the pods mount is missing",
        SecretInvalid: "A password, key or certificate cannot be used. For a cluster's login alone it is a warning",
        ConfInvalid: "Doris could not use a port or a path in the conf file",
        PortClash: "Two ports have one number",
        PVCExplainFailed: "The data paths, which the claims follow, cannot be read from the conf file",
        ConfigMapPathRepeated: "A ConfigMap is mounted where something else is",
        SecretPathRepeated: "A Secret is mounted where something else is",
        MountPathRepeated: "Two volumes are mounted at one path",
        VolumeNameRepeated: "Volumes are named after their ConfigMap, Secret or claim, and two are alike",
        VolumeNameInvalid: "Such a name has a dot, or is too long",
        CheckSharePVC: "A shared claim is missing. It is a warning before the pods exist, or if the claim is not ReadWriteMany",
        HeapTooLarge: "FE's `-Xmx`, 8 GiB by default, is above `limits.memory`. If FE exists, it is a warning",
        NameTooLong: "A StatefulSet's name would have over 52 characters",
        NameTaken: "An object, claim, `CLUSTER_ID` or Doris user with this name is someone else's",
        LoginRequired: "A cluster with `feAddress` needs a login with a password. If it already runs without one, it is a warning",
        PodLacksVolume: "See [adding a volume](troubleshooting.md#adding-a-volume)",
        FDBAddressNotConfiged: "See [FoundationDB](disaggregated.md#foundationdb)",
        CGUniqueIdentifierNotMatchRegex: "A compute group's `uniqueId` cannot name a Service",
        CGUniqueIdentifierDuplicate: "Two parts of a disaggregated cluster would have one name",
    }
    "Refused requests", "The API server refused a request. It is sent again." {
        Rejected: "The object is not valid, or a webhook refused it",
        Forbidden: "The operator lacks a permission",
        NotFound: "The object, or its CRD, does not exist",
        Conflict: "Someone else wrote first. This is routine",
        ApiError: "Any other failure",
        PVCCreateFailed: "A claim of `provisioner: Operator` could not be created",
        PVCUpdateFailed: "A claim could not be expanded. Nothing else is held up",
        AutoScalerDeleteFailed: "An autoscaler that has left the spec could not be deleted",
        NotLeading: "This replica lost its Lease during a pass",
        Panicked: "The operator has a bug",
        CutOff: "A pass met a bug, or its deadline. It is tried again",
    }
    "Warnings", "The condition `Warning` has these. Nothing is held up." {
        FieldIgnored: "A field has no effect as it is set",
        ConfSuspect: "Doris would misread the conf file, as with a byte-order mark. A missing last newline blocks a new disaggregated cluster",
        ConfOutdated: "The conf file has changed, and some pods have not restarted since",
        RestartTimeInvalid: "The restart annotation is malformed, or too old",
        ImmutableField: "See [storage](reference.md#storage)",
        DataNotPersistent: "No claim holds a path with data or write-ahead logs. [Add one](troubleshooting.md#adding-a-volume), or set `ephemeral: true`",
        VolumeNotGrown: "A claim asks for more than its volume has yet. The message has the storage driver's words",
        BudgetsUnavailable: "The operator may not list PodDisruptionBudgets, so it keeps none",
        AdminUserUnfit: "Doris's `admin` may not manage nodes",
        RootHasNoPassword: "Anybody who reaches FE can log in as `root`. [Set a password](passwords.md#on-a-cluster-that-exists)",
        AdminHasNoPassword: "The same for `admin`",
        RootPasswordUnknown: "Somebody changed root's password in Doris. Put that password in the Secret",
        PasswordsNotSet: "Doris refused a password, as under a password policy. The operator keeps trying",
        BalancingStaysOn: "The operator's user lacks `ADMIN_PRIV`, so an upgrade goes on with [balancing](operations.md#balancing) on",
        PartitionRulesUnknown: "The operator's user may not read tables' definitions, so a scale-in checks only the partitions that exist",
        OneAtATime: "A pool's [`maxUnavailable`](zones.md) is not safe to use now. The message says why",
        MonitoringFailed: "The [PodMonitor](monitoring.md) cannot be written, as when its CRD is missing",
        TemplateOutdated: "An adopted pod template lacks something. See [migration](migration.md#what-adoption-leaves-as-it-is)",
        ServiceDiffers: "An adopted Service differs from the spec",
        NotAdopted: "A StatefulSet had left the spec before it was adopted",
        FESpecSetError: "`feSpec.replicas` is below `electionNumber`",
        CGsEmpty: "A disaggregated cluster has no compute group",
        MetaServiceExposed: "The meta service is published outside Kubernetes",
        NoDefaultStorageVault: "A disaggregated cluster [cannot create tables](disaggregated.md#first-example) yet",
        NoNamespace: "`render` had to assume a namespace",
    }
    "Not ready", "The condition `Ready` has these, the kind of a running operation, or the kubelet's own reason, such as `CrashLoopBackOff`." {
        NotCreated: "The StatefulSet does not exist yet",
        WaitingForFE: "The group starts once a frontend is ready",
        WaitingForMS: "FE starts once a meta service is ready",
        PodsNotReady: "Some pods are starting",
        PodsOutdated: "Some pods have yet to restart",
        ClaimUnbound: "A pod's claim has no volume",
        NoLiveBackend: "Doris lists none of the backends as alive. See the pods' logs for a failed registration",
        MemberNotAlive: "Doris lists some pods as dead, or not at all",
        NoDefaultLocation: "Every backend has a [location](pools.md#locations) of its own",
        Scaling: "The StatefulSet has another size than it should",
        Stopped: "The pods of this group are stopped, as the spec asks",
        Hibernated: "`spec.hibernate` has stopped the pods",
        Paused: "`spec.paused` is set",
    }
    "Doris cannot be asked", "The condition `Connected` has these. The operator then removes no member and restarts no ready pod. It still scales out, and changes Services." {
        FeNotReady: "No FE pod is ready",
        FeUnreachable: "The connection or TLS failed, or FE took over 5 seconds to connect or 10 to answer",
        NoCredentials: "The login's Secret cannot be used",
        LoginRefused: "FE refuses the login, and also `root` with no password. `Ready` is false too",
        NoMaster: "FE has no master that can save changes. Start the followers, or see [a lost quorum](lost-quorum.md). `Ready` is false too",
        WrongCluster: "The FE that answers lists none of this cluster's FEs. `Ready` is false too",
        UnreadableReply: "A column that a decision needs is missing. Run [`check-fe`](operations.md#what-the-operator-needs-from-fe)",
        DorisRefused: "Doris refused a statement. The message has its words",
    }
    "Blocked operations", "These are in `status.operation.blockedBy` and in `Degraded`. Some messages end with the name of a [safety gate](operations.md#overriding-a-safety-gate)." {
        NotEnoughBackends: "Some tables need more backends than would remain. Keep more, or run the statement in the message for each table",
        NotEnoughSpace: "The data would not fit on the backends that remain",
        DecommissionStalled: "Nothing has moved for ten minutes. See [the causes](troubleshooting.md#a-decommission-that-does-not-end)",
        LogsUnknown: "A compute group's write-ahead logs cannot be counted. Let the operator reach the master's HTTP port",
        LastFollower: "No FE follower would remain. Raise `replicas`",
        NoMajority: "Too few followers are up. Repair the others",
        MasterLeaving: "The master did not hand over. Let the operator reach its edit-log port, or keep more FEs",
        UnknownMember: "Doris does not list the leaving pod, but lists an address that may be its own. Remove a stale row, or decommission the member by hand. Then open the `membership` gate",
        PodNotUp: "A pod cannot start, or is not alive after ten minutes. Correct or revert the spec",
        OtherBackendDown: "Another cluster's backend is dead, and holds tablets. Start it, or drop it from Doris",
        TabletsUnhealthy: "Tablets have not recovered ten minutes after a restart. See `SHOW PROC '/cluster_health/tablet_health'`",
        HealthUnknown: "That statement failed. Grant the privilege that the message names",
        NoPersistentVolume: "A restart would lose the only copy of some data. Give the tables more replicas, or make a backup and open the `storage` gate",
        KnownByAddress: "Doris knows the pod by an IP address, which a new pod would not have. Move to FQDN mode, or open the `storage` gate if your network keeps addresses",
        WouldNotWake: "See [hibernation](pods.md#hibernation). If your image is from after June 2025, open the `storage` gate",
        Downgrade: "The image goes back a minor [version](operations.md#versions)",
        SkippedVersion: "The image skips a minor version",
    }
    "Events of a cluster", "These record what the operator has done." {
        Adopted: "It took over a StatefulSet",
        TemplateChanged: "It wrote a new pod template. The note names the fields",
        TemplateRestored: "It undid a manual edit of a pod template",
        ComponentRemoved: "It deleted the StatefulSet of a group that has left the spec",
        PVCCreate: "It created a claim",
        PVCUpdated: "It expanded a claim",
        ClaimDeleted: "It deleted the claim of a member that has left",
        Scaled: "It changed a StatefulSet's replicas",
        PodRestarted: "It deleted a pod",
        Decommissioning: "It began a decommission",
        DecommissionCancelled: "It cancelled one",
        MemberDropped: "It dropped a member from Doris",
        MasterMoved: "It asked the master to hand over",
        LocationSet: "It gave a backend its location",
        SettingChanged: "It switched balancing off or on",
        PasswordsGenerated: "It created the Secret with a new cluster's passwords",
        PasswordsSet: "It changed passwords in Doris",
        SafetyOverridden: "A safety gate is open",
        OverrideRemoved: "That gate is closed again",
        OverrideInvalid: "The override named no gate, and was removed",
    }
    "Backups and restores that go on", "The condition `Progressing` has these." {
        Queued: "Other jobs of the cluster go first",
        WaitingForJob: "Another job is running",
        WaitingForOperation: "A scale-in or rollout must end first",
        WaitingForCluster: "The cluster is not ready, or cannot be asked",
        WaitingForBackup: "The DorisBackup has not ended",
        ClusterNotFound: "The cluster does not exist. That ends a job that has begun",
        SecretNotFound: "A Secret does not exist",
        NoLogin: "The cluster has no usable login",
        Started: "The job has its turn",
        Running: "Doris is working",
        DorisBusy: "Doris runs a job that is not ours",
        TemporaryPartition: "A table has a temporary partition. The backup tries again for ten minutes",
        TasksFailing: "Backends cannot upload or download, as with a full bucket. Doris keeps trying",
    }
    "Backups and restores that have ended", "The conditions `Complete` and `Failed` have these." {
        Complete: "All was backed up, or all that was restored is as it was",
        CompleteWithOmissions: "`status.leftOut` names what the backup lacks",
        CompleteWithDifferences: "`status.differences` names what is not as it was, each with its cure",
        BackupFailed: "`status.databases` has the cause for each database",
        RestoreFailed: "The same for a restore",
        VerificationFailed: "The scratch copy differs from what was backed up",
        AccessDenied: "The operator's user needs `ADMIN_PRIV`",
        BucketUnusable: "The message has S3's answer. Check the keys, the bucket and the endpoint",
        TimedOut: "A backup took longer than `timeout`. Doris also has its own limit of a day for each database",
        NothingToBackUp: "No database has a table",
        TooManyDatabases: "Split the backup with `databases`",
        DatabaseNotFound: "The cluster or the backup lacks a database that the spec names",
        TableNotFound: "The backup lacks a table that the spec names",
        BackupNotFound: "The backup does not exist, or has expired. A restore waits for a DorisBackup that may still come",
        BackupAmbiguous: "Several backups had that name. Use an ID",
        BackupIncomplete: "The backup lacks some of its databases. List the others",
        TablesExist: "Restore into another database, or set `overwrite`",
        Expired: "Its schedule is deleting it",
    }
    "Schedules", "A schedule's `Ready` and its events have these. Backups still start after the last two." {
        Scheduled: "Backups start on schedule",
        Suspended: "`suspend` is set",
        BackupStarted: "It created a DorisBackup",
        BackupExpired: "It deleted one, with its files",
        RetentionFailed: "The bucket cannot be read, or refuses a deletion",
        LastBackupMissing: "The last good backup is not in the bucket, so no older one is deleted",
    }
    "Users", "A DorisUser's `Ready` has these, and some of those above." {
        Applied: "Doris has the user as the spec says",
        UserExists: "Doris has a user of this name that the operator did not make. Set `adopt: true`",
        UserChanged: "The operator changed the user in Doris. The note says how",
        UserDropped: "The operator dropped the user",
    }
}

impl Reason {
    /// The reason of a failure, which `common` gives as text.
    pub fn of(failure: &common::retry::Failure) -> Self {
        let mut all = SECTIONS.iter().flat_map(|section| section.2);
        let found = all.find(|(reason, _)| reason.as_str() == failure.reason);
        found.map_or(Self::ApiError, |(reason, _)| *reason)
    }
}

/// The list, in Markdown.
pub fn page() -> String {
    let mut page = String::new();
    for (title, about, reasons) in SECTIONS {
        let _ = write!(
            page,
            "\n## {title}\n\n{about}\n\n| Reason | Meaning |\n|---|---|\n"
        );
        for (reason, meaning) in *reasons {
            let _ = writeln!(page, "| `{reason}` | {meaning} |");
        }
    }
    page
}

impl From<Reason> for &'static str {
    fn from(reason: Reason) -> Self {
        reason.as_str()
    }
}

impl AsRef<str> for Reason {
    fn as_ref(&self) -> &str {
        self.as_str()
    }
}

impl fmt::Display for Reason {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.as_str())
    }
}

/// Tests spell a reason as users see it.
#[cfg(test)]
impl PartialEq<&str> for Reason {
    fn eq(&self, text: &&str) -> bool {
        self.as_str() == *text
    }
}
