//! A synchronous client for any kind of object.

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::{Arc, Mutex};

use http::header::CONTENT_TYPE;
use http_body_util::BodyExt;
use kube::Client;
use serde_json::{Value, json};

use super::discovery::Kind;
use super::object::event_line;
use super::{PATIENCE, Watch, condition, lock, name_of, read_yaml, text, wait_within};
use crate::runtime;

const JSON: &str = "application/json";
const MERGE: &str = "application/merge-patch+json";

/// A refused request. The code is 0 if there was no reply.
#[derive(Clone, Debug)]
pub struct ApiError {
    pub code: u16,
    pub message: String,
}

/// An administrator's view of one namespace, or of the whole cluster. Methods take a kind's name,
/// such as `"Secret"`. Those that start with `try_` return a refusal; the others panic on it.
#[derive(Clone)]
pub struct Api {
    pub(super) client: Client,
    pub(super) namespace: Option<String>,
    pub(super) kinds: Arc<Mutex<BTreeMap<String, Kind>>>,
}

impl Api {
    pub(super) fn new(client: Client) -> Self {
        Self {
            client,
            namespace: None,
            kinds: Arc::default(),
        }
    }

    /// The same client, for a namespace that exists.
    pub fn within(&self, namespace: &str) -> Self {
        Self {
            namespace: Some(namespace.to_owned()),
            ..self.clone()
        }
    }

    /// Any request. `path` may end in a query.
    pub fn request(
        &self,
        method: &str,
        path: &str,
        body: Option<(&str, &Value)>,
    ) -> Result<Value, ApiError> {
        let request = http::Request::builder().method(method).uri(path);
        self.send(match body {
            Some((format, body)) => request
                .header(CONTENT_TYPE, format)
                .body(body.to_string().into_bytes()),
            None => request.body(Vec::new()),
        })
    }

    pub(super) fn send(
        &self,
        request: http::Result<http::Request<Vec<u8>>>,
    ) -> Result<Value, ApiError> {
        let exchange = async {
            let reply = self.client.send(request.unwrap().map(Into::into)).await?;
            let code = reply.status().as_u16();
            Ok((code, reply.into_body().collect().await?.to_bytes()))
        };
        let (code, body) = runtime()
            .block_on(exchange)
            .map_err(|error: kube::Error| ApiError {
                code: 0,
                message: format!("{error:?}"),
            })?;
        let body = serde_json::from_slice(&body)
            .unwrap_or_else(|_| json!({"message": String::from_utf8_lossy(&body)}));
        if code < 300 {
            return Ok(body);
        }
        let message = body["message"].as_str().unwrap_or_default().to_owned();
        Err(ApiError { code, message })
    }

    /// Puts `object` into this view's namespace, if it has one, and gives its collection's path.
    fn place(&self, object: &mut Value) -> String {
        if let (Some(ours), Some(theirs)) =
            (&self.namespace, object.pointer_mut("/metadata/namespace"))
        {
            *theirs = json!(ours);
        }
        let namespace = object["metadata"]["namespace"].as_str();
        self.path_at(
            text(&object["kind"]),
            object["apiVersion"].as_str(),
            namespace,
        )
    }

    /// Server-side apply, with force. Unknown fields are refused.
    #[track_caller]
    pub fn apply(&self, mut object: Value) -> Value {
        let collection = self.place(&mut object);
        let path = format!(
            "{collection}/{}?fieldManager=e2e&force=true",
            name_of(&object)
        );
        self.request(
            "PATCH",
            &path,
            Some(("application/apply-patch+yaml", &object)),
        )
        .expect("applying an object")
    }

    /// Applies each document of a YAML file. A relative path starts at the workspace.
    #[track_caller]
    pub fn apply_file(&self, path: impl AsRef<Path>) -> Vec<Value> {
        read_yaml(path)
            .into_iter()
            .map(|object| self.apply(object))
            .collect()
    }

    pub fn try_create(&self, mut object: Value) -> Result<Value, ApiError> {
        self.request("POST", &self.place(&mut object), Some((JSON, &object)))
    }

    #[track_caller]
    pub fn create(&self, object: Value) -> Value {
        self.try_create(object).expect("creating an object")
    }

    /// Creates many objects, several at a time.
    pub fn create_all(&self, objects: impl IntoIterator<Item = Value, IntoIter: Send>) {
        let objects = Mutex::new(objects.into_iter());
        let next = || lock(&objects).next();
        std::thread::scope(|scope| {
            for _ in 0..8 {
                scope.spawn(|| {
                    std::iter::from_fn(next).for_each(|object| drop(self.create(object)))
                });
            }
        });
    }

