//! Asking Doris about a cluster, in such a way that an FE that hangs holds up no other cluster.
//!
//! A pass waits only briefly. After that the question goes on in the background, and its answer
//! wakes the cluster.

use std::collections::HashMap;
use std::sync::Mutex;
use std::time::{Duration, Instant};

use common::retry::Queue;
use common::{Key, lock};
use tokio::sync::oneshot;

use super::members::{DorisState, Questions};
use super::observation::Observation;
use crate::doris::{Address, Error, Fe, Login};
use crate::model::{Cause, Role, Size};

/// How long a pass waits for Doris.
const PATIENCE: Duration = Duration::from_millis(100);
/// An FE that did not answer in time is left alone for this long.
const AFTER_A_TIMEOUT: Duration = Duration::from_secs(10);

type Reply = Result<DorisState, Error>;

pub struct Surveyor {
    /// It takes every connection, if it is set.
    fe_address: Option<Address>,
    queue: Queue<Key>,
    surveys: Mutex<HashMap<Key, Survey>>,
}

struct Survey {
    /// An answer is used only if none of these has changed since it was asked for.
    asked: (Login, Questions, Option<i64>),
    reply: Option<oneshot::Receiver<Reply>>,
    /// When the last question timed out. Until FE answers again, no pass waits for it.
    hung: Option<(Instant, Cause)>,
}

impl Surveyor {
    pub fn new(fe_address: Option<Address>, queue: &Queue<Key>) -> Self {
        Self {
            fe_address,
            queue: queue.clone(),
            surveys: Mutex::default(),
        }
    }

    /// Gives `observation` what Doris says, unless it is slow to say it. The answer may be some
    /// seconds old. It serves to report, and to find out that steps are due, but not to take them.
    pub async fn ask(&self, observation: &mut Observation, questions: Questions) {
        let meta = &observation.cluster.meta;
        let answer = match login(observation) {
            Ok(login) => {
                self.answer(&Key::of(meta), meta.generation, login, questions)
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
        let answer = match (login(observation), &earlier.doris) {
            (Err(why), _) => Err(why),
            (_, Some(Err(why))) if why.reason == "FeUnreachable" => Err(why.clone()),
            (Ok(login), _) => (read(login, self.fe_address.as_ref(), questions).await)
                .map_err(|error| Cause::from(&error)),
        };
        let (fe, answer) = match answer {
            Ok((fe, state)) => (Some(fe), Ok(state)),
            Err(why) => (None, Err(why)),
        };
        observation.hear(answer);
        fe
    }

    async fn answer(
        &self,
        cluster: &Key,
        generation: Option<i64>,
        login: &Login,
        questions: Questions,
    ) -> Option<Result<DorisState, Cause>> {
        let asked = (login.clone(), questions, generation);
        let earlier = lock(&self.surveys).remove(cluster);
        let (mut reply, mut hung) = match earlier {
            Some(survey) if survey.asked == asked => (survey.reply, survey.hung),
            Some(survey) if survey.asked.0 == *login => (None, survey.hung),
            _ => (None, None),
        };
        let is_resting = (hung.as_ref()).is_some_and(|(at, _)| at.elapsed() < AFTER_A_TIMEOUT);
        let replied = match &mut reply {
            Some(reply) => reply.try_recv().ok(),
            None if is_resting => None,
            None => {
                let mut asking =
                    Box::pin(survey(login.clone(), self.fe_address.clone(), questions));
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
    }

    /// It is given up when the receiver is dropped.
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
    let login = login.map_err(|why| Cause::new("NoCredentials", why))?;
    let is_down = observation.groups().any(|(group, live)| {
        group.role == Role::Fe
            && group.size != Size::Removed
            && !live.pods.iter().any(|pod| pod.is_ready())
    });
    match is_down {
        true => Err(Cause::new("FeNotReady", "no FE pod is ready")),
        false => Ok(login),
    }
}

async fn survey(login: Login, via: Option<Address>, questions: Questions) -> Reply {
    let (fe, state) = read(&login, via.as_ref(), questions).await?;
    fe.close().await;
    Ok(state)
}

async fn read(
    login: &Login,
    via: Option<&Address>,
    questions: Questions,
) -> Result<(Fe, DorisState), Error> {
    let (mut fe, frontends) = Fe::master(login, via).await?;
    let state = DorisState::read(&mut fe, frontends, questions).await?;
    Ok((fe, state))
}
