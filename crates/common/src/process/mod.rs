//! The life of a controller's process: flags, logs, probes, the lease and shutdown.
//!
//! ```text
//! fn main() -> ExitCode {
//!     let cli = Cli::parse();
//!     process::main(async {
//!         let process = Process::start("secret-merger", "secret-merger", &cli.process).await?;
//!         process.require::<Secret>().await?;
//!         process.lead(async {
//!             // Start the watches and wait for their caches, then:
//!             queue.run(&process, |_| vec![kind::<Secret>()], reconcile).await;
//!             Ok(())
//!         }).await
//!     })
//! }
//! ```

mod args;
mod client;
mod election;
mod fence;
mod lease;
mod logging;
mod served;
mod server;

use std::io::Write;
use std::pin::pin;
use std::process::ExitCode;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use anyhow::Context;
pub use clap_complete::Shell;
use k8s_openapi::NamespaceResourceScope;
use kube::{Api, Client, Resource};
use tokio::signal::unix::{SignalKind, signal};
pub use tokio_util::sync::CancellationToken;

pub use self::args::ProcessArgs;
pub use self::client::{connect, connect_to};
use self::election::Elector;
pub use self::fence::{Fence, NotLeading};
pub use self::served::kind;
use crate::describe;
use crate::events::Events;
use crate::metrics::Metrics;

/// Under Kubernetes' default grace period of 30 seconds, with room to release the lease.
const DRAIN: Duration = Duration::from_secs(10);
const EVENT_FLUSH: Duration = Duration::from_secs(1);

/// Runs `program` on a new runtime. An error becomes one line on standard error and exit code 1.
pub fn main(program: impl Future<Output = anyhow::Result<()>>) -> ExitCode {
    // An error only means that a provider is installed already.
    #[allow(
        deprecated,
        reason = "ring has no post-quantum key exchange, but is the one provider that all our crates share"
    )]
    let _ = rustls::crypto::ring::default_provider().install_default();
    // Controllers wait on the network, and handing a task to another thread costs more than most
    // tasks do. So long computations belong in `spawn_blocking`: here they would delay the lease.
    let runtime = tokio::runtime::Builder::new_current_thread()
        .enable_all()
        .build();
    let result = runtime
        .context("cannot start the runtime")
        .and_then(|runtime| {
            let result = runtime.block_on(program);
            runtime.shutdown_background();
            result
        });
    match result {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            logging::fatal(&describe(error.as_ref()));
            ExitCode::FAILURE
        }
    }
}

/// Writes `text` to standard output. A reader that left early, such as `head`, is no error.
pub fn print(text: &str) -> anyhow::Result<()> {
    match std::io::stdout().write_all(text.as_bytes()) {
        Err(error) if error.kind() != std::io::ErrorKind::BrokenPipe => {
            Err(error).context("cannot write to standard output")
        }
        _ => Ok(()),
    }
}

/// Prints the script that completes `command` in `shell`.
pub fn print_completions(shell: Shell, mut command: clap::Command) -> anyhow::Result<()> {
    let (name, mut script) = (command.get_name().to_owned(), Vec::new());
    clap_complete::generate(shell, &mut command, name, &mut script);
    print(&String::from_utf8_lossy(&script))
}

/// A started controller process.
#[derive(Clone)]
pub struct Process {
    /// Refuses to write unless this replica leads, and times out a request with no reply.
    pub client: Client,
    /// The namespaces to serve, sorted. Empty means all.
    pub namespaces: Vec<String>,
    pub events: Events,
    pub metrics: Metrics,
    /// Cancelled on SIGTERM or SIGINT.
    pub shutdown: CancellationToken,
    /// Check the fence before each write that does not go through `client`, such as SQL.
    pub fence: Fence,
    /// After this long, the API server is to end a watch.
    pub watch_timeout_seconds: u32,
    elector: Option<Elector>,
    ready: Arc<AtomicBool>,
}

