//! One pass over one DorisUser.

use std::sync::Arc;
use std::time::Duration;

use common::retry::{Failure, Outcome};
use common::{Key, lock, status, truncate};
use kube::api::{ApiResource, DynamicObject};
use kube::{Api, ResourceExt};

use super::Users;
use super::api::{DorisUser, UserStatus};
use super::apply::Session;
use super::model::{Name, Wanted, secret_data};
use crate::api::cluster_kinds;
use crate::doris::{Fe, Login};
use crate::finalizer;
use crate::names::is_object_name;
use crate::own_secret::{OwnSecret, Owner, random_password};
use crate::passwords::model::check_password;
use crate::problem::Cause;
use crate::reason::Reason;

/// Keeps the object until its user has been dropped.
const FINALIZER: &str = "doris.selectdb.com/drop-user";
/// Doris has no watch. A change by hand is undone within this time.
const RECHECK: Duration = Duration::from_secs(60);

impl Users {
    pub(super) async fn pass(self: Arc<Self>, key: Key) -> Result<Outcome, Failure> {
        let api = Api::<DorisUser>::namespaced(self.process.client.clone(), &key.namespace);
        let found = api.get_opt(&key.name).await;
        let Some(mut object) =
            found.map_err(|error| Failure::api("reading the DorisUser", &error))?
        else {
            return Ok(Outcome::Settled);
        };
        let mut status = object.status.clone().unwrap_or_default();
        let result = match object.metadata.deletion_timestamp {
            None => self.keep(&api, &mut object, &mut status).await,
            Some(_) => match self.release(&object).await {
                Ok(()) => {
                    return finalizer::set(&api, &mut object.metadata, FINALIZER, false)
                        .await
                        .map(|()| Outcome::Settled);
                }
                failed => failed,
            },
        };
        let applied = Cause::new(Reason::Applied, "Doris has the user as the spec says");
        let Cause { reason, message } = result.clone().err().unwrap_or(applied);
        if reason != Reason::Conflict {
            let (meta, old) = (&object.metadata, object.status.as_ref());
            let is_news = status
                .conditions
                .first()
                .is_none_or(|it| it.reason != reason.as_str());
            status::set_condition(
                &mut status.conditions,
                "Ready",
                result.is_ok(),
                reason,
                &message,
                meta.generation,
            );
            let stored = status::patch(&api, meta, old, &status).await;
            stored.map_err(|error| Failure::api("writing the status", &error))?;
            if is_news && result.is_err() && reason != Reason::WaitingForCluster {
                self.process
                    .events
                    .warning::<DorisUser>(meta, reason, &message);
            }
        }
        result
            .map(|()| Outcome::LookAgain(RECHECK))
            .map_err(|_| Failure::retry(reason, message))
    }

    async fn keep(
        &self,
        api: &Api<DorisUser>,
        object: &mut DorisUser,
        status: &mut UserStatus,
    ) -> Result<(), Cause> {
        let login = self.login(object).await?;
        let wanted =
            Wanted::of(object, &login.user).map_err(|why| Cause::new(Reason::InvalidSpec, why))?;
        let (name, owner) = (
            format!("{}-doris-user", object.name_any()),
            Owner::new(ApiResource::erase::<DorisUser>(&()), &object.metadata),
        );
        let mut secret = OwnSecret::of(&self.process.client, name.clone(), &owner).await?;
        let password = match (self.given_password(object).await?, secret.get("password")) {
            (Some(given), _) => given,
            (None, Some(known)) if check_password(known).is_ok() => known.to_owned(),
            (None, _) => random_password()?,
        };
        let mut session = self.connect(&login).await?;
        let work = async {
            finalizer::set(api, &mut object.metadata, FINALIZER, true).await?;
            session.claim(&wanted).await?;
            // The password and the first properties are stored before either is changed in Doris, so
            // that a crash loses neither.
            secret
                .write(secret_data(&login, &wanted.name.user, &password))
                .await?;
            if status.secret_name.is_none() {
                status.first_properties = session.properties(&wanted.name.user).await?;
                status.secret_name = Some(name);
                let stored =
                    status::patch(api, &object.metadata, object.status.as_ref(), status).await;
                let stored = stored.map_err(|error| Failure::api("writing the status", &error))?;
                stored.into_iter().for_each(|stored| *object = stored);
            }
            session.set_password(&wanted.name.user, &password).await?;
            session.converge(&wanted, &status.first_properties).await
        };
        let result = work.await;
        self.close(session, object, Reason::UserChanged).await;
        result
    }

