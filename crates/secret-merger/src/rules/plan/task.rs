//! What all attempts to merge one primary share.

use super::Inputs;
use crate::merge::Work;
use crate::rules::notice::Fault;
use crate::rules::object::{Kind, Object};
use crate::rules::offer::Offer;
use crate::rules::settings::Settings;
use crate::rules::template::Template;

pub(super) struct Task<'a> {
    pub primary: &'a Object,
    pub settings: &'a Settings,
    pub inputs: &'a Inputs<'a>,
    pub templates: Vec<Template<'a>>,
}

impl<'a> Task<'a> {
    pub(super) fn new(
        primary: &'a Object,
        settings: &'a Settings,
        inputs: &'a Inputs,
        work: &mut Work,
    ) -> Result<Self, Fault> {
        let mut templates = Vec::new();
        for (key, text) in primary.head.templates() {
            (work.spend(text.len()))
                .map_err(|problem| Fault::new("TooLarge", problem.to_string()))?;
            templates.push(Template::parse(key, text)?);
        }
        Ok(Self {
            primary,
            settings,
            inputs,
            templates,
        })
    }

    /// More people may write ConfigMaps than Secrets. So a ConfigMap comes before all Secrets, unless the
    /// primary names it.
    pub(super) fn rank(&self, offer: &Offer) -> (bool, i64) {
        let is_trusted = offer.source.kind == Kind::Secret
            || self.primary.head.id.kind == Kind::ConfigMap
            || self.settings.named.contains(offer.source);
        (is_trusted, offer.order)
    }
}
