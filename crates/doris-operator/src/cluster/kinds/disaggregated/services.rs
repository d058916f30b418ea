//! Where the Services differ from those of a DorisCluster.

use super::section::Section;
use crate::cluster::conf::Settings;
use crate::cluster::kinds::pod;
use crate::cluster::kinds::pod::checks::Subject;
use crate::cluster::model::{Role, Service};
use crate::names;
use crate::problem::Problems;
use crate::reason::Reason;

pub fn of(
    subject: &Subject,
    section: &Section,
    conf: &Settings,
    problems: &mut Problems,
) -> Vec<Service> {
    let (group, field) = (subject.group, &subject.group.field);
    let mut services = pod::services::of(subject, conf, problems);
    if let Some(asked) = &section.common.service {
        if asked.type_ == "LoadBalancer" && !asked.port_maps.is_empty() {
            let message =
                format!("{field}.service.portMaps: they count only for the type NodePort");
            problems.warn(Reason::FieldIgnored, message);
        }
        if group.role == Role::MetaService && !matches!(&*asked.type_, "" | "ClusterIP") {
            problems.warn(
                Reason::MetaServiceExposed,
                format!("{field}.service.type: anyone who reaches the meta service and knows its token can drop the cluster's data, and the default token is public"),
            );
        }
    }
    // Up to release 25.8.0, Apache's operator gave a compute group one ordinary Service. Clients
    // use its address and node ports, so it is not replaced.
    let ordinary = (subject.snapshot.services.get(&group.headless_service))
        .filter(|live| group.role == Role::CacheBe && !live.headless);
    if let Some(live) = ordinary {
        let name = &live.meta.name;
        problems.warn(
            Reason::ServiceDiffers,
            format!("{field}.service: Service {name} was adopted and is not headless; move its clients to {name}-external, and delete it"),
        );
    }
    services.retain(|service| {
        !service.headless || (group.role != Role::MetaService && ordinary.is_none())
    });
    for access in services.iter_mut().filter(|service| !service.headless) {
        access.labels.remove(names::SERVICE_ROLE);
        for port in &mut access.shape.ports {
            let mut held = ordinary.iter().flat_map(|live| &live.shape.ports);
            port.node_port
                .take_if(|wanted| held.any(|old| old.node_port == Some(*wanted)));
        }
    }
    services
}
