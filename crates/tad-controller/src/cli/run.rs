//! `run`: creates a job from Theia's flags.

use std::time::Duration;

use anyhow::{Context, Result, anyhow, bail, ensure};
use common::timetable::duration;
use jiff::Timestamp;
use kube::api::PostParams;

use super::algorithm::AlgorithmArgs;
use super::cluster::{ClusterArgs, Jobs};
use super::input::parse_time;
use super::output::{Format, note};
use super::{show, wait};
use crate::api::{Job, JobParameters, JobSpec, State};
use crate::plan::{self, Engine, Plan};
use crate::spark::application::{DEFAULT_CORES, DEFAULT_MEMORY};

/// The flag for each field that a complaint about the spec can name.
const FLAGS: [(&str, &str); 15] = [
    ("spec.", ""),
    ("clusterUUID", "--cluster-uuid"),
    ("aggFlow", "--agg-flow"),
    ("startInterval", "--start-time"),
    ("endInterval", "--end-time"),
    ("podLabel", "--pod-label"),
    ("podNameSpace", "--pod-namespace"),
    ("podName", "--pod-name"),
    ("externalIp", "--external-ip"),
    ("servicePortName", "--svc-port-name"),
    ("executorInstances", "--executor-instances"),
    ("driverCoreRequest", "--driver-core-request"),
    ("driverMemory", "--driver-memory"),
    ("executorCoreRequest", "--executor-core-request"),
    ("executorMemory", "--executor-memory"),
];

#[derive(clap::Args, Debug)]
pub struct RunArgs {
    #[command(flatten)]
    algorithm: AlgorithmArgs,
    /// Where the job runs [default: the controller's choice]
    #[arg(long, value_enum, ignore_case = true)]
    engine: Option<Engine>,
    /// Follow the job to its end, and fail if it does
    #[arg(short, long)]
    wait: bool,
    /// Stop waiting after this long, such as 90s or 10m. The job goes on
    #[arg(long, value_name = "DURATION", requires = "wait", value_parser = parse_duration)]
    timeout: Option<Duration>,
    /// How to print the job
    #[arg(short, long, value_enum, default_value = "table")]
    output: Format,
    #[command(flatten)]
    flows: FlowArgs,
    #[command(flatten)]
    spark: SparkArgs,
    #[command(flatten)]
    cluster: ClusterArgs,
}

#[derive(clap::Args, Debug)]
#[command(next_help_heading = "Flows")]
struct FlowArgs {
    /// Leave out flows that started before this, such as '2024-01-31 12:00:00' (UTC)
    #[arg(short, long, value_name = "TIME", value_parser = parse_time)]
    start_time: Option<Timestamp>,
    /// Leave out flow records that end at or after this
    #[arg(short, long, value_name = "TIME", value_parser = parse_time)]
    end_time: Option<Timestamp>,
    /// Leave out flows from or to these namespaces: a JSON list, or names with commas between
    #[arg(long, value_name = "LIST")]
    ns_ignore_list: Option<String>,
    /// Sum the flows of each Service port, workload, namespace, pod or external address, or judge each connection [default: svc for AUTO, else connection]
    #[arg(long, value_name = "KIND", value_parser = ["svc", "workload", "namespace", "pod", "external", "connection"])]
    agg_flow: Option<String>,
    /// For sums: the width of a time bucket, such as 30s [default: 1m for AUTO, else no buckets]
    #[arg(long, value_name = "DURATION")]
    interval: Option<String>,
    /// Only the flows of this Antrea cluster; '*' adds all clusters [default: each has its own series]
    #[arg(long, value_name = "UUID")]
    cluster_uuid: Option<String>,
    /// pod, workload, namespace: text that the pod's labels contain, such as '"app":"web"'
    #[arg(long, value_name = "TEXT")]
    pod_label: Option<String>,
    /// pod: the pod's name
    #[arg(long, value_name = "NAME")]
    pod_name: Option<String>,
    /// pod, workload, namespace: the pod's namespace; pod also needs --pod-label or --pod-name
    #[arg(long, value_name = "NAME")]
    pod_namespace: Option<String>,
    /// external: the destination address
    #[arg(long, value_name = "IP")]
    external_ip: Option<String>,
    /// svc: the Service's port, such as shop/web:http
    #[arg(long, value_name = "PORT")]
    svc_port_name: Option<String>,
}

