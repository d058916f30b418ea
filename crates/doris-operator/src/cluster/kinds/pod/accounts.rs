//! Who the operator and the pods are to Doris, and which passwords Doris should have.

use super::inputs::Inputs;
use crate::api::AdminUser;
use crate::cluster::conf::Settings;
use crate::cluster::model::{Cluster, Role};
use crate::cluster::observe::{LiveSet, Needs, SecretData, Snapshot};
use crate::doris::users::{ADMIN, ROOT};
use crate::passwords::model::{MANAGER, POD_LOGIN, Passwords, generated_name, password_in};
use crate::problem::Problems;
use crate::reason::Reason;

/// The parts of a spec that concern logins.
pub struct Accounts<'a> {
    pub cluster: &'a str,
    pub auth_secret: &'a str,
    pub admin_user: Option<&'a AdminUser>,
    pub root_secret: &'a str,
    pub generate: Option<bool>,
    /// Whether the cluster's FEs found a Doris, and do not join one.
    pub owns_doris: bool,
}

/// Where the management login comes from.
enum Origin<'a> {
    Secret(&'a str),
    Spec(&'a AdminUser),
    Generated(&'a SecretData),
    Nowhere,
}

impl<'a> Accounts<'a> {
    pub fn add_needs(&self, needs: &mut Needs) {
        let named = [self.auth_secret, self.root_secret].map(str::to_owned);
        needs.secret_data.extend(named);
        (needs.secret_data).extend(self.owns_doris.then(|| generated_name(self.cluster)));
    }

    fn generated(&self, snapshot: &'a Snapshot) -> Option<&'a SecretData> {
        let found = snapshot
            .references
            .secrets
            .get(&generated_name(self.cluster));
        found.filter(|_| self.owns_doris).map(|data| &**data)
    }

    fn origin(&self, snapshot: &'a Snapshot) -> Origin<'a> {
        match (self.admin_user, self.generated(snapshot)) {
            _ if !self.auth_secret.is_empty() => Origin::Secret(self.auth_secret),
            (Some(user), generated) if generated.is_none() || !user.password.is_empty() => {
                Origin::Spec(user)
            }
            (_, Some(data)) => Origin::Generated(data),
            _ if !self.root_secret.is_empty() => Origin::Secret(self.root_secret),
            _ => Origin::Nowhere,
        }
    }

    /// The user and the password. A Secret that cannot be used is never replaced by another login.
    pub fn credentials(
        &self,
        snapshot: &Snapshot,
        problems: &mut Problems,
    ) -> Result<(String, String), String> {
        let (user, password) = match self.origin(snapshot) {
            Origin::Secret(name) => in_secret(name, snapshot, problems)?,
            Origin::Spec(user) => (user.name.clone(), user.password.clone()),
            Origin::Generated(data) => {
                (MANAGER.to_owned(), self.generated_password(data, MANAGER)?)
            }
            Origin::Nowhere => Default::default(),
        };
        Ok((
            if user.is_empty() {
                ROOT.to_owned()
            } else {
                user
            },
            password,
        ))
    }

    fn generated_password(&self, data: &SecretData, user: &str) -> Result<String, String> {
        password_in(
            &format!("Secret {}", generated_name(self.cluster)),
            data,
            user,
        )
    }

    /// Gives a group's pods their login, and says whether that is from a Secret of ours. Pods that
    /// have `adminUser` as plain variables keep it so, since a change would restart them.
    pub fn give_to(
        &self,
        role: Role,
        set: Option<&LiveSet>,
        snapshot: &Snapshot,
        inputs: &mut Inputs,
    ) -> bool {
        let old = set.map(recorded);
        let is_plain = old
            .as_ref()
            .is_some_and(|old| old.as_ref().is_none_or(|it| it.admin_user.is_some()));
        inputs.requires_login =
            !self.owns_doris && old.is_none_or(|old| old.is_some_and(|it| it.requires_login));
        let origin = self.origin(snapshot);
        let is_ours = match origin {
            Origin::Spec(user) => !is_plain && !user.password.is_empty(),
            Origin::Generated(_) => true,
            Origin::Secret(_) | Origin::Nowhere => false,
        };
        match origin {
            _ if is_ours => inputs.auth_secret = format!("{}{POD_LOGIN}", self.cluster),
            Origin::Secret(name) => name.clone_into(&mut inputs.auth_secret),
            _ => {}
        }
        inputs.admin_user =
            (self.admin_user.cloned()).filter(|_| is_plain || inputs.auth_secret.is_empty());
        if role == Role::Fe {
            inputs.has_generated_passwords = self.generated(snapshot).is_some();
            inputs.sets_root_password =
                inputs.has_generated_passwords || !self.root_secret.is_empty();
        }
        is_ours
    }

    /// Needs the cluster's groups and login. A fault blocks, so that no pod starts with a login that
    /// cannot work.
    pub fn resolve(&self, cluster: &mut Cluster, snapshot: &Snapshot) {
        let fault = match self.passwords(cluster, snapshot) {
            Ok(passwords) => {
                cluster.lacks_passwords = passwords.is_none()
                    && self.owns_doris
                    && self.generate != Some(false)
                    && is_new(cluster, snapshot);
                cluster.passwords = passwords;
                return;
            }
            Err(fault) => fault,
        };
        for group in &mut cluster.groups {
            group.problems.block(Reason::SecretInvalid, fault.clone());
        }
    }

    fn passwords(
        &self,
        cluster: &Cluster,
        snapshot: &Snapshot,
    ) -> Result<Option<Passwords>, String> {
        let (root, admin) = match (self.root_secret, self.generated(snapshot)) {
            ("", None) => return self.check_not_lost(cluster, snapshot).map(|()| None),
            ("", Some(data)) => {
                let login = cluster.login.as_ref().map_err(String::clone)?;
                let of = |user: &str| match login.user == user {
                    true => Ok(login.password.clone()),
                    false => self.generated_password(data, user),
                };
                (of(ROOT)?, of(ADMIN)?)
            }
            _ if cluster
                .groups
                .iter()
                .all(|it| it.role != Role::Fe || it.workload.is_none()) =>
            {
                return Err(
                    "spec.rootPasswordSecret: set it on the cluster that has feSpec".into(),
                );
            }
            (name, _) => {
                let origin = format!("spec.rootPasswordSecret: Secret {name}");
                let data = snapshot.references.secrets.get(name);
                let root = password_in(
                    &origin,
                    data.ok_or(format!("{origin} does not exist"))?,
                    "password",
                )?;
                (root.clone(), root)
            }
        };
        Passwords::new(root, admin, cluster.login.as_ref().map_err(String::clone)?).map(Some)
    }

    /// Without this check, the pods would restart with no login.
    fn check_not_lost(&self, cluster: &Cluster, snapshot: &Snapshot) -> Result<(), String> {
        let frontends = cluster.groups.iter().filter(|group| group.role == Role::Fe);
        let mut records =
            frontends.filter_map(|it| recorded(snapshot.own_set(cluster, &it.set_name)?));
        if !records.any(|old| old.has_generated_passwords) {
            return Ok(());
        }
        let (name, cluster) = (generated_name(self.cluster), self.cluster);
        Err(format!(
            "Secret {name} has gone. Restore it, or set spec.rootPasswordSecret to root's password, which is in Secret {cluster}-passwords"
        ))
    }

    /// A cluster that joins another's Doris must not get in as its open root. Only one that is
    /// older than this rule goes on.
    pub fn require_login(cluster: &mut Cluster, snapshot: &Snapshot) {
        if !cluster
            .login
            .as_ref()
            .is_ok_and(|it| it.password.is_empty())
        {
            return;
        }
        let message = "spec.authSecret: a cluster with feAddress needs a Doris user of its own, with a password";
        let does_so = |set: &LiveSet| recorded(set).is_none_or(|old| !old.requires_login);
        let mut sets =
            (cluster.groups.iter()).filter_map(|it| snapshot.own_set(cluster, &it.set_name));
        if sets.any(|set| does_so(set)) {
            return cluster.problems.warn(Reason::LoginRequired, message.into());
        }
        cluster.login = Err(message.into());
        for group in &mut cluster.groups {
            group.problems.block(Reason::LoginRequired, message.into());
        }
    }
}

fn recorded(set: &LiveSet) -> Option<Inputs> {
    set.record.as_ref()?.inputs(&Settings::default())
}

/// Whether no StatefulSet, pod or claim of `cluster` exists.
fn is_new(cluster: &Cluster, snapshot: &Snapshot) -> bool {
    cluster.groups.iter().all(|group| {
        let live = snapshot.of(cluster, group);
        let mut mounts = group.workload.iter().flat_map(|it| &it.mounts);
        let has_claim = mounts.any(|it| {
            snapshot
                .claim(&format!("{}-{}", it.name, group.pod_name(0)))
                .is_some()
        });
        live.set.is_none() && live.pods.is_empty() && live.claims.is_empty() && !has_claim
    })
}

fn in_secret(
    name: &str,
    snapshot: &Snapshot,
    problems: &mut Problems,
) -> Result<(String, String), String> {
    let origin = format!("spec.authSecret: Secret {name}");
    let data = (snapshot.references.secrets.get(name)).ok_or(format!("{origin} does not exist"))?;
    if !data.contains_key("password") {
        let message = format!("{origin} has no key password, so an empty one is used");
        problems.warn(Reason::SecretInvalid, message);
    }
    let mut text = |key| match str::from_utf8(data.get(key).map_or(&[], Vec::as_slice)) {
        // The images' scripts drop final newlines too, which `echo` often leaves.
        Ok(text) => Ok(text.trim_end_matches('\n').to_owned()),
        Err(_) => {
            let why = format!("{origin}: the key {key} is not UTF-8 text");
            problems.warn(Reason::SecretInvalid, why.clone());
            Err(why)
        }
    };
    Ok((text("username")?, text("password")?))
}
