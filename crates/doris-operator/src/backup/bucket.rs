//! What Doris has no statement for: deleting snapshots, and our files beside them.

use std::time::Duration;

use common::{describe, truncate};
use futures::{StreamExt, TryStreamExt};
use object_store::aws::{AmazonS3, AmazonS3Builder, AmazonS3ConfigKey};
use object_store::list::{PaginatedListOptions, PaginatedListStore};
use object_store::path::Path;
use object_store::{ObjectStore, ObjectStoreExt, RetryConfig};
use serde::Serialize;
use serde::de::DeserializeOwned;

use super::bucket_client::BucketClient;
use crate::backup::model::{Keys, Location, REPOSITORY, amazon, label_start};

/// The definitions of one database are in memory as a whole.
const MAX_DEFINITIONS: u64 = 16 << 20;
/// The definitions are read in parts that fit a reply.
const PART: u64 = 2 << 20;

pub struct Bucket {
    store: AmazonS3,
    location: Location,
    keys: Option<Keys>,
}

impl Bucket {
    /// Without `keys`, the bucket is reached with the role of the operator's pod, at Amazon or at one
    /// of `role_endpoints`.
    pub fn open(
        location: Location,
        keys: Option<Keys>,
        role_endpoints: &[String],
    ) -> Result<Self, String> {
        let mut builder = match &keys {
            Some(keys) => AmazonS3Builder::new()
                .with_access_key_id(&keys.access)
                .with_secret_access_key(&keys.secret),
            None => {
                let builder = with_own_role(AmazonS3Builder::from_env(), &location)?;
                check_trusted(&location, role_endpoints)?;
                builder
            }
        };
        if let Some(token) = keys.as_ref().and_then(|keys| keys.token.as_ref()) {
            builder = builder.with_token(token);
        }
        let client = BucketClient::new().map_err(|error| describe(&error))?;
        let retry = RetryConfig {
            max_retries: 2,
            retry_timeout: Duration::from_secs(10),
            ..RetryConfig::default()
        };
        let store = builder
            .with_bucket_name(&location.bucket)
            .with_region(&location.region)
            .with_config(AmazonS3ConfigKey::S3Endpoint, location.bucket_endpoint())
            .with_http_connector(client)
            .with_virtual_hosted_style_request(!location.path_style)
            .with_allow_http(location.endpoint.starts_with("http:"))
            // Several S3 servers do not have the call that deletes many objects.
            .with_disable_bulk_delete(true)
            .with_retry(retry)
            .build()
            .map_err(|error| describe(&error))?;
        Ok(Self {
            store,
            location,
            keys,
        })
    }

    /// Whether the snapshot has its info file, which Doris writes last.
    pub async fn has_snapshot(&self, label: &str) -> Result<bool, String> {
        Ok(!self.info_files(label).await?.is_empty())
    }

    /// Deletes the info file first, so that Doris never takes what is left for a whole snapshot.
    pub async fn delete_snapshot(&self, label: &str) -> Result<(), String> {
        let info = futures::stream::iter(self.info_files(label).await?).map(Ok);
        let rest = self.store.list(Some(&self.folder(label)?));
        let ours = futures::stream::iter([Ok(self.definitions(label)?)]);
        for files in [
            info.boxed(),
            rest.map_ok(|file| file.location).boxed(),
            ours.boxed(),
        ] {
            let deleted = self
                .store
                .delete_stream(files)
                .try_for_each(|_| async { Ok(()) });
            deleted.await.map_err(|error| self.explain(&error))?;
        }
        Ok(())
    }

    pub async fn write_definitions(
        &self,
        label: &str,
        definitions: &impl Serialize,
    ) -> Result<(), String> {
        let text = serde_json::to_vec(definitions).map_err(|error| error.to_string())?;
        if text.len() as u64 > MAX_DEFINITIONS {
            return Err(format!("they have over {} MiB", MAX_DEFINITIONS >> 20));
        }
        let written = self.store.put(&self.definitions(label)?, text.into()).await;
        written.map(drop).map_err(|error| self.explain(&error))
    }

