//! Reading a user from Doris, and changing it there.

use std::collections::{BTreeMap, BTreeSet};

use common::process::Fence;

use super::model::{Name, Wanted};
use super::plan::{self, LOCATIONS, Live};
use crate::doris::grants::identity;
use crate::doris::users::{UserChange, hash};
use crate::doris::{Error, Fe, Row, Statement, literal};
use crate::leader::lead;
use crate::own_secret::random_password;
use crate::problem::Cause;
use crate::reason::Reason;

/// A connection to the master, and what has been changed through it.
pub struct Session<'a> {
    pub fe: Fe,
    pub fence: &'a Fence,
    pub changes: Vec<String>,
}

impl Session<'_> {
    async fn run(&mut self, statement: Statement) -> Result<(), Cause> {
        lead(self.fence)?;
        self.fe.run(&statement).await?;
        self.changes.push(format!("{statement:?}"));
        Ok(())
    }

    /// Creates the user if it is missing. The audit log shows that statement whole, so it has the
    /// hash of a password that nobody knows.
    pub async fn claim(&mut self, wanted: &Wanted) -> Result<(), Cause> {
        let Name { user, mark } = &wanted.name;
        if let Some(found) = self.fe.user(user).await? {
            return plan::check_owner(wanted, &found.comment);
        }
        let (name, unknown) = (
            format!("CREATE USER {}", identity(user, "%")),
            hash(&random_password()?),
        );
        let sql = format!(
            "{name} IDENTIFIED BY PASSWORD {} COMMENT {}",
            literal(&unknown),
            literal(mark)
        );
        self.run(Statement::with_secrets(name, sql, &[&unknown]))
            .await
    }

    /// Doris shows no hash, so only a login tells whether somebody has changed the password.
    pub async fn set_password(&mut self, user: &str, password: &str) -> Result<(), Cause> {
        let mut own = self.fe.another_as(user, password);
        let login = own.log_in().await;
        own.close().await;
        // Any other error may be the user's own limit of connections.
        if let Err(Error::LoginRefused(_)) = login {
            let (user, hash) = (user.to_owned(), hash(password));
            self.run(UserChange::SetPassword { user, hash }.statement())
                .await?;
        }
        Ok(())
    }

    /// One statement that Doris refuses, as for a table that is yet to come, does not stop the others.
    pub async fn converge(
        &mut self,
        wanted: &Wanted,
        first: &BTreeMap<String, String>,
    ) -> Result<(), Cause> {
        let (mut sent, mut refusal) = (BTreeSet::new(), None);
        loop {
            let due = plan::statements(wanted, &self.read(&wanted.name.user).await?, first);
            let before = sent.len();
            for sql in due.iter().filter(|sql| sent.insert((*sql).clone())) {
                match self.run(Statement::new(sql)).await {
                    Err(cause) if cause.reason == Reason::DorisRefused => {
                        refusal = refusal.or(Some(cause))
                    }
                    result => result?,
                }
            }
            if sent.len() == before {
                let unmoved = |sql| {
                    Cause::new(
                        Reason::DorisRefused,
                        format!("Doris takes this, but shows no change: {sql}"),
                    )
                };
                return due
                    .first()
                    .map_or(Ok(()), |sql| Err(refusal.unwrap_or_else(|| unmoved(sql))));
            }
        }
    }

    /// Drops the user, or with `keep` only our mark. A user without that mark is not ours to touch.
    pub async fn release(&mut self, Name { user, mark }: &Name, keep: bool) -> Result<(), Cause> {
        if self
            .fe
            .user(user)
            .await?
            .is_none_or(|found| found.comment != *mark)
        {
            return Ok(());
        }
        self.run(Statement::new(match keep {
            true => plan::set_comment(user, &format!("was {mark}")),
            false => format!("DROP USER IF EXISTS {}", identity(user, "%")),
        }))
        .await
    }

    async fn read(&mut self, user: &str) -> Result<Live, Error> {
        Ok(Live {
            user: self.fe.user(user).await?.unwrap_or_default(),
            roles: self.fe.roles().await?,
            properties: self.properties(user).await?,
        })
    }

    pub async fn properties(&mut self, user: &str) -> Result<BTreeMap<String, String>, Error> {
        let show = Statement::new(format!("SHOW PROPERTY FOR {}", literal(user)));
        Ok(self
            .fe
            .run(&show)
            .await?
            .iter()
            .filter_map(property)
            .collect())
    }
}

fn property(row: &Row) -> Option<(String, String)> {
    match (row.text("Key"), row.text("Value")) {
        // The tags are shown as `{"location" : "cold"}, {"location" : "default"}`.
        ("resource_tags", tags) => {
            let locations = tags.split('}').filter_map(|tag| tag.split('"').nth(3));
            Some((LOCATIONS.to_owned(), Vec::from_iter(locations).join(",")))
        }
        // The settings of a Hadoop cluster, which may hold a password.
        (key, _) if key.starts_with("load_cluster.") => None,
        (key, value) => Some((key.to_owned(), value.to_owned())),
    }
}
