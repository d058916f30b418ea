//! A cluster with a pool in each of three zones.

use serde_json::{Value, json};

use crate::fe::rig::{Rig, manifest, pool};
use crate::harness::wait_until;

/// Each pool, with its location.
const ZONES: [(&str, &str); 3] = [("a", "default"), ("b", "b"), ("c", "c")];

/// `bePools`, of `size` pods each that may all restart together.
pub fn pools(size: u32, version: &str) -> Value {
    let zone = |(name, location): (&str, &str)| {
        let (mut pool, image) = (pool(name, size), format!("apache/doris:be-{version}"));
        super::merge(
            &mut pool,
            &json!({"location": location, "maxUnavailable": size, "image": image}),
        );
        pool
    };
    ZONES.into_iter().map(zone).collect()
}

pub fn all_alive(size: u32) -> String {
    format!(
        "fe 1/1{}",
        ZONES
            .map(|(name, _)| format!(", be-{name} {size}/{size}"))
            .concat()
    )
}

/// Its one table has a replica in each zone.
pub fn start(size: u32) -> Rig {
    let rig = Rig::empty();
    rig.ns.apply(manifest(
        1,
        0,
        json!({"beSpec": null, "bePools": pools(size, "2.1.8")}),
    ));
    rig.settle(&all_alive(size));
    wait_until("the locations", || {
        let is_placed = |(name, location), n| {
            rig.doris
                .location(&format!("be-{name}-{n}"))
                .is_some_and(|it| it == location)
        };
        ZONES
            .into_iter()
            .all(|zone| (0..size).all(|n| is_placed(zone, n)))
    });
    rig.doris.create_table(
        "shop.orders",
        2 * size as usize,
        &ZONES.map(|(_, location)| (location, 1)),
    );
    rig.doris.clear_history();
    rig
}
