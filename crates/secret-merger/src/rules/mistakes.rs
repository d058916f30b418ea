//! Mistakes that an object's annotations show, whatever its group holds.

use super::annotation::{GROUPS, MAX_GROUPS, NAME, OF_PRIMARY, OF_SOURCE, TEMPLATE};
use super::list::entries;
use super::notice::Notice;
use super::object::Head;
use super::spelling::Guess;

/// The warnings for the object itself.
pub fn mistakes(head: &Head) -> Vec<Notice> {
    let effect = if head.stays_home && head.is_source() {
        " Until it is fixed, this source stays in its own namespace"
    } else {
        ""
    };
    let misspelt = head.misspelt.iter().map(|name| {
        let nearest = Guess::of(name).nearest;
        let key = if nearest == TEMPLATE { "KEY" } else { "" };
        let message = format!("unknown annotation {name}; did you mean {nearest}{key}?{effect}");
        Notice::new("UnknownAnnotation", message)
    });
    let mut mistakes: Vec<Notice> = misspelt.collect();
    let mut ignored = |message: String| mistakes.push(Notice::new("IgnoredAnnotation", message));

    if head.was_primary() && head.group().is_some() {
        ignored(format!(
            "this was a primary, so it feeds no group; remove {NAME}, or create a new Secret as the source"
        ));
    }
    if head.is_copy() && head.group().is_some() {
        ignored("a copy is neither a source nor a primary".to_owned());
    }
    let (role, others) = match (head.is_primary(), head.is_source()) {
        (true, _) => ("primary", OF_SOURCE),
        (_, true) => ("source", OF_PRIMARY),
        _ => ("", &[][..]),
    };
    let mut misplaced: Vec<&str> = others
        .iter()
        .copied()
        .filter(|name| head.annotation(name).is_some())
        .collect();
    misplaced.extend(
        (head.is_source() && head.templates().next().is_some()).then_some("template.kmerge.io/KEY"),
    );
    if !misplaced.is_empty() {
        ignored(format!("no effect on a {role}: {}", misplaced.join(", ")));
    }
    if !head.is_primary() {
        for name in [NAME, GROUPS]
            .into_iter()
            .filter(|name| head.is_oversized(name))
        {
            ignored(too_long(name));
        }
        if entries(head.annotation(GROUPS).unwrap_or_default())
            .nth(MAX_GROUPS)
            .is_some()
        {
            ignored(format!(
                "only the first {MAX_GROUPS} entries of {GROUPS} count"
            ));
        }
    }
    mistakes
}

pub(super) fn too_long(annotation: &str) -> String {
    format!("{annotation} is longer than the limit of 16 KiB")
}
