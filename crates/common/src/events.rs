//! Kubernetes events, recorded in the background so that a lost one never fails a reconcile.
//!
//! kube's own recorder folds events whose notes differ, so an outdated cause would stay on show.
//! This one folds only true repeats, and writes their count at most once a minute.

use std::collections::HashMap;
use std::time::{Duration, Instant};

use jiff::Timestamp;
use k8s_openapi::api::core::v1::ObjectReference;
use k8s_openapi::api::events::v1::{Event, EventSeries};
use k8s_openapi::apimachinery::pkg::apis::meta::v1::MicroTime;
use kube::api::{Api, ApiResource, ObjectMeta, Patch, PatchParams, PostParams};
use kube::{Client, Resource};
use serde_json::json;
use tokio::sync::{mpsc, oneshot};

use crate::{describe, printable, truncate};

/// The API server refuses a longer note.
const MAX_NOTE_BYTES: usize = 1024;
const BACKLOG: usize = 1024;
const MAX_REMEMBERED: usize = 2048;
const COUNT_INTERVAL: Duration = Duration::from_secs(60);
/// Under the hour for which the API server keeps an event.
const MEMORY: Duration = Duration::from_secs(30 * 60);

/// Records events. Calls return at once.
#[derive(Clone)]
pub struct Events(mpsc::Sender<Message>);

enum Message {
    Record(Box<Report>),
    Flush(oneshot::Sender<()>),
}

/// Two reports are repeats if they are equal.
#[derive(Clone, PartialEq, Eq, Hash)]
struct Report {
    api_version: String,
    kind: String,
    namespace: String,
    name: String,
    uid: Option<String>,
    type_: &'static str,
    reason: String,
    note: String,
}

impl Events {
    pub(crate) fn start(client: Client, controller: &'static str, instance: String) -> Self {
        let (sender, receiver) = mpsc::channel(BACKLOG);
        let writer = Writer {
            client,
            controller,
            instance,
            history: History::default(),
        };
        tokio::spawn(writer.run(receiver));
        Self(sender)
    }

    /// Records a Normal event on the `K` that has metadata `meta`. `reason` is one PascalCase word.
    pub fn normal<K: Resource<DynamicType = ()>>(
        &self,
        meta: &ObjectMeta,
        reason: impl AsRef<str>,
        note: &str,
    ) {
        self.about(&ApiResource::erase::<K>(&()), meta)
            .normal(reason, note);
    }

    /// Records a Warning event on the `K` that has metadata `meta`.
    pub fn warning<K: Resource<DynamicType = ()>>(
        &self,
        meta: &ObjectMeta,
        reason: impl AsRef<str>,
        note: &str,
    ) {
        self.about(&ApiResource::erase::<K>(&()), meta)
            .warning(reason, note);
    }

    /// Records events for an object whose kind is known only at run time.
    pub fn about<'a>(&'a self, resource: &'a ApiResource, meta: &'a ObjectMeta) -> About<'a> {
        About {
            events: self,
            resource,
            meta,
        }
    }

    /// Waits until every event recorded so far has been tried.
    pub(crate) async fn flush(&self) {
        let (done, flushed) = oneshot::channel();
        if self.0.send(Message::Flush(done)).await.is_ok() {
            let _ = flushed.await;
        }
    }
}

/// Records events on one object.
pub struct About<'a> {
    events: &'a Events,
    resource: &'a ApiResource,
    meta: &'a ObjectMeta,
}

impl About<'_> {
    pub fn normal(&self, reason: impl AsRef<str>, note: &str) {
        self.record("Normal", reason.as_ref(), note);
    }

    pub fn warning(&self, reason: impl AsRef<str>, note: &str) {
        self.record("Warning", reason.as_ref(), note);
    }

    fn record(&self, type_: &'static str, reason: &str, note: &str) {
        let meta = self.meta;
        let report = Report {
            api_version: self.resource.api_version.clone(),
            kind: self.resource.kind.clone(),
            namespace: meta
                .namespace
                .clone()
                .unwrap_or_else(|| "default".to_owned()),
            name: meta.name.clone().unwrap_or_default(),
            uid: meta.uid.clone(),
            type_,
            reason: reason.to_owned(),
            note: truncate(&printable(note), MAX_NOTE_BYTES),
        };
        if self
            .events
            .0
            .try_send(Message::Record(Box::new(report)))
            .is_err()
        {
            tracing::debug!(reason, "an event was dropped: too many are waiting");
        }
    }
}

