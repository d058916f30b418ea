//! Which copies of one name are to be written or removed. Pure.

use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;
use std::time::Instant;

use crate::rules::{Content, Copying, Head, Id, Labels};

/// A primary that wants copies, as it was last read.
pub struct Original {
    pub head: Head,
    /// Where the primary wants copies. `None` while its annotations are wrong. Its copies then stay as
    /// they are.
    pub copying: Option<Copying>,
    /// What the copies hold. `None` until the primary has been merged.
    pub content: Option<Arc<Content>>,
}

/// A copy that is known to hold `content`.
pub struct Checked {
    pub version: String,
    /// What the watch had reported by then. While it reports that, it is only behind us.
    pub reported: Option<String>,
    pub content: Arc<Content>,
    pub at: Instant,
}

pub enum Step {
    /// The copy may be missing or edited, or be somebody else's object.
    Check(Arc<Content>),
    /// The copy is ours and unedited at this version.
    Update(String, Arc<Content>),
    /// The copy is no longer wanted. This holds its version and its primary.
    Remove(String, Id),
}

impl Step {
    pub fn original(&self) -> &Id {
        match self {
            Self::Check(content) | Self::Update(_, content) => &content.original,
            Self::Remove(_, original) => original,
        }
    }
}

/// The steps, with those first that somebody may be waiting for. A namespace has no labels while
/// it is being deleted.
pub fn steps(
    originals: &BTreeMap<Id, Original>,
    namespaces: &HashMap<&str, Option<&Labels>>,
    copies: &HashMap<&Id, &Head>,
    checked: &HashMap<Id, Checked>,
) -> Vec<(Id, Step)> {
    let (mut steps, mut updates) = (Vec::new(), Vec::new());
    for (&id, copy) in copies {
        // A namespace that is not known may be one that the watch has yet to report.
        let (Some(original), Some(Some(labels))) =
            (copy.original(), namespaces.get(id.namespace()))
        else {
            continue;
        };
        let is_wanted = originals.get(&original).is_some_and(|it| {
            (it.copying.as_ref())
                .is_none_or(|it| it.target(id.namespace(), labels).as_ref() == Some(id))
        });
        if !is_wanted {
            steps.push((id.clone(), Step::Remove(copy.version.clone(), original)));
        }
    }
    for original in originals.values() {
        let (Some(copying), Some(content)) = (&original.copying, &original.content) else {
            continue;
        };
        for id in namespaces
            .iter()
            .filter_map(|(name, labels)| copying.target(name, (*labels)?))
        {
            let reported = copies.get(&id).map(|copy| &copy.version);
            let is_current = |it: &&Checked| {
                it.content.original == content.original
                    && (reported == Some(&it.version) || reported == it.reported.as_ref())
            };
            match checked.get(&id).filter(is_current) {
                Some(it) if Arc::ptr_eq(&it.content, content) => {}
                Some(it) if it.content.type_ == content.type_ => {
                    updates.push((id, Step::Update(it.version.clone(), Arc::clone(content))));
                }
                _ if reported.is_none() => steps.push((id, Step::Check(Arc::clone(content)))),
                _ => updates.push((id, Step::Check(Arc::clone(content)))),
            }
        }
    }
    steps.extend(updates);
    steps
}