/// Always filled in, as Theia's CLI does, so that its controller could run the job too.
#[derive(clap::Args, Debug)]
#[command(next_help_heading = "Spark")]
struct SparkArgs {
    /// How many executors to start
    #[arg(long, value_name = "COUNT", default_value_t = 1)]
    executor_instances: u32,
    /// The driver's CPU request
    #[arg(long, value_name = "QUANTITY", default_value = DEFAULT_CORES)]
    driver_core_request: String,
    /// The driver's memory
    #[arg(long, value_name = "QUANTITY", default_value = DEFAULT_MEMORY)]
    driver_memory: String,
    /// Each executor's CPU request
    #[arg(long, value_name = "QUANTITY", default_value = DEFAULT_CORES)]
    executor_core_request: String,
    /// Each executor's memory
    #[arg(long, value_name = "QUANTITY", default_value = DEFAULT_MEMORY)]
    executor_memory: String,
}

fn parse_duration(text: &str) -> Result<Duration, String> {
    let length = duration::parse(text).and_then(|length| length.try_into().ok());
    length.ok_or_else(|| format!("expected a duration {}", duration::FORM))
}

pub(super) async fn execute(mut args: RunArgs) -> Result<()> {
    // `-n` is kubectl's namespace and Theia's list of ignored ones. No namespace starts with `[`.
    if let Some(list) = args
        .cluster
        .namespace
        .take_if(|text| text.trim_start().starts_with('['))
    {
        ensure!(
            args.flows.ns_ignore_list.replace(list).is_none(),
            "give --ns-ignore-list once"
        );
    }
    let name = format!("tad-{}", uuid::Uuid::new_v4());
    let job = Job::new(&name, spec(&args)?);
    let jobs = Jobs::connect(&args.cluster).await?;
    let created = jobs.api.create(&PostParams::default(), &job).await;
    let job = created.map_err(|error| jobs.explain(error))?;
    let started = format!("Started job {name}");
    match (args.wait, args.output) {
        (false, Format::Table) => return common::process::print(&format!("{started}\n")),
        (false, format) => return show::one(&job, format),
        (true, _) => note(&started),
    }
    let job = wait::until_ended(&jobs, job, args.timeout).await?;
    show::one(&job, args.output)?;
    ensure!(
        job.state() == State::Completed,
        "the job is {}",
        show::progress(&job)
    );
    Ok(())
}

/// Checked here, so that a mistake leaves no failed job behind.
fn spec(args: &RunArgs) -> Result<JobSpec> {
    let RunArgs { flows, spark, .. } = args;
    let algorithm = args.algorithm.detector()?.algorithm();
    let parameters = args.algorithm.parameters();
    let text = |flag: &Option<String>| flag.clone().unwrap_or_default();
    let spec = JobSpec {
        job_type: algorithm.to_string(),
        engine: args.engine.map(|engine| engine.as_str().to_owned()),
        parameters: Some(parameters).filter(|given| *given != JobParameters::default()),
        start_interval: flows.start_time.map(|time| time.to_string()),
        end_interval: flows.end_time.map(|time| time.to_string()),
        ns_ignore_list: namespaces(&text(&flows.ns_ignore_list))?,
        agg_flow: text(&flows.agg_flow),
        interval: flows.interval.clone(),
        cluster_uuid: text(&flows.cluster_uuid),
        pod_label: text(&flows.pod_label),
        pod_name: text(&flows.pod_name),
        pod_name_space: text(&flows.pod_namespace),
        external_ip: text(&flows.external_ip),
        service_port_name: text(&flows.svc_port_name),
        executor_instances: Some(spark.executor_instances.into()),
        driver_core_request: spark.driver_core_request.clone(),
        driver_memory: spark.driver_memory.clone(),
        executor_core_request: spark.executor_core_request.clone(),
        executor_memory: spark.executor_memory.clone(),
        ..JobSpec::default()
    };
    let in_flags = |message: String| {
        FLAGS.iter().fold(message, |message, (field, flag)| {
            message.replace(field, flag)
        })
    };
    Plan::new(&spec).map_err(|invalid| anyhow!(in_flags(invalid.to_string())))?;
    if args.engine == Some(Engine::Spark) {
        plan::check_spark_memory(&spec)
            .map_err(|invalid| anyhow!(in_flags(invalid.to_string())))?;
    }
    if let Some(ignored) = plan::ignored_filters(&spec).pop() {
        bail!(in_flags(ignored));
    }
    Ok(spec)
}

fn namespaces(list: &str) -> Result<Vec<String>> {
    if list.contains(['[', '"']) {
        let parsed = serde_json::from_str(list).ok();
        return parsed.context(
            r#"--ns-ignore-list must be a list such as '["kube-system","flow-visibility"]'"#,
        );
    }
    let names = list
        .split(',')
        .map(str::trim)
        .filter(|name| !name.is_empty());
    Ok(names.map(str::to_owned).collect())
}
