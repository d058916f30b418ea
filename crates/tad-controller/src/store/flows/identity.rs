//! SQL that gives a pod an identity which lasts through rollouts and the runs of a CronJob.

use crate::store::sql::{self, comma};

/// The labels that Theia leaves out of a series' key.
const REVISION_LABELS: [&str; 3] = [
    "pod-template-hash",
    "controller-revision-hash",
    "pod-template-generation",
];

/// The other labels that change with each release, or with each run of a Job.
const PASSING_LABELS: [&str; 17] = [
    "job-name",
    "controller-uid",
    "batch.kubernetes.io/job-name",
    "batch.kubernetes.io/controller-uid",
    "batch.kubernetes.io/job-completion-index",
    "rollouts-pod-template-hash",
    "version",
    "app.kubernetes.io/version",
    "service.istio.io/canonical-revision",
    "tags.datadoghq.com/version",
    "helm.sh/chart",
    "chart",
    "serving.knative.dev/revision",
    "serving.knative.dev/revisionUID",
    "serving.knative.dev/configurationGeneration",
    "workflows.argoproj.io/workflow",
    "skaffold.dev/run-id",
];

/// Labels as Theia stores them: sorted, spaced, and without those of a revision.
pub(in crate::store) fn theias_labels(column: &str) -> String {
    object(column, &pairs_without(column, &REVISION_LABELS))
}

/// The same without any label that passes. A Job's pod that has no other label keeps its Job's
/// name, less the number of the run, so that two CronJobs do not become one series.
pub(in crate::store) fn lasting_labels(column: &str) -> String {
    let lasting = pairs_without(column, &[&REVISION_LABELS[..], &PASSING_LABELS].concat());
    let job = format!(
        r#"arrayMap(l -> [l[1], replaceRegexpOne(l[2], '-[0-9]{{8,}}"$', '"')], arrayFilter(l -> l[1] = '"job-name"', {}))"#,
        pairs(column)
    );
    object(column, &format!("if(empty({lasting}), {job}, {lasting})"))
}

/// Keys and values are all strings, and are copied with their quotes.
fn pairs(column: &str) -> String {
    let pair = sql::text(r#"("(?:[^"\\]|\\.)*")\s*:\s*("(?:[^"\\]|\\.)*")"#);
    format!("extractAllGroupsVertical({column}, {pair})")
}

fn pairs_without(column: &str, keys: &[&str]) -> String {
    let keys = comma(keys.iter().map(|key| format!("'\"{key}\"'")));
    format!("arrayFilter(l -> l[1] NOT IN ({keys}), {})", pairs(column))
}

fn object(column: &str, pairs: &str) -> String {
    format!(
        "if(startsWith({column}, '{{'), concat('{{', arrayStringConcat(\
         arrayMap(l -> concat(l[1], ': ', l[2]), arraySort({pairs})), ', '), '}}'), '')"
    )
}

/// A pod's name without what Kubernetes adds to the name of its workload.
pub(in crate::store) fn workload(column: &str) -> String {
    // Kubernetes makes random text without vowels, so that it is never a word.
    const RANDOM: &str = "[bcdfghjklmnpqrstvwxz0-9]";
    let endings = [
        // A CronJob's minute, and perhaps the index in its Job.
        "-[0-9]{8,10}(-[0-9]+)?-[a-z0-9]{5}".to_owned(),
        // A ReplicaSet's hash.
        format!("-({RANDOM}{{6,10}}|[0-9a-f]{{8,10}})-[a-z0-9]{{5}}"),
        // A DaemonSet or a Job.
        format!("-{RANDOM}{{5}}"),
        // A StatefulSet.
        "-[0-9]{1,4}".to_owned(),
    ];
    // A long name is cut at 58 bytes, and the random five follow with no hyphen.
    format!(
        "if(length({column}) = 63 AND substring({column}, 58, 1) != '-', \
         replaceRegexpOne(substring({column}, 1, 58), '-{RANDOM}{{1,10}}$', ''), \
         replaceRegexpOne({column}, '({})$', ''))",
        endings.join("|")
    )
}
