//! Large merges run one at a time, because each may take much memory.
//!
//! A primary that must wait ends its pass, and is queued again when its turn comes. If it waited
//! inside the pass, a few large primaries could fill every place of the queue.

use std::collections::BTreeMap;
use std::ops::Bound::{Excluded, Unbounded};

use indexmap::IndexSet;

use crate::rules::Id;

#[derive(Default)]
pub struct LargeMerges {
    holder: Option<Id>,
    /// The primaries that wait, by namespace, in order of arrival.
    waiting: BTreeMap<String, IndexSet<Id>>,
}

impl LargeMerges {
    /// Whether `primary` has the turn now. If not, it is put in line.
    pub fn take(&mut self, primary: &Id) -> bool {
        if self.holder.get_or_insert_with(|| primary.clone()) == primary {
            return true;
        }
        let line = self
            .waiting
            .entry(primary.namespace().to_owned())
            .or_default();
        line.insert(primary.clone());
        false
    }

    /// Ends the turn if `primary` has it, and returns who has it next. Namespaces alternate.
    pub fn end(&mut self, primary: &Id) -> Option<Id> {
        self.holder.take_if(|holder| holder == primary)?;
        let later = self
            .waiting
            .range::<str, _>((Excluded(primary.namespace()), Unbounded));
        let namespace = later.chain(&self.waiting).next()?.0.clone();
        let line = self.waiting.get_mut(&namespace)?;
        self.holder = line.shift_remove_index(0);
        if line.is_empty() {
            self.waiting.remove(&namespace);
        }
        self.holder.clone()
    }

    pub fn is_held_by(&self, primary: &Id) -> bool {
        self.holder.as_ref() == Some(primary)
    }

    pub fn waiting(&self) -> usize {
        self.waiting.values().map(IndexSet::len).sum()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_namespace_with_many_primaries_does_not_keep_another_waiting() {
        let mut turns = LargeMerges::default();
        let ids = ["b/1", "b/2", "b/3", "b/2", "a/1", "c/1"].map(|id| Id::parse(id).unwrap());
        assert_eq!(ids.iter().filter(|id| turns.take(id)).count(), 1);
        assert_eq!((turns.end(&ids[1]), turns.waiting()), (None, 4));
        let order = std::iter::successors(Some(ids[0].clone()), |id| turns.end(id));
        let order: Vec<String> = order.map(|id| id.to_string()).collect();
        assert_eq!(order, ["b/1", "c/1", "a/1", "b/2", "b/3"]);
        assert!(turns.take(&ids[4]));
    }
}
