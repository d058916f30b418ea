//! A group's Services.

use k8s_openapi::api::core::v1::ServicePort;
use k8s_openapi::apimachinery::pkg::util::intstr::IntOrString;

use super::checks::Subject;
use super::overlay;
use crate::cluster::conf::{Settings, main_port};
use crate::cluster::model::{Role, Service, ServiceShape};
use crate::names;
use crate::problem::Problems;

/// Doris's other ports ask for no login, so they are not published outside Kubernetes unasked.
const CLIENT_PORTS: [&str; 4] = ["http-port", "query-port", "webserver-port", "arrow-flight"];

/// The headless Service that gives pods their names, and, but for Broker, the one for clients.
pub fn of(subject: &Subject, conf: &Settings, problems: &mut Problems) -> Vec<Service> {
    let group = subject.group;
    let labels = |role: &str| {
        let mut labels = group.labels.clone();
        labels.insert(names::SERVICE_ROLE.into(), role.into());
        labels
    };
    let port = |name: &str, node_port| ServicePort {
        name: Some(name.to_owned()),
        port: conf.port(name).into(),
        target_port: Some(IntOrString::Int(conf.port(name).into())),
        protocol: Some("TCP".to_owned()),
        node_port,
        app_protocol: None,
    };
    let mut services = vec![Service {
        name: group.headless_service.clone(),
        labels: labels("internal"),
        headless: true,
        shape: ServiceShape {
            type_: "ClusterIP".into(),
            ports: vec![port(main_port(group.role), None)],
            selector: group.selector.clone(),
            session_affinity: "None".into(),
            load_balancer_ip: None,
            publish_not_ready_addresses: Some(true),
        },
        ..Service::default()
    }];
    let Some(name) = group.access_service.clone() else {
        return services;
    };
    let export = subject.spec.service.clone().unwrap_or_default();
    let type_ = if export.type_.is_empty() {
        "ClusterIP"
    } else {
        &export.type_
    };
    let is_balanced = type_ == "LoadBalancer";
    let node_port = |number: u16| {
        let fixed = export
            .service_ports
            .iter()
            .rfind(|p| p.target_port == i32::from(number))?;
        Some(fixed.node_port).filter(|&port| port != 0 && type_ != "ClusterIP")
    };
    let live = subject.snapshot.services.get(&name).map(|it| &it.shape);
    let published = live.filter(|live| live.type_ != "ClusterIP");
    let is_wanted = |(name, number): &&(String, u16)| {
        let mut kept = published.iter().flat_map(|live| &live.ports);
        type_ == "ClusterIP"
            || group.role == Role::MetaService
            || CLIENT_PORTS.contains(&name.as_str())
            || node_port(*number).is_some()
            || kept.any(|port| port.name.as_ref() == Some(name))
    };
    let shape = ServiceShape {
        type_: type_.to_owned(),
        ports: (conf.ports.iter().filter(is_wanted))
            .map(|(name, number)| port(name, node_port(*number)))
            .collect(),
        selector: group.selector.clone(),
        session_affinity: if is_balanced || group.role == Role::MetaService {
            "None"
        } else {
            "ClientIP"
        }
        .into(),
        load_balancer_ip: Some(export.load_balancer_ip).filter(|ip| is_balanced && !ip.is_empty()),
        publish_not_ready_addresses: None,
    };
    let mut access = Service {
        name,
        labels: labels("access"),
        annotations: export.annotations,
        headless: false,
        shape,
        extra: Default::default(),
    };
    if let Some(spec) = &export.spec {
        overlay::service(
            &mut access,
            spec,
            &format!("{}.service.spec", group.field),
            problems,
        );
    }
    services.push(access);
    services
}
