//! A job as a command line, in both directions.
//!
//! The flags are those of Theia's job. Ours come last and only when they are needed, so Theia's
//! image runs every job that it can run, and refuses the others.

use anyhow::Context;
use jiff::{Timestamp, civil::DateTime, tz::TimeZone};
use serde::de::DeserializeOwned;
use serde_json::json;

use crate::api::{JobId, JobSpec};
use crate::detect::Algorithm;
use crate::plan::Plan;

const TIME_FORMAT: &str = "%Y-%m-%d %H:%M:%S";

pub fn of(id: &JobId, spec: &JobSpec, plan: &Plan) -> Vec<String> {
    let selection = &plan.selection;
    let time = |at: Option<Timestamp>| at.map(|at| at.strftime(TIME_FORMAT).to_string());
    let ignored = &selection.ignored_namespaces;
    let mut flags = vec![
        ("--algo", Some(plan.detector.algorithm().to_string())),
        ("--start_time", time(selection.start)),
        ("--end_time", time(selection.end)),
        (
            "-n",
            (!ignored.is_empty()).then(|| json!(ignored).to_string()),
        ),
    ];
    let text = |value: &str| (!value.is_empty()).then(|| value.to_owned());
    // Theia's image judges connections when it is given no kind.
    let is_theias_default =
        spec.series_kind() == "connection" && plan.detector.algorithm() != Algorithm::Auto;
    flags.push((
        "--agg-flow",
        text(&spec.agg_flow).filter(|_| !is_theias_default),
    ));
    let filters = selection.grouping.filters().into_iter();
    flags.extend(filters.map(|(flag, value)| (flag, text(value))));
    let parameters = spec
        .parameters
        .clone()
        .filter(|given| *given != Default::default());
    flags.extend([
        ("--id", Some(id.to_string())),
        ("--interval", spec.interval.as_deref().and_then(text)),
        ("--only-namespace", selection.tenant.clone()),
        ("--cluster-uuid", text(selection.clusters.as_str())),
        (
            "--parameters",
            parameters.map(|given| json!(given).to_string()),
        ),
        (
            "--incremental",
            selection
                .incremental
                .as_ref()
                .map(|given| json!(given).to_string()),
        ),
    ]);
    let given = flags
        .into_iter()
        .filter_map(|(flag, value)| Some([flag.to_owned(), value?]));
    given.flatten().collect()
}

#[derive(clap::Args)]
pub struct JobArguments {
    /// The job's id, a UUID
    #[arg(long)]
    id: String,
    /// AUTO, EWMA, ARIMA or DBSCAN
    #[arg(long)]
    algo: String,
    /// YYYY-MM-DD hh:mm:ss, in UTC
    #[arg(long = "start_time", value_name = "TIME")]
    start_time: Option<DateTime>,
    /// YYYY-MM-DD hh:mm:ss, in UTC
    #[arg(long = "end_time", value_name = "TIME")]
    end_time: Option<DateTime>,
    /// Namespaces to leave out, as a JSON list
    #[arg(
        short,
        long = "ns_ignore_list",
        alias = "ns-ignore-list",
        value_name = "JSON"
    )]
    ns_ignore_list: Option<String>,
    /// svc, workload, namespace, pod, external or connection
    #[arg(long, default_value = "", hide_default_value = true)]
    agg_flow: String,
    /// spec.podLabel
    #[arg(long, allow_hyphen_values = true)]
    pod_label: Option<String>,
    /// spec.podName
    #[arg(long, allow_hyphen_values = true)]
    pod_name: Option<String>,
    /// spec.podNameSpace
    #[arg(long, allow_hyphen_values = true)]
    pod_namespace: Option<String>,
    /// spec.externalIp
    #[arg(long, allow_hyphen_values = true)]
    external_ip: Option<String>,
    /// spec.servicePortName
    #[arg(long, allow_hyphen_values = true)]
    svc_port_name: Option<String>,
    /// spec.interval
    #[arg(long, value_name = "DURATION")]
    interval: Option<String>,
    /// spec.clusterUUID
    #[arg(long, value_name = "UUID", allow_hyphen_values = true)]
    cluster_uuid: Option<String>,
    /// See only the flows with one end in this namespace
    #[arg(long, value_name = "NAMESPACE")]
    pub only_namespace: Option<String>,
    /// spec.parameters
    #[arg(long, value_name = "JSON")]
    parameters: Option<String>,
    /// spec.incremental
    #[arg(long, value_name = "JSON")]
    incremental: Option<String>,
}

