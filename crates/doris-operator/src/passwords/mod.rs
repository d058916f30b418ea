//! One pass over a cluster's passwords: set those that the spec asks for, or warn if root has none.

pub mod model;
mod plan;
mod record_secret;

use std::sync::Arc;
use std::time::Duration;

use common::Key;
use common::process::Process;
use common::retry::{Failure, Outcome, Queue};
use kube::api::ObjectMeta;

use self::model::Passwords;
use self::record_secret::RecordSecret;
use crate::api::DorisCluster;
use crate::doris::users::{self, ROOT};
use crate::doris::{Address, Error, Fe, Login};
use crate::leader::lead;
use crate::problem::Problem;
use crate::request_queue::RequestQueue;

/// Doris has no watch. This finds a user that was dropped, or a cluster that lost its metadata.
const RECHECK: Duration = Duration::from_secs(300);

#[derive(PartialEq)]
pub struct Request {
    /// Only the cluster's name, namespace and UID.
    cluster: ObjectMeta,
    login: Login,
    wanted: Option<Passwords>,
    contact: Contact,
}

/// What came of the cluster's own login.
#[derive(Clone, Copy, PartialEq)]
pub enum Contact {
    NoAnswer,
    Refused,
    LoggedIn,
}

impl Request {
    /// `None` if there is nothing to do for `cluster`. `last` is its request so far.
    pub fn of(
        cluster: &ObjectMeta,
        login: Login,
        passwords: Option<&Passwords>,
        paused: bool,
        contact: Contact,
        last: Option<&Self>,
    ) -> Option<Self> {
        let wanted = passwords.filter(|_| !paused).cloned();
        let has_answered = contact != Contact::NoAnswer
            || last.is_some_and(|last| last.cluster.uid == cluster.uid);
        let must_probe = passwords.is_none() && !is_open_root(&login) && has_answered;
        (wanted.is_some() || must_probe).then(|| Self {
            cluster: ObjectMeta {
                name: cluster.name.clone(),
                namespace: cluster.namespace.clone(),
                uid: cluster.uid.clone(),
                ..ObjectMeta::default()
            },
            // A refused login counts towards a lockout, so root is tried once and not at each reconnection.
            contact: if must_probe {
                Contact::LoggedIn
            } else {
                contact
            },
            login,
            wanted,
        })
    }
}

/// The warning for a cluster whose own login shows that root has no password.
pub fn open_root(login: Option<&Login>, contact: Contact) -> Option<Problem> {
    let is_open = contact == Contact::LoggedIn && login.is_some_and(is_open_root);
    is_open.then(no_password)
}

fn is_open_root(login: &Login) -> bool {
    login.user == ROOT && login.password.is_empty()
}

fn no_password() -> Problem {
    let message = "Doris's root has no password, so anybody who reaches FE can do anything. \
                   Set one, in a DorisCluster with spec.rootPasswordSecret";
    Problem::warning("RootHasNoPassword", message.to_owned())
}

pub struct PasswordQueue {
    process: Process,
    fe_address: Option<Address>,
    pub requests: RequestQueue<Request>,
}

impl PasswordQueue {
    pub fn new(process: &Process, fe_address: Option<Address>, clusters: &Queue<Key>) -> Arc<Self> {
        Arc::new(Self {
            process: process.clone(),
            fe_address,
            requests: RequestQueue::new("password", clusters),
        })
    }

    /// Runs until shutdown.
    pub async fn run(self: &Arc<Self>) {
        let pass = |key| Arc::clone(self).pass(key);
        self.requests.run(&self.process, pass).await;
    }

    async fn pass(self: Arc<Self>, key: Key) -> Result<Outcome, Failure> {
        let key = &key;
        let Some(request) = self.requests.get(key) else {
            return Ok(Outcome::Settled);
        };
        let Some(wanted) = &request.wanted else {
            let is_open = self.root_is_open(&request.login).await?;
            self.requests.set_warning(key, is_open.then(no_password));
            return Ok(if is_open {
                Outcome::LookAgain(RECHECK)
            } else {
                Outcome::Settled
            });
        };
        let result = self.set_passwords(key, &request, wanted).await;
        if !result.as_ref().is_err_and(Failure::is_conflict) {
            let failure = result.clone().err();
            let warning = failure.map(|it| Problem::warning(it.reason, it.message));
            self.requests.set_warning(key, warning);
        }
        result.map(|()| Outcome::LookAgain(RECHECK))
    }

    async fn set_passwords(
        &self,
        key: &Key,
        request: &Request,
        wanted: &Passwords,
    ) -> Result<(), Failure> {
        let mut secret = RecordSecret::open(&self.process.client, &request.cluster, || {
            plan::first_record(wanted)
        })
        .await?;
        if request.contact == Contact::NoAnswer {
            return Ok(());
        }
        let failed = |error: Error| {
            Failure::retry(
                "PasswordsNotSet",
                format!("spec.rootPasswordSecret: {error}"),
            )
        };
        let record = secret.record.clone();
        let logged_in = self
            .log_in_as_root(&request.login, plan::candidates(&record, wanted))
            .await;
        let (mut fe, password) = logged_in.map_err(failed)?.ok_or_else(|| {
            let message = "spec.rootPasswordSecret: Doris refuses every root password that the operator knows. \
                           Put root's present password in the Secret, and change it there afterwards";
            Failure::look_again(RECHECK, "RootPasswordUnknown", message)
        })?;
        let accounts = users::accounts(&mut fe).await.map_err(failed)?;

        let plan = plan::plan(&record, wanted, password, &accounts);

        secret.store(plan.before).await?;
        for change in &plan.changes {
            lead(&self.process.fence)?;
            fe.run(&change.statement()).await.map_err(failed)?;
        }
        secret.store(plan.after).await?;
        fe.close().await;

        if !plan.changes.is_empty() {
            let note = "Doris now has the passwords that are in the Secrets";
            self.process
                .events
                .normal::<DorisCluster>(&request.cluster, "PasswordsSet", note);
            self.requests.wake_cluster(key);
        }
        Ok(())
    }

    async fn root_is_open(&self, login: &Login) -> Result<bool, Failure> {
        let later = |error: Error| {
            Failure::look_again(Duration::from_secs(30), error.reason(), error.to_string())
        };
        let Some((mut fe, _)) = self.log_in_as_root(login, vec![""]).await.map_err(later)? else {
            return Ok(false);
        };
        // From 127.0.0.1 the login works in any case, so Doris is asked.
        let own = users::own_account(&mut fe).await.unwrap_or_default();
        fe.close().await;
        Ok(!own.get(ROOT).is_some_and(|root| root.has_password))
    }

    /// A connection to the master, with the first of `passwords` that Doris takes.
    async fn log_in_as_root<'a>(
        &self,
        login: &Login,
        passwords: Vec<&'a str>,
    ) -> Result<Option<(Fe, &'a str)>, Error> {
        for password in passwords {
            let login = Login {
                password: password.to_owned(),
                ..login.as_root()
            };
            match Fe::master(&login, self.fe_address.as_ref()).await {
                Err(Error::LoginRefused(_)) => {}
                connected => return connected.map(|(fe, _)| Some((fe, password))),
            }
        }
        Ok(None)
    }
}