#[derive(Debug, PartialEq)]
enum Write {
    Create { name: String },
    Count { name: String, count: i32 },
}

struct Series {
    name: String,
    count: i32,
    written: Instant,
}

/// The events written lately.
#[derive(Default)]
struct History(HashMap<Report, Series>);

impl History {
    /// Notes one more `report`, and says what to write for it, if anything.
    fn fold(&mut self, report: &Report, now: Instant) -> Option<Write> {
        self.0
            .retain(|_, series| now.duration_since(series.written) < MEMORY);
        if let Some(series) = self.0.get_mut(report) {
            series.count = series.count.saturating_add(1);
            if now.duration_since(series.written) < COUNT_INTERVAL {
                return None;
            }
            series.written = now;
            return Some(Write::Count {
                name: series.name.clone(),
                count: series.count,
            });
        }
        if self.0.len() >= MAX_REMEMBERED {
            self.0.clear();
        }
        let stem = &report.name[..report.name.floor_char_boundary(200)];
        let name = format!(
            "{}.{:016x}",
            stem.trim_end_matches(['-', '.']),
            fastrand::u64(..)
        );
        self.0.insert(
            report.clone(),
            Series {
                name: name.clone(),
                count: 1,
                written: now,
            },
        );
        Some(Write::Create { name })
    }
}

struct Writer {
    client: Client,
    controller: &'static str,
    instance: String,
    history: History,
}

impl Writer {
    async fn run(mut self, mut messages: mpsc::Receiver<Message>) {
        while let Some(message) = messages.recv().await {
            match message {
                Message::Flush(done) => drop(done),
                Message::Record(report) => {
                    if let Some(write) = self.history.fold(&report, Instant::now())
                        && let Err(error) = self.write(&report, write).await
                    {
                        // The next repeat then starts afresh.
                        self.history.0.remove(&report);
                        tracing::warn!(
                            reason = report.reason,
                            "an event was lost: {}",
                            describe(&error)
                        );
                    }
                }
            }
        }
    }

    async fn write(&self, report: &Report, write: Write) -> kube::Result<Event> {
        let api = Api::<Event>::namespaced(self.client.clone(), &report.namespace);
        let now = MicroTime(Timestamp::now());
        match write {
            Write::Count { name, count } => {
                let patch = json!({"series": EventSeries { count, last_observed_time: now }});
                api.patch(&name, &PatchParams::default(), &Patch::Merge(patch))
                    .await
            }
            Write::Create { name } => {
                let report = report.clone();
                let event = Event {
                    metadata: ObjectMeta {
                        name: Some(name),
                        ..ObjectMeta::default()
                    },
                    action: Some("Reconcile".to_owned()),
                    event_time: Some(now),
                    note: Some(report.note),
                    reason: Some(report.reason),
                    regarding: Some(ObjectReference {
                        api_version: Some(report.api_version),
                        kind: Some(report.kind),
                        namespace: Some(report.namespace),
                        name: Some(report.name),
                        uid: report.uid,
                        ..ObjectReference::default()
                    }),
                    reporting_controller: Some(self.controller.to_owned()),
                    reporting_instance: Some(truncate(&self.instance, 128)),
                    type_: Some(report.type_.to_owned()),
                    ..Event::default()
                };
                api.create(&PostParams::default(), &event).await
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn report(note: &str) -> Report {
        Report {
            api_version: "v1".into(),
            kind: "Secret".into(),
            namespace: "n".into(),
            name: "a".repeat(253),
            uid: None,
            type_: "Warning",
            reason: "Bad".into(),
            note: note.into(),
        }
    }

    #[test]
    fn repeats_fold_into_one_count_a_minute() {
        let (mut history, start) = (History::default(), Instant::now());
        let Some(Write::Create { name }) = history.fold(&report("x"), start) else {
            panic!("the first report must create an event");
        };
        assert!(name.len() <= 253);
        assert_eq!(
            history.fold(&report("x"), start + Duration::from_secs(1)),
            None
        );
        assert_eq!(
            history.fold(&report("x"), start + COUNT_INTERVAL),
            Some(Write::Count { name, count: 3 })
        );
    }

    #[test]
    fn a_new_note_or_a_long_silence_makes_a_new_event() {
        let (mut history, start) = (History::default(), Instant::now());
        history.fold(&report("x"), start);
        assert!(matches!(
            history.fold(&report("y"), start),
            Some(Write::Create { .. })
        ));
        assert!(matches!(
            history.fold(&report("x"), start + MEMORY),
            Some(Write::Create { .. })
        ));
    }
}
