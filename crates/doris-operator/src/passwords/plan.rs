//! How Doris's passwords are brought to those in the Secrets. The record is written before and
//! after the statements, so root's present password is in it at every moment.

use crate::doris::users::{Accounts, ROOT, UserChange, hash};
use crate::passwords::model::{PasswordRecord, Passwords};

pub struct PasswordPlan {
    pub before: PasswordRecord,
    pub changes: Vec<UserChange>,
    pub after: PasswordRecord,
}

/// A record that knows only the wanted password.
pub fn first_record(wanted: &Passwords) -> PasswordRecord {
    PasswordRecord {
        root_passwords: vec![wanted.root.clone()],
        ..PasswordRecord::default()
    }
}

/// The passwords to try for root, the most likely first. The last is none at all.
pub fn candidates<'a>(record: &'a PasswordRecord, wanted: &'a Passwords) -> Vec<&'a str> {
    let mut all: Vec<&str> = record.root_passwords.iter().map(String::as_str).collect();
    if !all.contains(&wanted.root.as_str()) {
        all.push(&wanted.root);
    }
    if !record.first_root.is_empty() {
        let is_new = record.confirmed.is_empty();
        all.insert(if is_new { 0 } else { all.len() }, &record.first_root);
    }
    all.push("");
    all
}

/// `logged_in_with` is the candidate that Doris took. That it is the wanted one proves nothing:
/// from 127.0.0.1, Doris takes any.
pub fn plan(
    record: &PasswordRecord,
    wanted: &Passwords,
    logged_in_with: &str,
    accounts: &Accounts,
) -> PasswordPlan {
    let (mut before, mut after, mut changes) = (record.clone(), first_record(wanted), Vec::new());
    after.first_root.clone_from(&record.first_root);
    for (user, password) in wanted.all() {
        let (user, hash, account) = (user.to_owned(), hash(password), accounts.get(user));
        let is_manager = user == wanted.manager;
        if account.is_none() && !is_manager {
            // Somebody has dropped `admin`.
            continue;
        }
        let is_confirmed = record.confirmed.get(&user) == Some(&hash)
            && account.is_some_and(|account| account.has_password)
            && (user != ROOT || logged_in_with == password);
        if !is_confirmed {
            before.confirmed.remove(&user);
            let (user, hash) = (user.clone(), hash.clone());
            changes.push(match account {
                Some(_) => UserChange::SetPassword { user, hash },
                None => UserChange::Create { user, hash },
            });
        }
        if is_manager && user != ROOT && !account.is_some_and(|account| account.can_manage) {
            changes.push(UserChange::GrantManagement { user: user.clone() });
        }
        after.confirmed.insert(user, hash);
    }
    if !before.root_passwords.contains(&wanted.root) {
        before.root_passwords.push(wanted.root.clone());
    }
    PasswordPlan {
        before,
        changes,
        after,
    }
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeMap;

    use super::*;
    use crate::doris::users::{ADMIN, Account};

    /// Doris's users, each with its hash and whether it can manage.
    type Users = BTreeMap<String, (String, bool)>;

    /// One pass that is killed after `writes` writes. Gives the number of statements planned.
    fn pass(
        users: &mut Users,
        record: &mut PasswordRecord,
        wanted: &Passwords,
        writes: usize,
    ) -> usize {
        let opens = |password: &&str| {
            users[ROOT].0
                == if password.is_empty() {
                    String::new()
                } else {
                    hash(password)
                }
        };
        let password = candidates(record, wanted)
            .into_iter()
            .find(opens)
            .expect("root is locked out");
        let account = |(hash, can_manage): &(String, bool)| Account {
            has_password: !hash.is_empty(),
            can_manage: *can_manage,
        };
        let accounts = users
            .iter()
            .map(|(user, entry)| (user.clone(), account(entry)))
            .collect();
        let plan = plan(record, wanted, password, &accounts);
        let count = plan.changes.len();
        if writes > 0 {
            *record = plan.before;
        }
        for change in plan.changes.into_iter().take(writes.saturating_sub(1)) {
            match change {
                UserChange::Create { user, hash } => {
                    users.entry(user).or_insert((hash, false));
                }
                UserChange::GrantManagement { user } => users.get_mut(&user).unwrap().1 = true,
                UserChange::SetPassword { user, hash } => users.get_mut(&user).unwrap().0 = hash,
            }
        }
        if writes > count + 1 {
            *record = plan.after;
        }
        count
    }

    #[test]
    fn edits_and_crashes_in_any_order_lock_nobody_out() {
        for seed in 0..300 {
            let mut random = fastrand::Rng::with_seed(seed);
            let edit = |random: &mut fastrand::Rng| {
                let root = random.char('a'..='c').to_string();
                let other = random.char('a'..='c').to_string();
                let manager = [ROOT, ADMIN, "ops"][random.usize(..3)].to_owned();
                Passwords {
                    admin: root.clone(),
                    manager_password: if manager == ROOT { root.clone() } else { other },
                    root,
                    manager,
                }
            };
            let mut wanted = edit(&mut random);
            let mut record = first_record(&wanted);
            let first = if random.bool() {
                hash(&wanted.root)
            } else {
                String::new()
            };
            let mut users = Users::from([
                (ROOT.into(), (first, true)),
                (ADMIN.into(), (String::new(), false)),
            ]);
            for _ in 0..8 {
                if random.bool() {
                    wanted = edit(&mut random);
                }
                pass(&mut users, &mut record, &wanted, random.usize(..8));
            }
            pass(&mut users, &mut record, &wanted, usize::MAX);
            for (user, password) in wanted.all() {
                assert_eq!(users[user].0, hash(password), "seed {seed}: {user}");
            }
            assert!(users[&wanted.manager].1, "seed {seed}");
            assert_eq!(record.root_passwords, [wanted.root.clone()]);
            assert_eq!(
                pass(&mut users, &mut record, &wanted, usize::MAX),
                0,
                "seed {seed}"
            );
        }
    }
}
