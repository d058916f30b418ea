//! Asking Doris about a cluster, in such a way that an FE that hangs holds up no other cluster.
//!
//! A pass waits only briefly. After that the question goes on in the background, and its answer
//! wakes the cluster.

use std::collections::HashMap;
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use common::retry::Queue;
use common::{Key, lock};
use tokio::sync::oneshot;

use super::members::DorisState;
use super::neighbours;
use super::observation::Observation;
use super::questions::{Answers, Questions};
use crate::cluster::model::{Role, Size};
use crate::doris::{Client, Error, Fe, Login, SlowReads};
use crate::problem::Cause;
use crate::reason::Reason;

/// How long a pass waits for Doris.
const PATIENCE: Duration = Duration::from_millis(100);
/// An FE that did not answer in time is left alone for this long.
const AFTER_A_TIMEOUT: Duration = Duration::from_secs(10);

type Reply = Result<DorisState, Error>;

pub struct Surveyor {
    doris: Arc<Client>,
    kubernetes: kube::Client,
    queue: Queue<Key>,
    surveys: Mutex<HashMap<Key, Survey>>,
    slow_reads: Mutex<HashMap<Key, Arc<SlowReads>>>,
}

/// All that one look at Doris needs, so that it can go on in the background.
struct Request {
    doris: Arc<Client>,
    kubernetes: kube::Client,
    slow_reads: Arc<SlowReads>,
    cluster: Key,
    login: Login,
    /// The names of FE's ready pods.
    hosts: Vec<String>,
    questions: Questions,
}

struct Survey {
    /// An answer is used only if none of these has changed since it was asked for.
    asked: (Login, Questions, Option<i64>),
    reply: Option<oneshot::Receiver<Reply>>,
    /// When the last question timed out. Until FE answers again, no pass waits for it.
    hung: Option<(Instant, Cause)>,
}

impl Surveyor {
    pub fn new(doris: Arc<Client>, kubernetes: &kube::Client, queue: &Queue<Key>) -> Self {
        Self {
            doris,
            kubernetes: kubernetes.clone(),
            queue: queue.clone(),
            surveys: Mutex::default(),
            slow_reads: Mutex::default(),
        }
    }

    /// Gives `observation` what Doris says, unless it is slow to say it. The answer may be some
    /// seconds old. It serves to report, and to find out that steps are due, but not to take them.
    pub async fn ask(&self, observation: &mut Observation, questions: Questions) {
        let answer = match self.request(observation, questions) {
            Ok(request) => {
                self.answer(request, observation.cluster.meta.generation)
                    .await
            }
            Err(why) => Some(Err(why)),
        };
        if let Some(answer) = answer {
            observation.hear(answer);
        }
    }

    /// Waits for a new answer, and keeps the connection for the steps that follow. An FE that
    /// could not be reached for `earlier` is not waited for again.
    pub async fn ask_now(
        &self,
        observation: &mut Observation,
        questions: Questions,
        earlier: &Observation,
    ) -> Option<Fe> {
        let answer = match (self.request(observation, questions), &earlier.doris) {
            (Err(why), _) => Err(why),
            (_, Some(Err(why))) if why.reason == Reason::FeUnreachable => Err(why.clone()),
            (Ok(request), _) => request.send().await.map_err(|error| Cause::from(&error)),
        };
        let (fe, answer) = match answer {
            Ok((fe, state)) => (Some(fe), Ok(state)),
            Err(why) => (None, Err(why)),
        };
        observation.hear(answer);
        fe
    }

    fn request(&self, observation: &Observation, questions: Questions) -> Result<Request, Cause> {
        let login = login(observation)?.clone();
        let cluster = Key::of(&observation.cluster.meta);
        let frontends = observation
            .groups()
            .filter(|(group, _)| group.role == Role::Fe);
        let hosts = frontends.flat_map(|(group, live)| {
            let ready = live.pods.iter().filter(|pod| pod.is_ready());
            ready.map(|pod| {
                format!(
                    "{}.{}.{}",
                    pod.name, group.headless_service, cluster.namespace
                )
            })
        });
        Ok(Request {
            doris: Arc::clone(&self.doris),
            kubernetes: self.kubernetes.clone(),
            slow_reads: Arc::clone(lock(&self.slow_reads).entry(cluster.clone()).or_default()),
            hosts: hosts.collect(),
            cluster,
            login,
            questions,
        })
    }