    /// A cluster that is gone, or going, cannot be asked. Its claims keep the user.
    async fn release(&self, object: &DorisUser) -> Result<(), Cause> {
        if !object.finalizers().iter().any(|name| name == FINALIZER)
            || !self.cluster_exists(object).await?
        {
            return Ok(());
        }
        let mut session = self.connect(&self.login(object).await?).await?;
        let keep = object.spec.keep_on_delete == Some(true);
        let result = session.release(&Name::of(object), keep).await;
        let reason = if keep {
            Reason::UserChanged
        } else {
            Reason::UserDropped
        };
        self.close(session, object, reason).await;
        result
    }

    async fn connect(&self, login: &Login) -> Result<Session<'_>, Cause> {
        let connected = Fe::master(login, self.fe_address.as_ref()).await;
        let (fe, _) =
            connected.map_err(|error| Cause::new(Reason::WaitingForCluster, error.to_string()))?;
        Ok(Session {
            fe,
            fence: &self.process.fence,
            changes: Vec::new(),
        })
    }

    async fn close(&self, session: Session<'_>, object: &DorisUser, reason: Reason) {
        if !session.changes.is_empty() {
            let note = truncate(&session.changes.join("; "), 1000);
            self.process
                .events
                .normal::<DorisUser>(&object.metadata, reason, &note);
        }
        session.fe.close().await;
    }

    async fn login(&self, object: &DorisUser) -> Result<Login, Cause> {
        let name = &object.spec.cluster_name;
        let known = lock(&self.logins).get(&cluster_of(object)).cloned();
        match known {
            Some(login) => {
                login.map_err(|why| Cause::new(Reason::NoLogin, format!("cluster {name}: {why}")))
            }
            None if self.cluster_exists(object).await? => Err(Cause::new(
                Reason::WaitingForCluster,
                format!("cluster {name} has not been examined yet: see its conditions"),
            )),
            None => Err(Cause::new(
                Reason::ClusterNotFound,
                format!("spec.clusterName: there is no cluster {name}"),
            )),
        }
    }

    async fn cluster_exists(&self, object: &DorisUser) -> Result<bool, Failure> {
        let key = cluster_of(object);
        for kind in cluster_kinds(&key)
            .into_iter()
            .filter(|_| is_object_name(&key.name))
        {
            let api = Api::<DynamicObject>::namespaced_with(
                self.process.client.clone(),
                &key.namespace,
                &kind,
            );
            match api.get_metadata(&key.name).await {
                Ok(found) if found.metadata.deletion_timestamp.is_none() => return Ok(true),
                Err(error) if !matches!(&error, kube::Error::Api(status) if status.code == 404) => {
                    return Err(Failure::api("reading the cluster", &error));
                }
                _ => {}
            }
        }
        Ok(false)
    }

    async fn given_password(&self, object: &DorisUser) -> Result<Option<String>, Cause> {
        let Some(name) = &object.spec.password_secret else {
            return Ok(None);
        };
        let fault = |reason, fault: &str| {
            Cause::new(reason, format!("spec.passwordSecret: Secret {name}{fault}"))
        };
        let missing = || fault(Reason::SecretNotFound, " does not exist");
        let (name, namespace) = (
            Some(name)
                .filter(|it| is_object_name(it))
                .ok_or_else(missing)?,
            cluster_of(object).namespace,
        );
        let secret = OwnSecret::open(&self.process.client, &namespace, name.clone(), None).await?;
        match secret.get("password").map(check_password) {
            _ if !secret.exists() => Err(missing()),
            None => Err(fault(
                Reason::SecretInvalid,
                " has no text under the key password",
            )),
            Some(Err(why)) => Err(fault(
                Reason::SecretInvalid,
                &format!(": the password {why}"),
            )),
            Some(Ok(password)) => Ok(Some(password.to_owned())),
        }
    }
}

fn cluster_of(object: &DorisUser) -> Key {
    Key::new(
        object.namespace().unwrap_or_default(),
        &object.spec.cluster_name,
    )
}