    /// `None` for a backup that has none.
    pub async fn read_definitions<T: DeserializeOwned>(
        &self,
        label: &str,
    ) -> Result<Option<T>, String> {
        let path = self.definitions(label)?;
        let size = match self.store.head(&path).await {
            Err(object_store::Error::NotFound { .. }) => return Ok(None),
            found => found.map_err(|error| self.explain(&error))?.size,
        };
        let mut text = Vec::new();
        for start in (0..size.min(MAX_DEFINITIONS)).step_by(PART as usize) {
            let part = self
                .store
                .get_range(&path, start..size.min(start + PART))
                .await;
            text.extend(part.map_err(|error| self.explain(&error))?);
        }
        let read = serde_json::from_slice(&text);
        read.map(Some).map_err(|_| format!("{path} is damaged"))
    }

    /// The repository that has `backup`, or else any of ours.
    pub async fn find_repository(&self, backup: &str) -> Option<String> {
        let start = Location {
            repository: REPOSITORY.to_owned(),
            ..self.location.clone()
        }
        .folder();
        let folders = self.folders(&start).await?;
        let name = |folder: &Path| {
            Some(
                folder
                    .filename()?
                    .strip_prefix("__palo_repository_")?
                    .to_owned(),
            )
        };
        for folder in folders.iter().take(100).filter(|_| folders.len() > 1) {
            let snapshots = self
                .folders(&format!("{folder}/__ss_{}", label_start(backup)))
                .await?;
            if !snapshots.is_empty() {
                return name(folder);
            }
        }
        name(folders.first()?)
    }

    async fn folders(&self, prefix: &str) -> Option<Vec<Path>> {
        let options = PaginatedListOptions {
            delimiter: Some("/".into()),
            ..PaginatedListOptions::default()
        };
        let page = self.store.list_paginated(Some(prefix), options).await;
        Some(page.ok()?.result.common_prefixes)
    }

    fn definitions(&self, label: &str) -> Result<Path, String> {
        Path::parse(self.location.definitions_of(label)).map_err(|error| error.to_string())
    }

    async fn info_files(&self, label: &str) -> Result<Vec<Path>, String> {
        let prefix = format!("{}/__info_", self.folder(label)?);
        let page = (self.store).list_paginated(Some(&prefix), PaginatedListOptions::default());
        let files = page.await.map_err(|error| self.explain(&error))?.result;
        Ok(files.objects.into_iter().map(|it| it.location).collect())
    }

    fn folder(&self, label: &str) -> Result<Path, String> {
        Path::parse(self.location.folder_of(label)).map_err(|error| error.to_string())
    }

    fn explain(&self, error: &object_store::Error) -> String {
        let mut cause = cause_in(&describe(error)).to_owned();
        if let Some(keys) = &self.keys {
            keys.withhold(&mut cause);
        }
        format!(
            "{} at {}: {}",
            self.location.url(),
            self.location.endpoint,
            truncate(&cause, 512)
        )
    }
}

/// With no credentials in the environment, the library would ask for the node's role. That role
/// was never given to this operator, so it is not used.
fn with_own_role(builder: AmazonS3Builder, location: &Location) -> Result<AmazonS3Builder, String> {
    use AmazonS3ConfigKey as Key;
    let sources: [&[Key]; 4] = [
        &[Key::AccessKeyId],
        &[Key::WebIdentityTokenFile, Key::RoleArn],
        &[Key::ContainerCredentialsRelativeUri],
        &[
            Key::ContainerCredentialsFullUri,
            Key::ContainerAuthorizationTokenFile,
        ],
    ];
    let is_set = |key: &Key| builder.get_config_value(key).is_some();
    if sources.iter().any(|source| source.iter().all(is_set)) {
        return Ok(match is_set(&Key::StsEndpoint) {
            true => builder,
            false => builder.with_config(Key::StsEndpoint, amazon("sts", &location.region)),
        });
    }
    Err(
        "s3.credentialsSecret is not set, and the operator's pod has no AWS role of its own: \
         give its ServiceAccount a role that may list and delete in the bucket"
            .to_owned(),
    )
}

/// Each request carries the role's session token.
fn check_trusted(location: &Location, role_endpoints: &[String]) -> Result<(), String> {
    let endpoint = &location.endpoint;
    if *endpoint == amazon("s3", &location.region) || role_endpoints.contains(endpoint) {
        return Ok(());
    }
    Err(format!(
        "s3.credentialsSecret is not set, and the operator may not use its own role at {endpoint}: \
         set the Secret, or add the endpoint to the chart's roleEndpoints"
    ))
}

