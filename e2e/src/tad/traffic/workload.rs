//! Pods, with the names and labels that Kubernetes gives them.

use std::ops::Range;

use fastrand::Rng;

use super::antrea::End;
use super::{DAY, NODES};

fn suffix(random: &mut Rng, length: usize) -> String {
    const LETTERS: &[u8] = b"bcdfghjklmnpqrstvwxz2456789";
    let letter = |_| char::from(LETTERS[random.usize(..LETTERS.len())]);
    (0..length).map(letter).collect()
}

fn pod(random: &mut Rng, namespace: &str, owner: &str, labels: String) -> End {
    End {
        namespace: namespace.to_owned(),
        pod: format!("{owner}-{}", suffix(random, 5)),
        labels,
        ip: format!("198.18.{}.{}", random.u8(..), random.u8(1..255)),
        node: random.usize(..NODES),
    }
}

/// The pod of the run of a CronJob that is due at `time`.
pub fn job_pod(random: &mut Rng, name: &str, time: i64) -> End {
    let (job, uid) = (format!("{name}-{}", time / 60), suffix(random, 32));
    let labels = format!(
        r#"{{"app":"{name}","batch.kubernetes.io/controller-uid":"{uid}","batch.kubernetes.io/job-name":"{job}","controller-uid":"{uid}","job-name":"{job}"}}"#
    );
    pod(random, "jobs", &job, labels)
}

pub fn outside(ip: &str) -> End {
    End {
        ip: ip.to_owned(),
        ..End::default()
    }
}

/// Two pods, which are replaced about once a day.
pub struct Deployment {
    /// When each revision starts, and its pods.
    revisions: Vec<(i64, [End; 2])>,
}

impl Deployment {
    pub fn new(random: &mut Rng, namespace: &str, name: &str, span: &Range<i64>) -> Self {
        let (mut revisions, mut start) = (Vec::new(), i64::MIN);
        while start < span.end {
            let (hash, version) = (suffix(random, 10), revisions.len());
            let labels = format!(
                r#"{{"app":"{name}","pod-template-hash":"{hash}","version":"1.{version}"}}"#
            );
            let replica_set = format!("{name}-{hash}");
            let pods = [(); 2].map(|()| pod(random, namespace, &replica_set, labels.clone()));
            revisions.push((start, pods));
            start = start.max(span.start) + random.i64(600..2 * DAY);
        }
        Self { revisions }
    }

    /// A pod that runs at `time`, and when it stops.
    pub fn pod_at(&self, random: &mut Rng, time: i64) -> (&End, i64) {
        let next = self.revisions.partition_point(|(start, _)| *start <= time);
        let stops = self.revisions.get(next).map(|(start, _)| *start);
        let pod = &self.revisions[next - 1].1[random.usize(..2)];
        (pod, stops.unwrap_or(i64::MAX))
    }
}
