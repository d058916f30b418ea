//! One pass over a cluster's passwords: set those that it should have, or warn of an open account.

pub mod model;
mod plan;
mod secrets;

use std::sync::Arc;
use std::time::Duration;

use common::Key;
use common::process::Process;
use common::retry::{Failure, Outcome, Queue};

use self::model::Passwords;
use self::secrets::RecordSecret;
pub use self::secrets::generate;
use crate::doris::users::{self, ADMIN, ROOT};
use crate::doris::{Address, Error, Fe, Login};
use crate::leader::lead;
use crate::own_secret::Owner;
use crate::problem::Problem;
use crate::reason::Reason;
use crate::request_queue::RequestQueue;

/// Doris has no watch. This finds a user that was dropped, or a cluster that lost its metadata.
const RECHECK: Duration = Duration::from_secs(300);
/// The garbage collector is about to delete the Secret of an earlier cluster, and FE needs one.
const WHILE_LEFT_OVER: Duration = Duration::from_secs(5);

#[derive(PartialEq)]
pub struct Request {
    pub cluster: Owner,
    pub login: Login,
    /// `None` if the operator sets no passwords.
    pub wanted: Option<Passwords>,
    /// Whether pods mount the login from a Secret of ours.
    pub for_pods: bool,
    pub contact: Contact,
}

/// What came of the cluster's own login.
#[derive(Clone, Copy, PartialEq)]
pub enum Contact {
    NoAnswer,
    Refused,
    LoggedIn,
}

impl Request {
    /// A refused login counts towards a lockout. So accounts that we do not manage are tried once,
    /// and not at each reconnection. `last` is the cluster's request so far.
    pub fn after(mut self, last: Option<&Self>) -> Self {
        let had_answered = last
            .is_some_and(|last| last.cluster == self.cluster && last.contact != Contact::NoAnswer);
        if self.wanted.is_none() && (had_answered || self.contact != Contact::NoAnswer) {
            self.contact = Contact::LoggedIn;
        }
        self
    }
}

/// The warning for a cluster whose own login shows that root has no password.
pub fn open_root(login: Option<&Login>, contact: Contact) -> Option<Problem> {
    let is_open = contact == Contact::LoggedIn && login.is_some_and(is_open_root);
    is_open.then(|| no_password(ROOT))
}

fn is_open_root(login: &Login) -> bool {
    login.user == ROOT && login.password.is_empty()
}

fn no_password(user: &str) -> Problem {
    let reason = match user {
        ROOT => Reason::RootHasNoPassword,
        _ => Reason::AdminHasNoPassword,
    };
    let message = format!(
        "Doris's {user} has no password, so anybody who reaches FE can do anything. Set spec.rootPasswordSecret"
    );
    Problem::warning(reason, message)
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
        let Some(request) = self.requests.get(&key) else {
            return Ok(Outcome::Settled);
        };
        let (mut open, client) = (None, &self.process.client);
        let work = async {
            if request.for_pods {
                secrets::write_pod_login(client, &request.cluster, &request.login).await?;
            }
            match &request.wanted {
                Some(wanted) => return self.set_passwords(&request, wanted).await,
                None if request.contact == Contact::NoAnswer => {}
                None => match self.open_account(&request.login).await {
                    Ok(found) => open = found,
                    Err(_) => return Ok(Outcome::LookAgain(Duration::from_secs(30))),
                },
            }
            Ok(open.map_or(Outcome::Settled, |_| Outcome::LookAgain(RECHECK)))
        };
        let result = work.await;
        let warning = match &result {
            Err(failure) if failure.is_conflict() => return result,
            Err(failure) => Some(Problem::warning(
                Reason::of(failure),
                failure.message.clone(),
            )),
            Ok(_) => open.map(no_password),
        };
        self.requests.set_warning(&key, warning);
        result
    }

    async fn set_passwords(
        &self,
        request: &Request,
        wanted: &Passwords,
    ) -> Result<Outcome, Failure> {
        let Request { cluster, login, .. } = request;
        let mut stored =
            RecordSecret::open(&self.process.client, cluster, plan::first_record(wanted)).await?;
        let again = Outcome::LookAgain(match stored.secret.has_other_owner(cluster) {
            true => WHILE_LEFT_OVER,
            false => RECHECK,
        });
        let mut record = stored.record.clone();
        match request.contact {
            Contact::NoAnswer => return Ok(again),
            // Somebody may have changed the management user's password in Doris.
            Contact::Refused => _ = record.confirmed.remove(&wanted.manager),
            Contact::LoggedIn => {}
        }
        let failed = |error: Error| {
            Failure::retry(
                Reason::PasswordsNotSet,
                format!("cannot set the passwords: {error}"),
            )
        };
        let logged_in = self
            .log_in(login, ROOT, plan::candidates(&record, wanted))
            .await;
        let (mut fe, password) = logged_in.map_err(failed)?.ok_or_else(|| {
            let message = "Doris refuses every root password that the operator knows. Put root's present \
                password in the Secret that holds it, and change it there afterwards";
            Failure::look_again(RECHECK, Reason::RootPasswordUnknown, message)
        })?;
        let accounts = users::accounts(&mut fe).await.map_err(failed)?;
        let plan = plan::plan(&record, wanted, password, &accounts);
        stored.store(plan.before).await?;
        for change in &plan.changes {
            lead(&self.process.fence)?;
            fe.run(&change.statement()).await.map_err(failed)?;
        }
        stored.store(plan.after).await?;
        fe.close().await;
        if !plan.changes.is_empty() {
            let events = self.process.events.about(&cluster.resource, &cluster.meta);
            events.normal(
                Reason::PasswordsSet,
                "Doris now has the passwords that are in the Secrets",
            );
            self.requests.wake_cluster(&cluster.key());
        }
        Ok(again)
    }

    /// The first administrator that has no password. The cluster's pass warns of its own login.
    async fn open_account(&self, login: &Login) -> Result<Option<&'static str>, Error> {
        for user in [ROOT, ADMIN].into_iter().skip(is_open_root(login).into()) {
            let Some((mut fe, _)) = self.log_in(login, user, vec![""]).await? else {
                continue;
            };
            // From 127.0.0.1 the login works in any case, so Doris is asked.
            let own = users::own_account(&mut fe).await.unwrap_or_default();
            fe.close().await;
            if !own.get(user).is_some_and(|it| it.has_password) {
                return Ok(Some(user));
            }
        }
        Ok(None)
    }

    /// A connection to the master, with the first of `passwords` that Doris takes from `user`.
    async fn log_in<'a>(
        &self,
        login: &Login,
        user: &str,
        passwords: Vec<&'a str>,
    ) -> Result<Option<(Fe, &'a str)>, Error> {
        for password in passwords {
            match Fe::master(&login.as_user(user, password), self.fe_address.as_ref()).await {
                Err(Error::LoginRefused(_)) => {}
                connected => return connected.map(|(fe, _)| Some((fe, password))),
            }
        }
        Ok(None)
    }
}
