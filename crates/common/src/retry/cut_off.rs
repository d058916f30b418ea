//! A pass that is dropped cannot report, so its object would show nothing.

use scopeguard::{ScopeGuard, guard};

const NOTE: &str = "the controller did not finish with this object, and tries again. \
    It ran out of time or has a bug: its log says which";

/// Runs `pass`. If the queue drops it at its deadline or it panics, `warn` gets a reason and a note.
pub async fn warn_if_cut_off<T>(warn: impl FnOnce(&str, &str), pass: impl Future<Output = T>) -> T {
    let unfinished = guard(warn, |warn| warn("CutOff", NOTE));
    let result = pass.await;
    ScopeGuard::into_inner(unfinished);
    result
}

#[cfg(test)]
mod tests {
    use std::cell::RefCell;
    use std::future::{pending, ready};

    use futures::FutureExt;

    use super::*;

    #[test]
    fn only_a_pass_that_is_dropped_warns() {
        let reasons = RefCell::new(Vec::new());
        let warn = |reason: &str, _: &str| reasons.borrow_mut().push(reason.to_owned());
        assert_eq!(warn_if_cut_off(warn, ready(1)).now_or_never(), Some(1));
        assert!(reasons.borrow().is_empty());
        assert_eq!(warn_if_cut_off(warn, pending::<u8>()).now_or_never(), None);
        assert_eq!(*reasons.borrow(), ["CutOff"]);
    }
}
