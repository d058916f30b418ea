//! Turns a kind's name into its URL, by asking the API server what it serves.

use http::header::ACCEPT;
use kube::core::{ApiResource, GroupVersionKind};

use super::{Api, ApiError, PATIENCE, each, lock, name_of, text, wait_within};

const DISCOVERY: &str = "application/json;g=apidiscovery.k8s.io;v=v2;as=APIGroupDiscoveryList";

#[derive(Clone)]
pub(super) struct Kind {
    pub(super) resource: ApiResource,
    pub(super) namespaced: bool,
}

impl Api {
    /// Looks `kind` up, and waits for it if its CRD is new.
    pub(super) fn kind(&self, kind: &str) -> Kind {
        let known = || lock(&self.kinds).get(kind).cloned();
        wait_within(PATIENCE, &format!("the kind {kind} to be served"), || {
            if known().is_none() {
                self.discover().map_err(|error| error.message)?;
            }
            known().ok_or_else(String::new)
        })
    }

    fn discover(&self) -> Result<(), ApiError> {
        for path in ["/api", "/apis"] {
            let request = http::Request::get(path).header(ACCEPT, DISCOVERY);
            for group in each(&self.send(request.body(Vec::new()))?["items"]) {
                // Core and preferred versions come first, and win.
                for version in each(&group["versions"]) {
                    for resource in each(&version["resources"]) {
                        let kind = text(&resource["responseKind"]["kind"]);
                        let id =
                            GroupVersionKind::gvk(name_of(group), text(&version["version"]), kind);
                        lock(&self.kinds).entry(kind.to_owned()).or_insert(Kind {
                            resource: ApiResource::from_gvk_with_plural(
                                &id,
                                text(&resource["resource"]),
                            ),
                            namespaced: resource["scope"] == "Namespaced",
                        });
                    }
                }
            }
        }
        Ok(())
    }

    /// The URL path of the collection of `kind`.
    pub fn path(&self, kind: &str) -> String {
        self.path_at(kind, None, None)
    }

    /// `version` replaces the preferred one. `namespace` counts only if this view has none.
    pub(super) fn path_at(
        &self,
        kind: &str,
        version: Option<&str>,
        namespace: Option<&str>,
    ) -> String {
        let Kind {
            resource,
            namespaced,
        } = self.kind(kind);
        let base = if resource.group.is_empty() {
            "api"
        } else {
            "apis"
        };
        let (version, plural) = (version.unwrap_or(&resource.api_version), &resource.plural);
        match self
            .namespace
            .as_deref()
            .or(namespace)
            .filter(|_| namespaced)
        {
            Some(namespace) => format!("/{base}/{version}/namespaces/{namespace}/{plural}"),
            None => format!("/{base}/{version}/{plural}"),
        }
    }
}
