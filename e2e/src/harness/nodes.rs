//! A stand-in for the scheduler, the kubelet and a volume provisioner.
//!
//! It runs no container. It only reports what they would, so that the real StatefulSet and
//! Endpoints controllers do their work. Pods get addresses in 198.18.0.0/16: never dial them.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::atomic::{AtomicU16, Ordering};
use std::sync::{Arc, Mutex};
use std::thread::JoinHandle;
use std::time::Duration;

use serde_json::{Value, json};

use super::{Api, ApiError, Watch, condition, lock, name_of};

/// What becomes of a pod.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Fate {
    Ready,
    /// Running, but its readiness probe fails.
    Unready,
    /// No node fits. A pod that has a node already is left as it is.
    Unschedulable,
    ImagePull,
    CrashLoop,
    /// Left exactly as it is, even once deleted. Any other fate lets a deleted pod go at once.
    Untouched,
}

type Policy = dyn Fn(&Value) -> Fate + Send + Sync;

struct Orders {
    policy: Arc<Policy>,
    by_name: BTreeMap<String, Fate>,
    bind_claims: bool,
    changed: bool,
    stop: bool,
}

/// Looks after the pods and claims of a namespace, or of a whole cluster, until it is dropped.
pub struct Nodes {
    orders: Arc<Mutex<Orders>>,
    thread: Option<JoinHandle<()>>,
}

impl Nodes {
    /// Every pod becomes ready, and every claim bound.
    pub fn start(api: &Api) -> Self {
        let orders = Arc::new(Mutex::new(Orders {
            policy: Arc::new(|_| Fate::Ready),
            by_name: BTreeMap::new(),
            bind_claims: true,
            changed: false,
            stop: false,
        }));
        let pods = Mirror::new(api, "Pod");
        let claims = Mirror::new(api, "PersistentVolumeClaim");
        let (api, shared) = (api.clone(), Arc::clone(&orders));
        let thread = Some(std::thread::spawn(move || run(&api, &shared, pods, claims)));
        Self { orders, thread }
    }

    /// `policy` is asked about every pod now, and about each again whenever it changes.
    pub fn set_policy(&self, policy: impl Fn(&Value) -> Fate + Send + Sync + 'static) {
        self.order(|orders| orders.policy = Arc::new(policy));
    }

    /// Overrides the policy for the pod of this name, and for its successors.
    pub fn set_fate(&self, pod: &str, fate: Fate) {
        self.order(|orders| orders.by_name.insert(pod.to_owned(), fate));
    }

    pub fn clear_fate(&self, pod: &str) {
        self.order(|orders| orders.by_name.remove(pod));
    }

    /// While this is off, claims are not bound or expanded, and their pods are unschedulable.
    pub fn bind_claims(&self, bind: bool) {
        self.order(|orders| orders.bind_claims = bind);
    }

    fn order<T>(&self, change: impl FnOnce(&mut Orders) -> T) {
        let mut orders = lock(&self.orders);
        change(&mut orders);
        orders.changed = true;
    }
}

impl Drop for Nodes {
    fn drop(&mut self) {
        lock(&self.orders).stop = true;
        let _ = self.thread.take().map(JoinHandle::join);
    }
}

type Key = (String, String);

/// The objects of one kind, and which of them need a look.
struct Mirror {
    watch: Watch,
    objects: BTreeMap<Key, Value>,
    due: BTreeSet<Key>,
}

impl Mirror {
    fn new(api: &Api, kind: &str) -> Self {
        Self {
            watch: api.watch(kind),
            objects: BTreeMap::new(),
            due: BTreeSet::new(),
        }
    }

