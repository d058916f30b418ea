//! The names of snapshots. A backup has one snapshot for each database. The names alone show which
//! snapshots belong together and whether all are there, so a restore needs only the bucket.

use std::fmt;

use kube::api::ObjectMeta;

/// Leaves room for the rest of a label, which Doris limits to 128 characters.
const MAX_NAME: usize = 100;

/// The ID of a DorisBackup: its name and the start of its UID, as in `nightly_1f0c2b7a`.
pub fn backup_id(meta: &ObjectMeta) -> String {
    let uid = meta.uid.iter().flat_map(|uid| uid.chars());
    let uid: String = uid.filter(char::is_ascii_alphanumeric).take(8).collect();
    format!(
        "{}_{uid}",
        name_in_label(meta.name.as_deref().unwrap_or_default())
    )
}

/// What the name of every scratch database starts with.
pub const SCRATCH: &str = "doris_verify_";

/// What the names of one verification's scratch databases start with. With the whole UID, no other
/// database has such a name.
pub fn scratch_prefix(meta: &ObjectMeta) -> String {
    let uid = meta.uid.as_deref().unwrap_or_default();
    format!(
        "{SCRATCH}{}_",
        uid.replace(|c: char| !c.is_ascii_alphanumeric(), "")
    )
}

/// What the labels of the backup with this name or ID start with.
pub fn label_start(backup: &str) -> String {
    backup
        .replace('.', "-")
        .split('_')
        .take(2)
        .map(|part| name_in_label(part) + "_")
        .collect()
}

/// Doris allows no dot in a label.
fn name_in_label(name: &str) -> String {
    name.replace('.', "-").chars().take(MAX_NAME).collect()
}

/// A snapshot's label, as in `nightly_1f0c2b7a_2of3`, or `nightly_1f0c2b7a_2of3_try2`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Label {
    pub backup: String,
    /// Counts from 1.
    pub number: usize,
    pub total: usize,
    /// Counts from 1. An upload that was cut short uses up its label.
    pub attempt: u8,
}

impl Label {
    /// `None` for a label that this operator did not make.
    pub fn parse(text: &str) -> Option<Self> {
        let (name, uid, place, attempt) = match text.split('_').collect::<Vec<_>>()[..] {
            [name, uid, place] => (name, uid, place, "try1"),
            [name, uid, place, attempt] => (name, uid, place, attempt),
            _ => return None,
        };
        let (number, total) = place.split_once("of")?;
        let label = Self {
            backup: format!("{name}_{uid}"),
            number: number.parse().ok()?,
            total: total.parse().ok()?,
            attempt: attempt.strip_prefix("try")?.parse().ok()?,
        };
        let is_valid = (1..=label.total).contains(&label.number) && label.to_string() == text;
        is_valid.then_some(label)
    }

    /// Whether `wanted` is the ID or the name of this snapshot's backup.
    pub fn belongs_to(&self, wanted: &str) -> bool {
        self.backup == wanted || self.backup.split('_').next() == Some(&name_in_label(wanted))
    }

    /// This label and those of the attempts before it.
    pub fn attempts(&self) -> impl Iterator<Item = Self> + use<> {
        let label = self.clone();
        (1..=self.attempt).map(move |attempt| Self {
            attempt,
            ..label.clone()
        })
    }
}

impl fmt::Display for Label {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}_{}of{}", self.backup, self.number, self.total)?;
        if self.attempt > 1 {
            write!(f, "_try{}", self.attempt)?;
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_longest_name_gives_a_label_that_doris_takes_and_that_reads_back() {
        let name = "a.b-".repeat(63);
        let meta = ObjectMeta {
            name: Some(name.clone()),
            uid: Some("1f0c2b7a-0000".into()),
            ..ObjectMeta::default()
        };
        let label = Label {
            backup: backup_id(&meta),
            number: 500,
            total: 500,
            attempt: 3,
        };
        let text = label.to_string();
        assert!(text.len() <= 128 && !text.contains('.'), "{text}");
        assert_eq!(Label::parse(&text), Some(label.clone()));
        assert!(
            label.belongs_to(&name) && label.belongs_to(&label.backup) && !label.belongs_to("a")
        );
    }

    #[test]
    fn other_peoples_labels_are_not_ours() {
        for text in [
            "b1",
            "a_b_c",
            "a_b_0of1",
            "a_b_2of1",
            "a_b_01of1",
            "a_b_1of1_try0",
            "a_b_1of1_x",
        ] {
            assert_eq!(Label::parse(text), None, "{text}");
        }
    }
}