    async fn answer(
        &self,
        request: Request,
        generation: Option<i64>,
    ) -> Option<Result<DorisState, Cause>> {
        let cluster = &request.cluster.clone();
        let asked = (request.login.clone(), request.questions.clone(), generation);
        let earlier = lock(&self.surveys).remove(cluster);
        let (mut reply, mut hung) = match earlier {
            Some(survey) if survey.asked == asked => (survey.reply, survey.hung),
            Some(survey) if survey.asked.0 == asked.0 => (None, survey.hung),
            _ => (None, None),
        };
        let is_resting = (hung.as_ref()).is_some_and(|(at, _)| at.elapsed() < AFTER_A_TIMEOUT);
        let replied = match &mut reply {
            Some(reply) => reply.try_recv().ok(),
            None if is_resting => None,
            None => {
                let mut asking = Box::pin(request.send_and_close());
                let patience = if hung.is_some() {
                    Duration::ZERO
                } else {
                    PATIENCE
                };
                let replied = tokio::time::timeout(patience, &mut asking).await.ok();
                if replied.is_none() {
                    reply = Some(self.finish_later(cluster, asking));
                }
                replied
            }
        };
        match replied {
            Some(Err(error @ Error::TimedOut(_))) => {
                (reply, hung) = (None, Some((Instant::now(), Cause::from(&error))));
            }
            Some(answer) => return Some(answer.map_err(|error| Cause::from(&error))),
            None => {}
        }
        let answer = hung.as_ref().map(|(_, why)| Err(why.clone()));
        lock(&self.surveys).insert(cluster.clone(), Survey { asked, reply, hung });
        answer
    }

    pub fn forget(&self, cluster: &Key) {
        lock(&self.surveys).remove(cluster);
        lock(&self.slow_reads).remove(cluster);
        self.doris.forget(cluster);
    }

    /// The survey is given up when the receiver is dropped.
    fn finish_later(
        &self,
        cluster: &Key,
        asking: impl Future<Output = Reply> + Send + 'static,
    ) -> oneshot::Receiver<Reply> {
        let (mut sender, receiver) = oneshot::channel();
        let (queue, cluster) = (self.queue.clone(), cluster.clone());
        tokio::spawn(async move {
            tokio::select! {
                reply = asking => {
                    let _ = sender.send(reply);
                    queue.push(cluster);
                }
                () = sender.closed() => {}
            }
        });
        receiver
    }
}

/// The login, or why it is no use to ask.
fn login(observation: &Observation) -> Result<&Login, Cause> {
    let login = observation.cluster.login.as_ref();
    let login = login.map_err(|why| Cause::new(Reason::NoCredentials, why))?;
    let is_down = observation.groups().any(|(group, live)| {
        group.role == Role::Fe
            && group.size != Size::Removed
            && !live.pods.iter().any(|pod| pod.is_ready())
    });
    match is_down {
        true => Err(Cause::new(Reason::FeNotReady, "no FE pod is ready")),
        false => Ok(login),
    }
}

impl Request {
    async fn send_and_close(self) -> Reply {
        let (fe, state) = self.send().await?;
        fe.close().await;
        Ok(state)
    }

    async fn send(self) -> Result<(Fe, DorisState), Error> {
        let questions = &self.questions;
        let (mut fe, mut nodes) =
            (self.doris.master(&self.cluster, &self.login, &self.hosts)).await?;
        nodes.extend(fe.backends().await?);
        if !questions.disaggregated {
            match fe.brokers().await {
                Ok(brokers) => nodes.extend(brokers),
                Err(error) if questions.has_brokers => return Err(error),
                Err(_) => {}
            }
        }
        let (listed, now) = (Vec::from_iter(&nodes), jiff::Timestamp::now().as_second());
        let answers = Answers::read(&mut fe, &self.slow_reads, questions, &listed, now).await;
        let neighbours = match &questions.own_sets[..] {
            [] => Ok(Vec::new()),
            own_sets => neighbours::read(&self.kubernetes, &listed, own_sets).await,
        };
        let mut state = DorisState::new(nodes, answers);
        state.neighbours = neighbours;
        Ok((fe, state))
    }
}