    /// Takes in the changes, and says whether there were any.
    fn catch_up(&mut self, wait: Duration) -> bool {
        let changes: Vec<_> = self
            .watch
            .next(wait)
            .into_iter()
            .chain(self.watch.drain())
            .collect();
        let any = !changes.is_empty();
        for change in changes {
            let namespace = change.object["metadata"]["namespace"].as_str().unwrap();
            let key = (namespace.to_owned(), name_of(&change.object).to_owned());
            let uid = |object: &Value| object["metadata"]["uid"].clone();
            if !change.deleted {
                self.due.insert(key.clone());
                self.objects.insert(key, change.object);
            } else if self.objects.get(&key).map(uid) == Some(uid(&change.object)) {
                self.objects.remove(&key);
            }
        }
        any
    }

    fn look_again(&mut self, wanted: impl Fn(&Value) -> bool) {
        let found = self.objects.iter().filter(|(_, object)| wanted(object));
        self.due.extend(found.map(|(key, _)| key.clone()));
    }

    fn tend(&mut self, api: &Api, step: impl Fn(&Api, &Value) -> Result<Value, ApiError>) {
        for key in std::mem::take(&mut self.due) {
            let Some(object) = self.objects.get(&key) else {
                continue;
            };
            // After these two refusals the object has changed, and the watch will bring it.
            // A 409 does not prove that: a binding also gets one when etcd fails.
            if step(&api.within(&key.0), object)
                .is_err_and(|error| !matches!(error.code, 404 | 422))
            {
                self.due.insert(key);
            }
        }
    }
}

fn run(api: &Api, orders: &Mutex<Orders>, mut pods: Mirror, mut claims: Mirror) {
    while !lock(orders).stop {
        pods.catch_up(Duration::from_millis(25));
        if claims.catch_up(Duration::ZERO) {
            pods.look_again(|pod| pod["spec"]["nodeName"].is_null());
        }
        if std::mem::take(&mut lock(orders).changed) {
            pods.look_again(|_| true);
            claims.look_again(|_| true);
        }
        if lock(orders).bind_claims {
            claims.tend(api, tend_claim);
        }
        pods.tend(api, |api, pod| {
            let (named, policy, binding) = {
                let orders = lock(orders);
                (orders.by_name.get(name_of(pod)).copied(), Arc::clone(&orders.policy), orders.bind_claims)
            };
            let volumes = pod["spec"]["volumes"].as_array().into_iter().flatten();
            let has_claims = volumes.filter_map(|volume| volume["persistentVolumeClaim"]["claimName"].as_str()).all(|name| {
                let key = (api.namespace.clone().unwrap(), name.to_owned());
                claims.objects.get(&key).is_some_and(|claim| claim["status"]["phase"] == "Bound")
            });
            match named.unwrap_or_else(|| policy(pod)) {
                Fate::Untouched => Ok(Value::Null),
                _ if !pod["metadata"]["deletionTimestamp"].is_null() => {
                    let now = json!({"gracePeriodSeconds": 0, "preconditions": {"uid": pod["metadata"]["uid"]}});
                    api.try_delete("Pod", name_of(pod), now)
                }
                fate if !pod["spec"]["nodeName"].is_null() => report(api, pod, fate),
                Fate::Unschedulable => refuse(api, pod, "1 Insufficient cpu"),
                _ if has_claims => schedule(api, pod),
                _ if binding => Ok(Value::Null),
                _ => refuse(api, pod, "pod has unbound immediate PersistentVolumeClaims"),
            }
        });
    }
}

fn tend_claim(api: &Api, claim: &Value) -> Result<Value, ApiError> {
    let (kind, name, spec) = ("PersistentVolumeClaim", name_of(claim), &claim["spec"]);
    if spec["volumeName"].is_null() {
        let uid = claim["metadata"]["uid"].as_str().unwrap();
        let bound = json!({"metadata": {"uid": uid}, "spec": {"volumeName": format!("pvc-{uid}")}});
        return api.try_patch(kind, name, bound);
    }
    let size = &spec["resources"]["requests"]["storage"];
    if claim["status"]["phase"] == "Bound" && claim["status"]["capacity"]["storage"] == *size {
        return Ok(Value::Null);
    }
    let status = json!({"phase": "Bound", "accessModes": spec["accessModes"], "capacity": {"storage": size}});
    set_status(api, kind, claim, status)
}