impl JobArguments {
    pub fn into_job(self) -> anyhow::Result<(JobId, JobSpec)> {
        let time = |at: Option<DateTime>| {
            let in_utc = at.map(|at| TimeZone::UTC.to_timestamp(at)).transpose();
            in_utc.map(|at| at.map(|at| at.to_string()))
        };
        let spec = JobSpec {
            job_type: self.algo,
            start_interval: time(self.start_time)?,
            end_interval: time(self.end_time)?,
            ns_ignore_list: from_json("-n", self.ns_ignore_list)?.unwrap_or_default(),
            agg_flow: self.agg_flow,
            pod_label: self.pod_label.unwrap_or_default(),
            pod_name: self.pod_name.unwrap_or_default(),
            pod_name_space: self.pod_namespace.unwrap_or_default(),
            external_ip: self.external_ip.unwrap_or_default(),
            service_port_name: self.svc_port_name.unwrap_or_default(),
            interval: self.interval,
            cluster_uuid: self.cluster_uuid.unwrap_or_default(),
            parameters: from_json("--parameters", self.parameters)?,
            incremental: from_json("--incremental", self.incremental)?,
            ..JobSpec::default()
        };
        Ok((JobId::parse(&self.id).context("--id must be a UUID")?, spec))
    }
}

fn from_json<T: DeserializeOwned>(flag: &str, text: Option<String>) -> anyhow::Result<Option<T>> {
    let value = text.map(|text| serde_json::from_str(&text)).transpose();
    value.with_context(|| format!("cannot read {flag}"))
}

#[cfg(test)]
mod tests {
    use clap::Parser;

    use super::*;

    #[derive(Parser)]
    struct Cli {
        #[command(flatten)]
        job: JobArguments,
    }

    #[test]
    fn a_worker_gets_the_job_that_the_controller_had() {
        let (odd, noon) = (r#"--id '"\?%{x}"#, "2024-05-01T12:00:00Z");
        let cutoff = json!({"insertedBefore": noon, "endedBefore": noon});
        for fields in [
            json!({"jobType": "EWMA", "parameters": {"alpha": 0.1}, "nsIgnoreList": [odd, "b"]}),
            json!({"jobType": "AUTO", "incremental": {"learnFrom": noon, "since": cutoff, "until": cutoff}}),
            json!({"jobType": "AUTO", "aggFlow": "workload", "podNameSpace": "a", "interval": "5m", "clusterUUID": odd}),
            json!({"jobType": "AUTO", "incremental": {"learnFrom": noon, "until": cutoff, "mute": [odd], "memory": {"id": "a"}}}),
            json!({"jobType": "ARIMA", "aggFlow": "svc", "servicePortName": odd, "endInterval": noon}),
            json!({"jobType": "ARIMA", "aggFlow": "external", "externalIp": odd, "startInterval": noon}),
            json!({"jobType": "DBSCAN", "aggFlow": "pod", "podLabel": odd, "podName": "a", "podNameSpace": "b"}),
        ] {
            let spec: JobSpec = serde_json::from_value(fields).unwrap();
            let id = JobId::parse(&uuid::Uuid::new_v4().to_string()).unwrap();
            let line = of(&id, &spec, &Plan::new(&spec).unwrap());
            let cli = Cli::parse_from(["worker".to_owned()].into_iter().chain(line));
            assert_eq!(cli.job.into_job().unwrap(), (id, spec));
        }
    }
}
