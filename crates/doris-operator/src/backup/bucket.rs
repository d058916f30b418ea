//! Deletes snapshots from a bucket. Doris has no statement for that.

use std::time::Duration;

use common::{describe, truncate};
use futures::{StreamExt, TryStreamExt};
use object_store::aws::{AmazonS3, AmazonS3Builder, AmazonS3ConfigKey};
use object_store::path::Path;
use object_store::{ObjectStore, RetryConfig};

use crate::backup::model::{Keys, Location};

pub struct Bucket {
    store: AmazonS3,
    location: Location,
    keys: Option<Keys>,
}

impl Bucket {
    /// Without `keys`, it uses the role of the operator's pod.
    pub fn open(location: Location, keys: Option<Keys>) -> Result<Self, String> {
        let mut builder = match &keys {
            Some(keys) => AmazonS3Builder::new()
                .with_access_key_id(&keys.access)
                .with_secret_access_key(&keys.secret),
            None => with_own_role(AmazonS3Builder::from_env())?,
        };
        if let Some(token) = keys.as_ref().and_then(|keys| keys.token.as_ref()) {
            builder = builder.with_token(token);
        }
        let endpoint = match location.path_style {
            true => location.endpoint.clone(),
            false => location
                .endpoint
                .replacen("://", &format!("://{}.", location.bucket), 1),
        };
        let retry = RetryConfig {
            max_retries: 2,
            retry_timeout: Duration::from_secs(10),
            ..RetryConfig::default()
        };
        let store = builder
            .with_bucket_name(&location.bucket)
            .with_region(&location.region)
            .with_config(AmazonS3ConfigKey::S3Endpoint, endpoint)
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
        for files in [info.boxed(), rest.map_ok(|file| file.location).boxed()] {
            let deleted = self
                .store
                .delete_stream(files)
                .try_for_each(|_| async { Ok(()) });
            deleted.await.map_err(|error| self.explain(&error))?;
        }
        Ok(())
    }

    async fn info_files(&self, label: &str) -> Result<Vec<Path>, String> {
        let listed = self
            .store
            .list_with_delimiter(Some(&self.folder(label)?))
            .await;
        let files = listed
            .map_err(|error| self.explain(&error))?
            .objects
            .into_iter();
        let is_info = |path: &Path| {
            path.filename()
                .is_some_and(|name| name.starts_with("__info_"))
        };
        Ok(files.map(|file| file.location).filter(is_info).collect())
    }

    fn folder(&self, label: &str) -> Result<Path, String> {
        Path::parse(self.location.folder_of(label)).map_err(|error| error.to_string())
    }

    fn explain(&self, error: &object_store::Error) -> String {
        let mut cause = cause_in(&describe(error));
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
fn with_own_role(builder: AmazonS3Builder) -> Result<AmazonS3Builder, String> {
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
        return Ok(builder);
    }
    Err(
        "s3.credentialsSecret is not set, and the operator's pod has no AWS role of its own: \
         give its ServiceAccount a role that may list and delete in the bucket"
            .to_owned(),
    )
}

/// Only the code and the message of S3's reply. The rest can repeat a key, and differs each time.
fn cause_in(text: &str) -> String {
    let element = |name| Some(text.split_once(&format!("<{name}>"))?.1.split_once('<')?.0);
    match (element("Code"), element("Message")) {
        (Some(code), Some(message)) => format!("{code}: {message}"),
        (Some(code), None) => code.to_owned(),
        _ => text.rsplit(" - ").next().unwrap_or(text).to_owned(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn without_keys_the_nodes_role_is_never_used() {
        let half = AmazonS3Builder::new().with_config(AmazonS3ConfigKey::RoleArn, "arn");
        assert!(
            with_own_role(half.clone())
                .unwrap_err()
                .contains("ServiceAccount")
        );
        assert!(
            with_own_role(half.with_config(AmazonS3ConfigKey::WebIdentityTokenFile, "/t")).is_ok()
        );
    }

    #[test]
    fn the_key_in_a_refusal_is_left_out() {
        let reply = "403: <Error><Code>InvalidAccessKeyId</Code><Message>No such key.</Message><AWSAccessKeyId>AKIA1</AWSAccessKeyId></Error>";
        assert_eq!(cause_in(reply), "InvalidAccessKeyId: No such key.");
    }
}