fn set_status(api: &Api, kind: &str, object: &Value, status: Value) -> Result<Value, ApiError> {
    let version = &object["metadata"]["resourceVersion"];
    let patch = json!({"metadata": {"resourceVersion": version}, "status": status});
    api.try_patch(kind, &format!("{}/status", name_of(object)), patch)
}

fn schedule(api: &Api, pod: &Value) -> Result<Value, ApiError> {
    let metadata = json!({"name": name_of(pod), "uid": pod["metadata"]["uid"]});
    let binding = json!({"metadata": metadata, "target": {"kind": "Node", "name": "stand-in"}});
    let path = format!("{}/{}/binding", api.path("Pod"), name_of(pod));
    api.request("POST", &path, Some(("application/json", &binding)))
}

fn refuse(api: &Api, pod: &Value, cause: &str) -> Result<Value, ApiError> {
    let message = format!("0/1 nodes are available: {cause}.");
    if condition(pod, "PodScheduled")["message"] == message {
        return Ok(Value::Null);
    }
    let unschedulable = json!({"type": "PodScheduled", "status": "False", "reason": "Unschedulable", "message": message});
    set_status(api, "Pod", pod, json!({"conditions": [unschedulable]}))
}

/// Reports what a kubelet would of a pod that has met `fate`, unless that stands already.
fn report(api: &Api, pod: &Value, fate: Fate) -> Result<Value, ApiError> {
    let now = format!("{:.0}", jiff::Timestamp::now());
    let waiting =
        |reason, message: &str| json!({"waiting": {"reason": reason, "message": message}});
    let image = &pod["spec"]["containers"][0]["image"];
    let (phase, state) = match fate {
        Fate::Ready | Fate::Unready => ("Running", json!({"running": {"startedAt": now}})),
        Fate::ImagePull => (
            "Pending",
            waiting(
                "ImagePullBackOff",
                &format!("Back-off pulling image {image}"),
            ),
        ),
        Fate::CrashLoop => (
            "Running",
            waiting(
                "CrashLoopBackOff",
                "back-off 5m0s restarting failed container",
            ),
        ),
        Fate::Unschedulable | Fate::Untouched => return Ok(Value::Null),
    };
    let (old, ready) = (&pod["status"], fate == Fate::Ready);
    let before = &old["containerStatuses"][0];
    let same_state = before["state"]["waiting"]["reason"] == state["waiting"]["reason"];
    if old["phase"] == phase && before["ready"] == ready && same_state {
        return Ok(Value::Null);
    }

    static NEXT_ADDRESS: AtomicU16 = AtomicU16::new(257);
    let address = old["podIP"].as_str().map(str::to_owned).unwrap_or_else(|| {
        let [high, low] = NEXT_ADDRESS.fetch_add(1, Ordering::Relaxed).to_be_bytes();
        format!("198.18.{high}.{low}")
    });
    let restarts =
        before["restartCount"].as_u64().unwrap_or(0) + u64::from(fate == Fate::CrashLoop);
    let container = |spec: &Value| {
        json!({
            "name": spec["name"], "image": spec["image"], "imageID": "", "state": state,
            "ready": ready, "started": state.get("running").is_some(), "restartCount": restarts,
        })
    };
    let containers: Vec<_> = pod["spec"]["containers"]
        .as_array()
        .unwrap()
        .iter()
        .map(container)
        .collect();
    let conditions = [("PodScheduled", true), ("Initialized", true), ("ContainersReady", ready), ("Ready", ready)]
        .map(|(kind, is)| json!({"type": kind, "status": if is { "True" } else { "False" }, "lastTransitionTime": now}));
    let status = json!({
        "phase": phase, "podIP": address, "podIPs": [{"ip": address}], "hostIP": "192.0.2.1",
        "conditions": conditions, "containerStatuses": containers,
    });
    set_status(api, "Pod", pod, status)
}
