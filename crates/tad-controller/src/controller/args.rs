//! The controller's flags.

use common::process::ProcessArgs;

use crate::plan::Engine;
use crate::spark::application::SparkArgs;
use crate::store::StoreArgs;

#[derive(clap::Args)]
pub struct ControllerArgs {
    /// The engine of a job that names none
    #[arg(long, env = "DEFAULT_ENGINE", value_name = "ENGINE")]
    #[arg(default_value = "embedded", ignore_case = true)]
    pub(super) default_engine: Engine,

    /// How many embedded jobs run at once; the rest wait as SCHEDULED, and namespaces take turns
    #[arg(long, env = "MAX_CONCURRENT_JOBS", value_name = "COUNT")]
    #[arg(default_value_t = 2, value_parser = clap::value_parser!(u16).range(1..))]
    pub(super) max_concurrent_jobs: u16,

    /// Jobs in these namespaces see all flows, as do those in the controller's own. Any other job
    /// sees only the flows with one end in its namespace. `*` names every namespace
    #[arg(
        long,
        env = "ALL_FLOWS_NAMESPACES",
        value_name = "NAMESPACE",
        value_delimiter = ','
    )]
    pub(super) all_flows_namespaces: Vec<String>,

    /// How often to delete the rows of this install's jobs that no longer exist; 0 is never
    #[arg(long, env = "SWEEP_INTERVAL", value_name = "SECONDS")]
    #[arg(default_value_t = 3600)]
    pub(super) sweep_interval: u32,

    /// Also sweep rows with no recorded owner, such as those of jobs that were deleted under
    /// Theia. Use it only if no other cluster writes to the results table. It has no effect with
    /// --namespace
    #[arg(long, env = "SWEEP_UNOWNED")]
    pub(super) sweep_unowned: bool,

    /// The namespace of a running theia-manager. The jobs in it are left to Theia, and our
    /// SparkApplications get names that Theia does not look for
    #[arg(long, env = "THEIA_NAMESPACE", value_name = "NAMESPACE")]
    pub(super) theia_namespace: Option<String>,

    /// Fail a job on Spark if it is not running after this time; 0 waits for ever
    #[arg(long, env = "SPARK_START_TIMEOUT", value_name = "SECONDS")]
    #[arg(default_value_t = 1800)]
    pub(super) spark_start_timeout: u32,

    #[command(flatten)]
    pub(super) process: ProcessArgs,

    #[command(flatten)]
    pub(super) store: StoreArgs,

    #[command(flatten)]
    pub(super) spark: SparkArgs,
}
