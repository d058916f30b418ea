//! A cluster with two databases, a folder in the bucket, and the keys for it.

use std::ops::Deref;
use std::sync::{Arc, Mutex, MutexGuard};

use e2e::backup::{Catalog, Databases, S3};
use e2e::doris::merge;
pub use e2e::doris::object;
use e2e::fe::Privilege;
use e2e::fe::rig::Rig;
use e2e::harness::{Api, condition, lock, name_of};
use serde_json::{Value, json};

pub const BACKUP: &str = "DorisBackup";
pub const RESTORE: &str = "DorisRestore";
pub const SCHEDULE: &str = "DorisScheduledBackup";

pub struct Bed {
    rig: Rig,
    catalog: Arc<Mutex<Catalog>>,
    /// The spec's `s3`.
    pub s3: Value,
}

impl Deref for Bed {
    type Target = Rig;

    fn deref(&self) -> &Rig {
        &self.rig
    }
}

pub fn data() -> Databases {
    serde_json::from_value(
        json!({"shop": {"orders": "1 2 3", "items": "a b"}, "crm": {"people": "x"}}),
    )
    .unwrap()
}

impl Bed {
    pub fn new() -> Self {
        Self::with(1, 1, json!({}))
    }

    pub fn with(frontends: u32, backends: u32, extra: Value) -> Self {
        let (server, rig) = (S3::shared(), Rig::start(frontends, backends, extra));
        let catalog = Arc::<Mutex<Catalog>>::default();
        lock(&catalog).databases = data();
        let shared = Arc::clone(&catalog);
        rig.doris.extend(move |request| {
            lock(&shared).answer(
                request.statement,
                request.settings.allows(request.user, Privilege::Admin),
            )
        });
        let secret = rig.ns.apply(server.keys.secret("s3"));
        let s3 = server.spec(secret["metadata"]["namespace"].as_str().unwrap());
        Self { rig, catalog, s3 }
    }

    pub fn catalog(&self) -> MutexGuard<'_, Catalog> {
        lock(&self.catalog)
    }

    /// Creates a DorisBackup or a DorisScheduledBackup that goes to this test's folder.
    pub fn start(&self, kind: &str, name: &str, extra: Value) {
        let mut spec = json!({"s3": self.s3});
        merge(&mut spec, &extra);
        self.ns.create(object(kind, name, spec));
    }

    /// Makes a backup of everything, and gives it once it is complete.
    pub fn back_up(&self, name: &str) -> Value {
        self.start(BACKUP, name, json!({}));
        complete(&self.ns, BACKUP, name)
    }

    /// The databases of the accepted statements that start with `verb`.
    pub fn sent(&self, verb: &str) -> Vec<String> {
        let changes = self.catalog().changes.clone();
        let wanted = changes.iter().filter(|change| change.starts_with(verb));
        wanted
            .map(|change| change.rsplit(' ').next().unwrap().to_owned())
            .collect()
    }

    /// The labels that have files in this test's folder.
    pub fn labels(&self) -> Vec<String> {
        labels_in(&self.s3)
    }

    /// Checks the operator's log, and the status and events of the object.
    pub fn assert_hidden(&self, object: &Value, secrets: &[&str]) {
        let shown = format!(
            "{object} {:?} {} {}",
            self.ns.events(name_of(object)),
            self.operator.logs(),
            self.operator.metrics()
        );
        for secret in secrets {
            assert!(!shown.contains(secret), "{secret} is in {shown}");
        }
    }
}

pub fn labels_in(s3: &Value) -> Vec<String> {
    let files = S3::shared()
        .store()
        .list(s3["path"].as_str().unwrap())
        .unwrap();
    let labels = files
        .iter()
        .filter_map(|file| file.split_once("/__ss_")?.1.split('/').next());
    let mut labels: Vec<_> = labels.map(str::to_owned).collect();
    labels.dedup();
    labels
}

pub fn has_ended(job: &Value) -> bool {
    job["status"]["phase"] == "Complete" || job["status"]["phase"] == "Failed"
}

#[track_caller]
pub fn complete(api: &Api, kind: &str, name: &str) -> Value {
    let job = api.wait(kind, name, "the job to end", has_ended);
    assert_eq!(condition(&job, "Complete")["status"], "True", "{job:#}");
    job
}

/// Waits until the job fails for `reason`, and gives the message.
#[track_caller]
pub fn failed(api: &Api, kind: &str, name: &str, reason: &str) -> String {
    let job = api.wait(kind, name, "the job to end", has_ended);
    let failed = condition(&job, "Failed");
    assert_eq!(
        (&failed["status"], &failed["reason"]),
        (&json!("True"), &json!(reason)),
        "{job:#}"
    );
    failed["message"].as_str().unwrap().to_owned()
}

/// Waits until the job says `reason`, and gives the message.
#[track_caller]
pub fn says(api: &Api, kind: &str, name: &str, reason: &str) -> String {
    let job = api.wait(kind, name, reason, |job| {
        condition(job, "Progressing")["reason"] == reason
    });
    condition(&job, "Progressing")["message"]
        .as_str()
        .unwrap()
        .to_owned()
}
