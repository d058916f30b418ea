//! Endless work for secret-merger: groups that come, break, mend and go.

use super::{Secret, Secrets, TO};
use crate::chaos::Stage;
use crate::chaos::churn::Workload;
use crate::harness::{Launch, Namespace};

const GROUPS: u64 = 4;

struct Groups {
    home: Namespace,
    other: Namespace,
}

pub fn churn(stage: &Stage) -> Box<dyn Workload> {
    Box::new(Groups {
        home: stage.ns.clone(),
        other: stage
            .cluster
            .namespace_named(&format!("{}-other", stage.ns.name)),
    })
}

impl Workload for Groups {
    fn launch<'a>(&self, launch: Launch<'a>) -> Launch<'a> {
        launch.watching(&self.other)
    }

    fn round(&mut self, number: u64) {
        let (home, padding) = (&self.home, "x".repeat(20_000));
        for group in (0..GROUPS).map(|index| format!("g{number}-{index}")) {
            let [source, refused, unrelated] =
                ["source", "refused", "unrelated"].map(|role| format!("{group}-{role}"));
            Secret::plain(&unrelated).with("k", &padding).apply(home);
            Secret::source(&refused, &group)
                .annotated(TO, &home.name)
                .with("k", "b: 1")
                .apply(&self.other);
            Secret::source(&source, &group)
                .with("k", "a: [")
                .with("large", &padding)
                .apply(home);
            Secret::primary(&group, &group)
                .annotated("kmerge.io/type", "yaml")
                .with("k", "")
                .apply(home);
            home.wait_for_error(&group, &source);
            home.set(&source, "k", "a: 1");
            home.wait_for_value(&group, "k", "a: 1\n");
            // A deletion would take effect only after five seconds.
            home.annotate(&source, "kmerge.io/name", Some("none"));
            home.wait_for_value(&group, "k", "{}\n");
            home.delete("Secret", &source);
            home.delete("Secret", &group);
            home.delete("Secret", &unrelated);
            self.other.delete("Secret", &refused);
        }
    }
}
