//! Limits the memory of the values that are kept between passes. What does not fit is read again
//! when it is next needed.

use std::sync::Arc;

use tokio::sync::{OwnedSemaphorePermit, Semaphore};

use crate::rules::Object;

const MAX_BYTES: usize = 48 << 20;
/// Large objects may not take this part, so that they cannot push out everybody's small ones.
const RESERVED_BYTES: usize = 24 << 20;
const SMALL_BYTES: usize = 16 << 10;

pub struct MemoryLimit(Arc<Semaphore>);

/// An object that counts against the limit until it is dropped.
pub struct Kept {
    pub object: Arc<Object>,
    _bytes: OwnedSemaphorePermit,
}

impl Default for MemoryLimit {
    fn default() -> Self {
        Self(Arc::new(Semaphore::new(MAX_BYTES)))
    }
}

impl MemoryLimit {
    pub fn keep(&self, object: &Arc<Object>) -> Option<Kept> {
        let bytes = object.weight();
        if bytes > SMALL_BYTES && self.0.available_permits() < RESERVED_BYTES + bytes {
            return None;
        }
        let permit = Arc::clone(&self.0).try_acquire_many_owned(bytes.try_into().ok()?);
        Some(Kept {
            object: Arc::clone(object),
            _bytes: permit.ok()?,
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::rules::testing::source;

    #[test]
    fn large_objects_leave_room_for_small_ones_and_give_theirs_back() {
        let memory_limit = MemoryLimit::default();
        let [large, small] =
            [1 << 20, 1].map(|bytes| Arc::new(source("n/s", &[], &[("k", &"x".repeat(bytes))])));
        let mut kept: Vec<Kept> = (0..100).map_while(|_| memory_limit.keep(&large)).collect();
        assert_eq!(kept.len(), 23);
        assert!(memory_limit.keep(&small).is_some());
        kept.pop();
        assert!(memory_limit.keep(&large).is_some());
    }
}
