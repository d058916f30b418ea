//! Names and labels. All but [`APPLIED`] and [`TLS_CA`] are those of Apache's operator, and running pods
//! depend on them.

use std::collections::BTreeMap;

/// Holds the StatefulSet's name on pods and claims, and the cluster's name on the rest.
pub const OWNER: &str = "app.doris.ownerreference/name";
pub const COMPONENT: &str = "app.kubernetes.io/component";
pub const CLUSTER: &str = "app.doris.cluster";
pub const SERVICE_ROLE: &str = "app.doris.service/role";

/// Our record of what we last applied, on StatefulSets and some Services.
pub const APPLIED: &str = "doris.selectdb.com/applied";
/// On an FE's pod: the authority of the certificate that it started with.
pub const TLS_CA: &str = "doris.selectdb.com/tls-ca";
/// Apache's operator rewrites this annotation with each change that it makes.
pub const APACHE_HASH: &str = "app.doris.components/hash";
/// Apache's operator puts these finalizers on claims and never takes them off.
pub const CLAIM_FINALIZERS: [&str; 2] = [
    "selectdb.doris.com/pvc-finalizer",
    "apache.doris.org/pvc-finalizer",
];
pub const CLAIM_MANAGER: &str = "selectdb.doris.com/pvc-manager";

/// The same, for the objects of a disaggregated cluster.
pub mod disaggregated {
    pub const CLUSTER: &str = "app.doris.disaggregated.cluster";
    pub const OWNER: &str = "app.doris.disaggregated.ownerreference/name";
    pub const TYPE: &str = "app.doris.disaggregated.type";
    pub const UNIQUE_ID: &str = "app.doris.disaggregated.cg-uniqueid";
    pub const APACHE_HASH: &str = "doris.disaggregated.cluster/hash";
    pub const GRACEFUL_ACTION: &str = "doris.disaggregated.cluster/graceful-action";
    pub const CLAIM_MANAGER: &str = "apache.doris.org/pvc-manager";
}

/// Every label that a StatefulSet, Service or claim gets from us.
pub const LABELS: [&str; 7] = [
    OWNER,
    COMPONENT,
    SERVICE_ROLE,
    disaggregated::CLUSTER,
    disaggregated::OWNER,
    disaggregated::TYPE,
    disaggregated::UNIQUE_ID,
];

pub const CLUSTER_KINDS: [&str; 2] = ["DorisCluster", "DorisDisaggregatedCluster"];

pub type Labels = BTreeMap<String, String>;

pub fn labels(owner: &str, component: &str) -> Labels {
    Labels::from([
        (OWNER.into(), owner.into()),
        (COMPONENT.into(), component.into()),
    ])
}

/// An image's tag, or nothing.
pub fn image_tag(image: &str) -> &str {
    let name = image.split_once('@').map_or(image, |(name, _digest)| name);
    let tag = name.rsplit_once(':').map(|(_, tag)| tag);
    tag.filter(|tag| !tag.contains('/')).unwrap_or_default()
}

/// Whether Kubernetes takes `name` for a volume or a host name.
pub fn is_dns_label(name: &str) -> bool {
    name.len() <= 63 && is_name_part(name) && !name.starts_with('-') && !name.ends_with('-')
}

/// Whether a ConfigMap or Secret could have this name, which makes it safe in a URL too.
pub fn is_object_name(name: &str) -> bool {
    name.len() <= 253 && name.split('.').all(is_name_part)
}

fn is_name_part(part: &str) -> bool {
    let is_allowed = |byte| matches!(byte, b'a'..=b'z' | b'0'..=b'9' | b'-');
    !part.is_empty() && part.bytes().all(is_allowed)
}