impl Process {
    /// Sets up logging and signals, finds the cluster, and serves the probes and metrics.
    /// `lease` names the Lease that `--leader-elect` competes for.
    pub async fn start(
        controller: &'static str,
        lease: &'static str,
        args: &ProcessArgs,
    ) -> anyhow::Result<Self> {
        logging::init(controller, args.log_format, args.log_level);
        let shutdown = on_signal()?;
        let namespaces = args.namespaces()?;
        let config = client::config(controller, args).await?;
        let request_timeout = Duration::from_secs(args.request_timeout.into());
        let instance = instance_name();

        let (fence, elector) = if args.leader_elect {
            let fence = Fence::closed();
            let unfenced = client::build(config.clone(), request_timeout, Fence::open())?;
            (
                fence.clone(),
                Some(Elector::new(unfenced, lease, &instance, args, fence)),
            )
        } else {
            (Fence::open(), None)
        };
        let client = client::build(config, request_timeout, fence.clone())?;
        let (metrics, ready) = (Metrics::new(controller), Arc::default());
        server::start(args, &metrics, &ready, &fence).await?;
        tracing::info!(
            version = env!("CARGO_PKG_VERSION"),
            ?namespaces,
            "starting {controller}"
        );
        Ok(Self {
            events: Events::start(client.clone(), controller, instance),
            client,
            namespaces,
            metrics,
            shutdown,
            fence,
            watch_timeout_seconds: args.watch_timeout,
            elector,
            ready,
        })
    }

    /// One API for each served namespace, or a single one, with no name, for all of them.
    pub fn scopes<K>(&self) -> Vec<(Option<String>, Api<K>)>
    where
        K: Resource<DynamicType = (), Scope = NamespaceResourceScope>,
    {
        if self.namespaces.is_empty() {
            return vec![(None, Api::all(self.client.clone()))];
        }
        let scope = |name: &String| {
            (
                Some(name.clone()),
                Api::namespaced(self.client.clone(), name),
            )
        };
        self.namespaces.iter().map(scope).collect()
    }

    /// Reports ready, waits for the lease if `--leader-elect` is on, and runs `controller`.
    ///
    /// `controller` should return soon after [`Self::shutdown`]; it is dropped if it does not. The
    /// lease is then released. Losing the lease drops `controller` at once and is an error.
    pub async fn lead(
        &self,
        controller: impl Future<Output = anyhow::Result<()>>,
    ) -> anyhow::Result<()> {
        // A standby is ready too, or a rolling update would wait for it for ever.
        self.ready.store(true, Ordering::Relaxed);
        let Some(elector) = &self.elector else {
            return self.run_and_drain(controller).await;
        };
        let Some(held) = self.shutdown.run_until_cancelled(elector.acquire()).await else {
            return Ok(());
        };
        let result = tokio::select! {
            result = self.run_and_drain(controller) => result,
            lost = elector.hold(held?) => return Err(lost),
        };
        elector.release().await;
        result
    }

    async fn run_and_drain(
        &self,
        controller: impl Future<Output = anyhow::Result<()>>,
    ) -> anyhow::Result<()> {
        let mut controller = pin!(controller);
        let result = match self.shutdown.run_until_cancelled(&mut controller).await {
            Some(result) => result,
            None => tokio::time::timeout(DRAIN, controller)
                .await
                .unwrap_or_else(|_| {
                    tracing::warn!("stopping with work unfinished; the next start takes it up");
                    Ok(())
                }),
        };
        let _ = tokio::time::timeout(EVENT_FLUSH, self.events.flush()).await;
        result
    }
}

fn on_signal() -> anyhow::Result<CancellationToken> {
    let mut terminate = signal(SignalKind::terminate()).context("cannot handle SIGTERM")?;
    let mut interrupt = signal(SignalKind::interrupt()).context("cannot handle SIGINT")?;
    let shutdown = CancellationToken::new();
    let trigger = shutdown.clone();
    tokio::spawn(async move {
        tokio::select! {
            _ = terminate.recv() => {}
            _ = interrupt.recv() => {}
        }
        tracing::info!("shutting down");
        trigger.cancel();
    });
    Ok(shutdown)
}

/// The pod's name, and a suffix that tells a restarted container from the one before.
fn instance_name() -> String {
    let host = std::env::var("HOSTNAME").unwrap_or_else(|_| "local".to_owned());
    format!("{host}_{:08x}", fastrand::u32(..))
}