/// The cause in an error's text, without the URL and the time taken, which differ each time, and
/// without a listing's text.
fn cause_in(text: &str) -> &str {
    match text.rsplit_once(" - ") {
        _ if text.contains("invalid list response") || text.contains("Encountered object") => {
            "the reply is not an S3 listing"
        }
        Some((_, cause)) => cause,
        None => text,
    }
}

#[cfg(test)]
mod tests {
    use std::io::{BufRead, BufReader, Write};
    use std::net::TcpListener;
    use std::sync::mpsc;

    use serde_json::{Value, json};

    use super::*;

    fn location(mut s3: Value) -> Location {
        s3["bucket"] = "b".into();
        Location::new("s3", &serde_json::from_value(s3).unwrap()).unwrap()
    }

    /// Asks a server that gives one reply to everything. Gives the error and the requests' lines.
    async fn ask(status: &'static str, body: String) -> (String, Vec<String>) {
        #[allow(deprecated)]
        let _ = rustls::crypto::ring::default_provider().install_default();
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let endpoint = format!("http://{}", listener.local_addr().unwrap());
        let (send, requests) = mpsc::channel();
        std::thread::spawn(move || {
            for stream in listener.incoming().flatten() {
                let lines = BufReader::new(&stream).lines().map_while(Result::ok);
                let head: Vec<_> = lines.take_while(|line| !line.is_empty()).collect();
                send.send(head[0].clone()).unwrap();
                let fields = "Location: /moved\r\nConnection: close";
                let _ = write!(&stream, "HTTP/1.1 {status}\r\n{fields}\r\n\r\n{body}");
            }
        });
        let keys = Keys {
            access: "AKIA1".into(),
            secret: "hunter2".into(),
            token: None,
        };
        let bucket = Bucket::open(location(json!({"endpoint": endpoint})), Some(keys), &[]);
        let error = bucket.unwrap().delete_snapshot("l").await.unwrap_err();
        (error, requests.try_iter().collect())
    }

    #[tokio::test]
    async fn a_redirect_is_not_followed() {
        let (error, requests) = ask("307 Temporary Redirect", String::new()).await;
        assert!(error.contains("307"), "{error}");
        assert!(matches!(&requests[..], [only] if only.starts_with("GET /b?")));
    }

    #[tokio::test]
    async fn a_reply_is_bounded_and_never_quoted() {
        let refusal = "<Error><Code>AccessDenied</Code><Message>private</Message></Error>";
        let size = "<ListBucketResult><Contents><Size>private</Size></Contents></ListBucketResult>";
        for (status, body, words) in [
            ("403 Forbidden", refusal.to_owned(), "AccessDenied"),
            ("400 Bad Request", "private".to_owned(), "400"),
            ("200 OK", size.to_owned(), "not an S3 listing"),
            ("200 OK", "private".repeat(1 << 20), "length limit"),
        ] {
            let (error, _) = ask(status, body).await;
            assert!(
                error.contains(words) && !error.contains("private"),
                "{error}"
            );
        }
    }

    #[test]
    fn without_keys_the_nodes_role_is_never_used() {
        let china = location(json!({"region": "cn-north-1"}));
        let half = AmazonS3Builder::new().with_config(AmazonS3ConfigKey::RoleArn, "arn");
        let refusal = with_own_role(half.clone(), &china).unwrap_err();
        assert!(refusal.contains("ServiceAccount"));
        let whole = half.with_config(AmazonS3ConfigKey::WebIdentityTokenFile, "/t");
        let sts = with_own_role(whole, &china).unwrap();
        let sts = sts.get_config_value(&AmazonS3ConfigKey::StsEndpoint);
        assert_eq!(sts.unwrap(), "https://sts.cn-north-1.amazonaws.com.cn");
    }

    #[test]
    fn the_operators_role_goes_only_to_amazon_and_to_listed_endpoints() {
        let listed = ["https://s3.example.com".to_owned()];
        let is_trusted = |s3| check_trusted(&location(s3), &listed).is_ok();
        assert!(is_trusted(json!({"region": "eu-west-1"})));
        assert!(is_trusted(json!({"endpoint": "https://s3.example.com/"})));
        assert!(!is_trusted(json!({"endpoint": "https://s3.example.org"})));
    }
}
