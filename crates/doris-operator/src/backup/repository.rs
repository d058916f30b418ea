//! Pointing Doris's repository at a job's bucket. That statement holds the keys, and Doris writes it
//! to its audit log, which on Doris 4 is also the pod's log.

use std::collections::{BTreeSet, HashMap};
use std::sync::Mutex;

use common::{Key, lock};
use sha2::{Digest, Sha256};

use super::model::{Keys, Location};
use super::sql::{BUCKET_TIMEOUT, list, repository_id};
use crate::doris::grants::identity;
use crate::doris::users::{UNAUDITED, UserChange, hash};
use crate::doris::{Error, Fe, Statement, identifier, literal};
use crate::own_secret::random_password;

#[derive(Default)]
pub struct Repositories {
    /// By cluster, the ID of the repository that the operator made last, and a digest of that
    /// statement.
    made: Mutex<HashMap<Key, (String, Vec<u8>)>>,
    /// The hosts of masters.
    in_use: Mutex<BTreeSet<String>>,
}

/// While a hold lives, no other job of this process works on the same Doris.
pub struct Hold<'a>(&'a Repositories, String);

impl Drop for Hold<'_> {
    fn drop(&mut self) {
        lock(&self.0.in_use).remove(&self.1);
    }
}

impl Repositories {
    /// Clusters that share FEs share the unaudited user, and in a restore perhaps a repository's name.
    /// `master` is the master's host.
    pub fn hold(&self, master: &str) -> Option<Hold<'_>> {
        let name = master.to_owned();
        let is_free = lock(&self.in_use).insert(name.clone());
        is_free.then(|| Hold(self, name))
    }

    pub fn forget(&self, cluster: &Key) {
        lock(&self.made).remove(cluster);
    }

    /// Gives the ID of the repository for `location`. One that is already right is used again.
    pub async fn ensure(
        &self,
        fe: &mut Fe,
        cluster: &Key,
        location: &Location,
        keys: Option<&Keys>,
    ) -> Result<Option<String>, Error> {
        let (name, url) = (identifier(&location.repository), literal(&location.url()));
        let properties = list(&location.properties(keys));
        let sql =
            format!("CREATE REPOSITORY {name} WITH S3 ON LOCATION {url} PROPERTIES ({properties})");
        let digest = Sha256::digest(&sql).to_vec();
        if let Some(id) = repository_id(fe, &location.repository).await? {
            if lock(&self.made).get(cluster) == Some(&(id.clone(), digest.clone())) {
                return Ok(Some(id));
            }
            fe.run(&Statement::new(format!("DROP REPOSITORY {name}")))
                .await?;
        }
        let secrets = keys.map(Keys::values).unwrap_or_default();
        let create =
            Statement::with_secrets("CREATE REPOSITORY", sql, &secrets).timeout(BUCKET_TIMEOUT);
        match keys.is_some() && skips_audit(fe).await {
            true => run_unaudited(fe, &create).await?,
            false => drop(fe.run(&create).await?),
        }
        let id = repository_id(fe, &location.repository).await?;
        lock(&self.made).extend(id.clone().map(|id| (cluster.clone(), (id, digest))));
        Ok(id)
    }
}

async fn skips_audit(fe: &mut Fe) -> bool {
    let show = Statement::new("SHOW FRONTEND CONFIG LIKE 'skip_audit_user_list'");
    let rows = fe.run(&show).await.unwrap_or_default();
    let mut users = rows.iter().flat_map(|row| row.text("Value").split(','));
    users.any(|user| user.trim() == UNAUDITED)
}

/// The user exists only for this statement, and nobody is told its password.
async fn run_unaudited(fe: &mut Fe, statement: &Statement) -> Result<(), Error> {
    let password = random_password().map_err(|failure| Error::Unreadable {
        statement: "CREATE USER".to_owned(),
        cause: failure.message,
    })?;
    let whom = identity(UNAUDITED, "%");
    let drop_user = Statement::new(format!("DROP USER IF EXISTS {whom}"));
    fe.run(&drop_user).await?;
    let create = UserChange::Create {
        user: UNAUDITED.to_owned(),
        hash: hash(&password),
    };
    fe.run(&create.statement()).await?;
    fe.run(&Statement::new(format!(
        "GRANT ADMIN_PRIV ON *.*.* TO {whom}"
    )))
    .await?;
    let mut unaudited = fe.another_as(UNAUDITED, &password);
    let result = unaudited.run(statement).await;
    unaudited.close().await;
    fe.run(&drop_user).await?;
    result.map(drop)
}
