//! The summary of a StatefulSet.

use std::sync::Arc;

use k8s_openapi::api::core::v1::PersistentVolumeClaim;
use serde_json::{Value, json};

use super::meta::Meta;
use super::operation_record::OperationRecord;
use super::record::SetRecord;
use super::wire::{TemplateOutline, WireSet};
use crate::cluster::model::{Mount, normalize};
use crate::names::{self, Labels};

#[derive(Clone, Debug, Default, PartialEq)]
pub struct LiveSet {
    pub meta: Meta,
    pub generation: Option<i64>,
    pub replicas: u32,
    pub on_delete: bool,
    pub selector: Labels,
    pub image: String,
    pub pod_labels: Labels,
    /// The pod template, as normalized JSON. As text it takes a tenth of the memory, and is seldom
    /// parsed.
    pub template: Arc<str>,
    pub claim_templates: Vec<ClaimTemplate>,
    /// Our record. `None` until the StatefulSet is adopted, and again once Apache's operator has
    /// changed it.
    pub record: Option<SetRecord>,
    pub operation: OperationRecord,
    pub apache_hash: Option<String>,
    /// The state of a rollout that Apache's operator left unfinished.
    pub graceful_action: Option<String>,
    /// The revision of the template, once the StatefulSet controller has seen the latest spec.
    pub revision: Option<String>,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct ClaimTemplate {
    pub name: String,
    /// Normalized JSON.
    pub json: Box<str>,
}

impl LiveSet {
    /// Most events change only the status, so the template of `previous` often still stands.
    pub fn of(mut wire: WireSet, previous: Option<&Self>) -> Option<Self> {
        let operation = OperationRecord::of(&wire.metadata);
        let mut annotations = wire.metadata.annotations.take().unwrap_or_default();
        let (spec, generation) = (wire.spec?, wire.metadata.generation);
        let meta = Meta::of(wire.metadata);
        if !meta.may_be_a_clusters() {
            return Some(Self {
                meta,
                ..Self::default()
            });
        }
        let is_same = |old: &&Self| old.meta.uid == meta.uid && old.generation == generation;
        let (template, image, pod_labels) = match previous.filter(is_same) {
            Some(old) => (
                Arc::clone(&old.template),
                old.image.clone(),
                old.pod_labels.clone(),
            ),
            None => {
                let template = serde_json::from_slice(&spec.template.0).ok()?;
                let template = normalize(template).to_string();
                let outline: TemplateOutline = serde_json::from_str(&template).ok()?;
                let labels = outline.metadata.labels.unwrap_or_default();
                (template.into(), outline.spec.image().to_owned(), labels)
            }
        };
        let claim_template = |claim: PersistentVolumeClaim| ClaimTemplate {
            json: normalize(json!({"metadata": claim.metadata, "spec": claim.spec}))
                .to_string()
                .into(),
            name: claim.metadata.name.unwrap_or_default(),
        };
        let strategy = spec.update_strategy.and_then(|strategy| strategy.type_);
        let apache_hash = (annotations.remove(names::APACHE_HASH))
            .or_else(|| annotations.remove(names::disaggregated::APACHE_HASH));
        let record = annotations.get(names::APPLIED);
        let record = record.and_then(|text| SetRecord::decode(text, &template));
        let status = (wire.status).filter(|status| status.observed_generation == generation);
        Some(Self {
            meta,
            generation,
            replicas: spec.replicas.unwrap_or(1),
            on_delete: strategy.as_deref() == Some("OnDelete"),
            selector: spec.selector.match_labels.unwrap_or_default(),
            image,
            pod_labels,
            template,
            claim_templates: (spec.volume_claim_templates.into_iter().flatten())
                .map(claim_template)
                .collect(),
            record: record.filter(|record| record.apache_hash == apache_hash),
            operation,
            apache_hash,
            graceful_action: annotations.remove(names::disaggregated::GRACEFUL_ACTION),
            revision: status.and_then(|status| status.update_revision),
        })
    }

    /// The StatefulSet's number of pods, or the number that it had before it was stopped.
    pub fn size_when_running(&self) -> u32 {
        self.replicas.max(self.operation.stopped.unwrap_or(0))
    }

    pub fn parsed_template(&self) -> Value {
        serde_json::from_str(&self.template).unwrap_or_default()
    }

    /// Where the pod template mounts the volumes of its claim templates.
    pub fn claim_mounts(&self) -> Vec<Mount> {
        let mut mounts = Self::mounts_in(&self.template);
        mounts.retain(|mount| (self.claim_templates.iter()).any(|claim| claim.name == mount.name));
        mounts
    }

    /// The mounts of the Doris container in a pod template.
    pub fn mounts_in(template: &str) -> Vec<Mount> {
        let outline = serde_json::from_str::<TemplateOutline>(template);
        outline.map_or(Vec::new(), |outline| outline.spec.mounts().collect())
    }
}

#[cfg(test)]
mod tests {
    use kube::api::WatchEvent;

    use super::*;

    #[test]
    fn a_set_is_read_from_an_event_whose_type_comes_last() {
        let containers =
            json!([{"name": "proxy", "image": "mesh"}, {"name": "be", "image": "doris:2.1.8"}]);
        let template =
            json!({"metadata": {"labels": {"a": "b"}}, "spec": {"containers": containers}});
        let set = json!({
            "metadata": {"name": "db-be", "uid": "u", "generation": 2, "labels": {names::OWNER: "db"}},
            "spec": {"replicas": 3, "template": template, "volumeClaimTemplates": [{"metadata": {"name": "data"}}]},
            "status": {"replicas": 3, "observedGeneration": 2, "updateRevision": "r"},
        });
        let event = json!({"object": set, "type": "ADDED"}).to_string();
        let Ok(WatchEvent::Added(wire)) = serde_json::from_str(&event) else {
            panic!("the event must decode");
        };
        let live = LiveSet::of(wire, None).unwrap();
        assert_eq!(*live.template, template.to_string());
        assert_eq!((live.replicas, &*live.image), (3, "doris:2.1.8"));
        assert_eq!(live.revision.as_deref(), Some("r"));
        assert_eq!(live.pod_labels["a"], "b");
        assert_eq!(live.claim_templates[0].name, "data");
    }
}
