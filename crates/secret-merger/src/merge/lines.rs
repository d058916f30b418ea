//! Lists of entries, such as `authorized_keys`. An entry is a line, or a block that belongs together.
//!
//! The readers of `.pgpass`, `.netrc`, `htpasswd` and `.git-credentials` take the first match. So a
//! later source's login takes the place of an earlier one for the same account.

use std::collections::{HashMap, HashSet};

use super::Error;
use super::job::{Job, Remark};
use super::text::{self, Output};

const HOST_TWICE: &str =
    "an earlier source has another block for this Host, and ssh would take that one";
const SHADOWED: &str = "a line with * in an earlier source matches this login, and libpq would take \
                        that one; give this source a lower order";

pub(super) fn merge(job: &mut Job, inputs: &[&[u8]]) -> Result<String, Error> {
    let (mut all, mut seen) = (Vec::<String>::new(), HashSet::new());
    // The input and the place of the entry that a reader would take for each account.
    let mut accounts = HashMap::<String, (usize, usize)>::new();
    text::for_each(inputs, |input, text| {
        for (line, entry) in entries(text) {
            let conflict = |why| Error {
                line: Some(line),
                ..Error::conflict(why)
            };
            let Some(account) = account(&entry) else {
                all.extend(seen.insert(entry.clone()).then_some(entry));
                continue;
            };
            let is_earlier = |wider: String| accounts.get(&wider).is_some_and(|it| it.0 < input);
            match accounts.get(&account).copied() {
                Some((_, place)) if all[place] == entry => {}
                Some((owner, _)) if owner == input => all.push(entry),
                Some(_) if is_host(&entry) => return Err(conflict(HOST_TWICE)),
                Some((_, place)) => {
                    job.remark(input, Remark::LoginReplaced);
                    accounts.insert(account, (input, place));
                    all[place] = entry;
                }
                None if wildcards(&entry).any(is_earlier) => return Err(conflict(SHADOWED)),
                None => {
                    accounts.insert(account, (input, all.len()));
                    all.push(entry);
                }
            }
        }
        Ok(())
    })?;
    let mut out = Output::default();
    all.iter().try_for_each(|entry| out.push(entry))?;
    Ok(out.finish())
}

/// Each entry with the number of its first line. A block runs to the start of the next. Outside
/// one, an indented line belongs to the line above.
fn entries(text: &str) -> Vec<(usize, String)> {
    let (mut entries, mut in_block) = (Vec::<(usize, String)>::new(), false);
    for (number, line) in text::lines(text).filter(|(_, line)| !line.trim().is_empty()) {
        let opens =
            is_host(line) || starts_with(line, "machine") || line.starts_with("default login");
        match entries.last_mut() {
            Some((_, entry)) if !opens && (in_block || line.starts_with([' ', '\t'])) => {
                entry.extend([line, "\n"])
            }
            _ => entries.push((number, format!("{line}\n"))),
        }
        in_block |= opens;
    }
    entries
}

fn starts_with(line: &str, word: &str) -> bool {
    let mut words = line.split_whitespace();
    words
        .next()
        .is_some_and(|first| first.eq_ignore_ascii_case(word))
        && words.next().is_some()
}

/// The start of a block of `ssh_config`. `pg_hba.conf` has `host` in lower case.
fn is_host(entry: &str) -> bool {
    entry.trim_start().starts_with("Host ") || entry.trim_start().starts_with("Match ")
}

/// What a reader looks `entry` up by, if it is a login or a host's settings.
fn account(entry: &str) -> Option<String> {
    let line = entry.lines().next()?.trim();
    if is_host(line) {
        return Some(line.to_owned());
    }
    if starts_with(line, "machine") {
        let after = |word| entry.split_whitespace().skip_while(|it| *it != word).nth(1);
        return Some(format!(
            "machine {} {}",
            after("machine")?,
            after("login").unwrap_or_default()
        ));
    }
    if let Some(fields) = pgpass(line) {
        return Some(fields.join(":"));
    }
    let (user, rest) = line
        .split_once(':')
        .filter(|(user, _)| !user.contains([' ', '#']))?;
    if let Some((login, host)) = rest.strip_prefix("//").and_then(|url| url.rsplit_once('@')) {
        return Some(format!("{user}://{}@{host}", login.split_once(':')?.0));
    }
    (rest.starts_with(['$', '{']) && !rest.contains(' ')).then(|| format!("{user}:"))
}

/// The host, port, database and user of a line of `.pgpass`.
fn pgpass(line: &str) -> Option<[&str; 4]> {
    let [host, port, database, user, _] = Vec::from_iter(line.splitn(5, ':'))[..] else {
        return None;
    };
    let is_port = port == "*" || port.parse::<u16>().is_ok_and(|port| port > 1023);
    // An IPv6 address has such fields too.
    let is_address = line
        .trim_end()
        .bytes()
        .all(|b| b.is_ascii_hexdigit() || b":/.".contains(&b));
    (is_port && !is_address && !host.contains([' ', '#'])).then_some([host, port, database, user])
}

/// The accounts of `.pgpass` that match whatever `entry` matches.
fn wildcards(entry: &str) -> impl Iterator<Item = String> {
    pgpass(entry).into_iter().flat_map(|fields| {
        let field =
            move |mask: usize, at: usize| if mask >> at & 1 == 1 { "*" } else { fields[at] };
        (1..16).map(move |mask| [0, 1, 2, 3].map(|at| field(mask, at)).join(":"))
    })
}
