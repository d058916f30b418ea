//! Follows a job to its end, with a progress bar on a terminal and a line per change elsewhere.

use std::time::{Duration, Instant};

use anyhow::{Result, bail};
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use kube::ResourceExt;

use super::cluster::Jobs;
use super::output::note;
use super::show::progress;
use crate::api::{Job, State};

/// Asking again needs only `get`, and survives whatever would cut a watch.
const INTERVAL: Duration = Duration::from_millis(300);

/// How long the API server may be away.
const OUTAGE: Duration = Duration::from_secs(60);

/// A controller answers sooner than this.
const UNNOTICED: Duration = Duration::from_secs(10);

pub(super) async fn until_ended(
    jobs: &Jobs,
    mut job: Job,
    timeout: Option<Duration>,
) -> Result<Job> {
    let style = ProgressStyle::with_template("{spinner} {elapsed:>3} [{bar:24}] {wide_msg}")?;
    let bar = ProgressBar::new(1)
        .with_style(style.progress_chars("=> "))
        .with_finish(ProgressFinish::AndClear);
    let (name, started) = (job.name_any(), Instant::now());
    let (mut answered, mut shown) = (started, String::new());
    while !job.state().has_ended() {
        let mut message = progress(&job);
        if job.state() == State::New && job.status.is_none() && started.elapsed() > UNNOTICED {
            message += &format!(
                ": is tad-controller running, and watching namespace {}?",
                jobs.namespace
            );
        }
        if timeout.is_some_and(|timeout| started.elapsed() >= timeout) {
            bail!("gave up waiting for job {name}, which is {message}");
        }
        if let Some(status) = &job.status {
            bar.set_length(status.total_stages.unwrap_or(1).max(1).unsigned_abs());
            bar.set_position(status.completed_stages.unwrap_or(0).unsigned_abs());
        }
        if bar.is_hidden() && message != shown {
            note(&message);
        }
        bar.set_message(message.clone());
        bar.tick();
        shown = message;

        tokio::time::sleep(INTERVAL).await;
        match jobs.api.get_opt(&name).await {
            Ok(Some(latest)) if latest.metadata.deletion_timestamp.is_none() => {
                (job, answered) = (latest, Instant::now())
            }
            Ok(_) => bail!("job {name} was deleted"),
            Err(error) => {
                let is_refusal =
                    matches!(&error, kube::Error::Api(status) if [401, 403].contains(&status.code));
                if is_refusal || answered.elapsed() > OUTAGE {
                    return Err(jobs
                        .explain(error)
                        .context(format!("lost sight of job {name}")));
                }
            }
        }
    }
    Ok(job)
}