    pub fn try_get(&self, kind: &str, name: &str) -> Result<Value, ApiError> {
        self.request("GET", &format!("{}/{name}", self.path(kind)), None)
    }

    #[track_caller]
    pub fn get(&self, kind: &str, name: &str) -> Value {
        self.try_get(kind, name).expect("reading an object")
    }

    /// The object, if it exists.
    #[track_caller]
    pub fn find(&self, kind: &str, name: &str) -> Option<Value> {
        match self.try_get(kind, name) {
            Err(error) if error.code == 404 => None,
            other => Some(other.expect("reading an object")),
        }
    }

    /// The objects that match a label selector, which may be empty.
    #[track_caller]
    pub fn list(&self, kind: &str, labels: &str) -> Vec<Value> {
        self.select(kind, &format!("labelSelector={}", labels.replace(' ', "+")))
    }

    #[track_caller]
    fn select(&self, kind: &str, query: &str) -> Vec<Value> {
        let list = self.request("GET", &format!("{}?{query}", self.path(kind)), None);
        match list.expect("listing objects")["items"].take() {
            Value::Array(items) => items,
            _ => Vec::new(),
        }
    }

    /// A JSON merge patch: `null` removes a field. `name` may end in a subresource.
    pub fn try_patch(&self, kind: &str, name: &str, patch: Value) -> Result<Value, ApiError> {
        let path = format!("{}/{name}?fieldManager=e2e-edit", self.path(kind));
        self.request("PATCH", &path, Some((MERGE, &patch)))
    }

    #[track_caller]
    pub fn patch(&self, kind: &str, name: &str, patch: Value) -> Value {
        self.try_patch(kind, name, patch)
            .expect("patching an object")
    }

    #[track_caller]
    pub fn patch_status(&self, kind: &str, name: &str, status: Value) -> Value {
        self.patch(kind, &format!("{name}/status"), json!({"status": status}))
    }

    pub fn try_delete(&self, kind: &str, name: &str, options: Value) -> Result<Value, ApiError> {
        self.request(
            "DELETE",
            &format!("{}/{name}", self.path(kind)),
            Some((JSON, &options)),
        )
    }

    /// Asks for deletion, and does not wait for finalizers.
    #[track_caller]
    pub fn delete(&self, kind: &str, name: &str) {
        self.try_delete(kind, name, json!({}))
            .expect("deleting an object");
    }

    /// The events about objects called `name`, each with `type`, `reason` and `message`.
    #[track_caller]
    pub fn events(&self, name: &str) -> Vec<Value> {
        self.select(
            "Event",
            &format!("fieldSelector=involvedObject.name={name}"),
        )
    }

    /// Waits for an event with this reason, and gives its message.
    #[track_caller]
    pub fn wait_for_event(&self, name: &str, reason: &str) -> String {
        wait_within(PATIENCE, &format!("the event {reason} on {name}"), || {
            let events = self.events(name);
            match events.iter().rfind(|event| event["reason"] == reason) {
                Some(event) => Ok(text(&event["message"]).to_owned()),
                None => Err(events.iter().map(event_line).collect()),
            }
        })
    }

    /// Waits until the object exists and is `done`, and gives it. A timeout shows its last state.
    #[track_caller]
    pub fn wait(
        &self,
        kind: &str,
        name: &str,
        what: &str,
        mut done: impl FnMut(&Value) -> bool,
    ) -> Value {
        wait_within(PATIENCE, &format!("{what} ({kind} {name})"), || {
            let mut object = self.try_get(kind, name).map_err(|error| error.message)?;
            if done(&object) {
                return Ok(object);
            }
            object["metadata"]["managedFields"].take();
            Err(format!("it is: {object}"))
        })
    }

    #[track_caller]
    pub fn wait_until_gone(&self, kind: &str, name: &str) {
        wait_within(PATIENCE, &format!("{kind} {name} to go"), || {
            match self.try_get(kind, name) {
                Err(error) if error.code == 404 => Ok(()),
                Err(error) => Err(error.message),
                Ok(object) => Err(format!(
                    "its finalizers are {}",
                    object["metadata"]["finalizers"]
                )),
            }
        });
    }

    /// Waits until the CRD of this name is established.
    #[track_caller]
    pub fn wait_for_crd(&self, name: &str) {
        self.wait("CustomResourceDefinition", name, "the CRD", |crd| {
            condition(crd, "Established")["status"] == "True"
        });
    }

    /// Every object of `kind` as it is now, and then each change.
    pub fn watch(&self, kind: &str) -> Watch {
        Watch::start(self, kind)
    }
}
