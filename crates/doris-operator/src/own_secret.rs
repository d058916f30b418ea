//! A Secret that the operator writes. It is read from the API server, and no message quotes it.

use common::Key;
use common::retry::Failure;
use k8s_openapi::ByteString;
use k8s_openapi::api::core::v1::Secret;
use k8s_openapi::apimachinery::pkg::apis::meta::v1::OwnerReference;
use kube::api::{ApiResource, ObjectMeta, PostParams};
use kube::{Api, Client, ResourceExt};

use crate::reason::Reason;

/// This label holds the kind of the object that the Secret was made for.
const MADE_FOR: &str = "doris.selectdb.com/made-for";

/// 128 random bits, in characters that need no quoting anywhere.
pub fn random_password() -> Result<String, Failure> {
    let mut bytes = [0; 16];
    getrandom::fill(&mut bytes).map_err(|error| {
        Failure::retry(
            Reason::PasswordsNotSet,
            format!("no random numbers: {error}"),
        )
    })?;
    Ok(hex::encode(bytes))
}

/// The object that a Secret belongs to.
#[derive(Clone, PartialEq)]
pub struct Owner {
    pub resource: ApiResource,
    /// The owner's name, namespace and UID, and no other metadata.
    pub meta: ObjectMeta,
}

impl Owner {
    pub fn new(resource: ApiResource, meta: &ObjectMeta) -> Self {
        let meta = ObjectMeta {
            name: meta.name.clone(),
            namespace: meta.namespace.clone(),
            uid: meta.uid.clone(),
            ..ObjectMeta::default()
        };
        Self { resource, meta }
    }

    pub fn key(&self) -> Key {
        Key::of(&self.meta)
    }

    fn reference(&self) -> OwnerReference {
        OwnerReference {
            api_version: self.resource.api_version.clone(),
            kind: self.resource.kind.clone(),
            name: self.key().name,
            uid: self.meta.uid.clone().unwrap_or_default(),
            controller: Some(true),
            block_owner_deletion: None,
        }
    }
}

pub struct OwnSecret {
    api: Api<Secret>,
    secret: Secret,
}

impl OwnSecret {
    /// Only a new Secret gets `owner`. Where owners are enforced, changing them takes the right to
    /// delete Secrets.
    pub async fn open(
        client: &Client,
        namespace: &str,
        name: String,
        owner: Option<&Owner>,
    ) -> Result<Self, Failure> {
        let api = Api::<Secret>::namespaced(client.clone(), namespace);
        let found = api.get_opt(&name).await;
        let found = found.map_err(|error| failure("reading", &name, &error))?;
        let metadata = ObjectMeta {
            name: Some(name),
            labels: owner.map(|it| [(MADE_FOR.to_owned(), it.resource.kind.clone())].into()),
            owner_references: owner.map(|it| vec![it.reference()]),
            ..ObjectMeta::default()
        };
        let secret = found.unwrap_or(Secret {
            metadata,
            ..Secret::default()
        });
        Ok(Self { api, secret })
    }

    /// Fails if the Secret is another's. One that a restore of the namespace left with no owner is ours.
    pub async fn of(client: &Client, name: String, owner: &Owner) -> Result<Self, Failure> {
        let opened = Self::open(client, &owner.key().namespace, name, Some(owner)).await?;
        let is_ours = opened.secret.labels().get(MADE_FOR) == Some(&owner.resource.kind);
        match is_ours && !opened.has_other_owner(owner) {
            true => Ok(opened),
            false => Err(opened.name_taken()),
        }
    }

    pub fn exists(&self) -> bool {
        self.secret.metadata.uid.is_some()
    }

    pub fn has_other_owner(&self, owner: &Owner) -> bool {
        let mut owners = self.secret.owner_references().iter();
        owners.any(|it| Some(&it.uid) != owner.meta.uid.as_ref())
    }

    pub fn get(&self, key: &str) -> Option<&str> {
        str::from_utf8(&self.secret.data.as_ref()?.get(key)?.0).ok()
    }

    pub fn name_taken(&self) -> Failure {
        let name = self.secret.name_any();
        let message = format!(
            "the operator needs the name {name} for a Secret of its own, but another Secret has it"
        );
        Failure::retry(Reason::NameTaken, message)
    }

    /// Writes only a change, and fails if the Secret has changed since it was read.
    pub async fn write(
        &mut self,
        data: impl IntoIterator<Item = (&'static str, String)>,
    ) -> Result<(), Failure> {
        let entry = |(key, text): (&str, String)| (key.to_owned(), ByteString(text.into()));
        let data = Some(data.into_iter().map(entry).collect());
        if self.secret.data == data {
            return Ok(());
        }
        self.secret.data = data;
        let (name, options) = (self.secret.name_any(), PostParams::default());
        let written = match self.exists() {
            true => self.api.replace(&name, &options, &self.secret).await,
            false => self.api.create(&options, &self.secret).await,
        };
        self.secret = written.map_err(|error| failure("writing", &name, &error))?;
        Ok(())
    }
}

/// A webhook's refusal can quote the Secret, so only the API server's code is shown.
fn failure(doing: &str, name: &str, error: &kube::Error) -> Failure {
    let doing = format!("{doing} Secret {name}");
    let mut failure = Failure::api(&doing, error);
    if let kube::Error::Api(status) = error {
        failure.message = format!("{doing}: {} (HTTP {})", failure.reason, status.code);
    }
    failure
}
