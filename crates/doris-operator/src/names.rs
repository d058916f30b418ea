//! Names and labels. All but [`APPLIED`] are those of Apache's operator, and running pods
//! depend on them.

use std::collections::BTreeMap;

use crate::crd::Component;

/// Holds the StatefulSet's name on pods and claims, and the cluster's name on the rest.
pub const OWNER: &str = "app.doris.ownerreference/name";
pub const COMPONENT: &str = "app.kubernetes.io/component";
pub const CLUSTER: &str = "app.doris.cluster";
pub const SERVICE_ROLE: &str = "app.doris.service/role";

/// Our record of what we last applied, on StatefulSets and some Services.
pub const APPLIED: &str = "doris.selectdb.com/applied";
/// Apache's operator rewrites this annotation with each change that it makes.
pub const APACHE_HASH: &str = "app.doris.components/hash";
/// Apache's operator puts this finalizer on claims and never takes it off.
pub const CLAIM_FINALIZER: &str = "selectdb.doris.com/pvc-finalizer";
pub const CLAIM_MANAGER: &str = "selectdb.doris.com/pvc-manager";

pub type Labels = BTreeMap<String, String>;

pub fn labels(owner: &str, component: &str) -> Labels {
    Labels::from([
        (OWNER.into(), owner.into()),
        (COMPONENT.into(), component.into()),
    ])
}

/// The labels of a component's pods and claims.
pub fn selector(cluster: &str, component: Component) -> Labels {
    labels(&component.stateful_set(cluster), component.name())
}

pub fn internal_service(cluster: &str, component: Component) -> String {
    format!("{cluster}-{}-internal", component.name())
}

pub fn access_service(cluster: &str, component: Component) -> String {
    format!("{cluster}-{}-service", component.name())
}

pub fn autoscaler(cluster: &str) -> String {
    format!("{cluster}-cn-autoscaler")
}

pub fn claim(volume: &str, set: &str, ordinal: i32) -> String {
    format!("{volume}-{set}-{ordinal}")
}

/// The cluster that would own a StatefulSet, Service or autoscaler called `name`.
pub fn cluster_of(name: &str) -> Option<&str> {
    let set = ["-service", "-internal", "-autoscaler"]
        .into_iter()
        .find_map(|suffix| name.strip_suffix(suffix))
        .unwrap_or(name);
    Component::of_stateful_set(set).map(|(cluster, _)| cluster)
}

/// Whether Kubernetes takes `name` for a volume or a host name.
pub fn is_dns_label(name: &str) -> bool {
    (1..=63).contains(&name.len())
        && name
            .bytes()
            .all(|b| matches!(b, b'a'..=b'z' | b'0'..=b'9' | b'-'))
        && !name.starts_with('-')
        && !name.ends_with('-')
}

/// Whether a ConfigMap or Secret could have this name, which makes it safe in a URL too.
pub fn is_object_name(name: &str) -> bool {
    let is_part = |part: &str| {
        !part.is_empty()
            && part
                .bytes()
                .all(|b| matches!(b, b'a'..=b'z' | b'0'..=b'9' | b'-'))
    };
    name.len() <= 253 && name.split('.').all(is_part)
}
