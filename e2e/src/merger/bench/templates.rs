//! What templates add to the time that a change takes.

use std::time::{Duration, Instant};

use crate::harness::bench::figure;
use crate::harness::{Cluster, name_of};
use crate::merger::{CONTROLLER, Secret, Secrets, value};

pub(super) const TEMPLATE: &str =
    "postgres://{{ user }}:{{ password | urlencode }}@db/{{ name | default('shop') }}";

pub fn run() {
    let cluster = Cluster::start();
    let _controller = cluster.controller(CONTROLLER).start();
    for count in [0, 6, 60] {
        let ns = cluster.namespace("templated");
        Secret::source("login", "g")
            .with("user", "shop")
            .with("password", "first")
            .apply(&ns);
        let primary = Secret::primary("all", "g").with("password", "");
        let add =
            |primary: Secret, n| primary.annotated(&format!("template.kmerge.io/url{n}"), TEMPLATE);
        (0..count).fold(primary, add).apply(&ns);
        ns.wait_for_value("all", "password", "first");
        let watch = ns.watch("Secret");
        let change = |round: u32| {
            std::thread::sleep(Duration::from_millis(100));
            let (password, start) = (format!("p{round}"), Instant::now());
            ns.set("login", "password", &password);
            let end = watch.until("the new password", |it| {
                name_of(&it.object) == "all"
                    && value(&it.object, "password").as_ref() == Some(&password)
            });
            let url = (count > 0).then(|| format!("postgres://shop:{password}@db/shop"));
            assert_eq!(value(&end.object, "url0"), url);
            (end.at - start).as_secs_f64() * 1e3
        };
        figure(
            &format!("A change with {count} templates"),
            &Vec::from_iter((0..50).map(change)),
            "ms",
        );
    }
}
