//! Where backups are, and the keys to get there.

use std::collections::BTreeMap;

use common::truncate;
use k8s_openapi::ByteString;
use reqwest::Url;
use sha2::{Digest, Sha256};

use crate::backup::api::{BackupSource, S3};

/// The repository of a cluster that has its own Doris. Every other repository's name starts with it.
pub const REPOSITORY: &str = "doris_operator";

/// Alibaba's OSS and Tencent's COS refuse a bucket's name in the path.
const HOST_STYLE_ONLY: [&str; 2] = [".aliyuncs.com", ".myqcloud.com"];

/// An [`S3`] that has been checked, with its defaults filled in.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Location {
    pub bucket: String,
    /// The path has no slash at either end, and may be empty.
    pub path: String,
    /// A scheme, a host and perhaps a port.
    pub endpoint: String,
    pub region: String,
    pub path_style: bool,
    pub role_arn: Option<String>,
    pub secret: Option<String>,
    /// The name of the repository in Doris. It is part of every path in the bucket.
    pub repository: String,
}

impl Location {
    /// `field` is the path of `s3` in its object, for messages.
    pub fn new(field: &str, s3: &S3) -> Result<Self, String> {
        let given = |text: &Option<String>| {
            let text = text.as_deref().map(str::trim);
            text.filter(|text| !text.is_empty()).map(str::to_owned)
        };
        // Doris reads a location as a glob and as a URI, so few characters are safe in it.
        let check = |name: &str, text: &str, others: &str| {
            let allowed = |c: char| c.is_ascii_alphanumeric() || others.contains(c);
            if text.len() <= 512 && text.chars().all(allowed) {
                return Ok(text.to_owned());
            }
            Err(format!(
                "{field}.{name} may have up to 512 letters, digits and characters of \"{others}\", but is {:?}",
                truncate(text, 100)
            ))
        };
        let bucket = check("bucket", s3.bucket.trim(), "-._")?;
        if !bucket.starts_with(|c: char| c.is_ascii_alphanumeric()) {
            return Err(format!("{field}.bucket must be a bucket's name"));
        }
        let path = check(
            "path",
            given(&s3.path).unwrap_or_default().trim_matches('/'),
            "-._=/",
        )?;
        if !path.is_empty() && path.split('/').any(|part| matches!(part, "" | "." | "..")) {
            return Err(format!("{field}.path must have no empty, `.` or `..` part"));
        }
        let region = check(
            "region",
            given(&s3.region).as_deref().unwrap_or("us-east-1"),
            "-_",
        )?;
        let custom = given(&s3.endpoint);
        let endpoint = match &custom {
            // The endpoint is not quoted, because a URL can hold a password.
            Some(text) => origin(text).ok_or(format!(
                "{field}.endpoint must be a URL such as https://s3.example.com:9000, with no login or path"
            ))?,
            None => amazon("s3", &region),
        };
        let refuses_paths = HOST_STYLE_ONLY.iter().any(|end| endpoint.ends_with(end));
        // A name with a dot does not match the wildcard in a certificate.
        let usual = !refuses_paths && (custom.is_some() || bucket.contains('.'));
        // An IP address can have no name before it.
        let has_no_host = origin(&in_host(&endpoint, &bucket)).is_none();
        let optional = |name, text, others| {
            given(text)
                .map(|text| check(name, &text, others))
                .transpose()
        };
        Ok(Self {
            bucket,
            path,
            endpoint,
            region,
            path_style: s3.path_style.unwrap_or(usual) || has_no_host,
            role_arn: optional("roleArn", &s3.role_arn, "-_:/+=,.@")?,
            secret: optional("credentialsSecret", &s3.credentials_secret, "-.")?,
            repository: REPOSITORY.to_owned(),
        })
    }

    pub fn of(field: &str, source: &BackupSource) -> Result<Self, String> {
        let mut location = Self::new(field, &source.s3)?;
        if let Some(name) = &source.repository {
            location.repository.clone_from(name);
        }
        Ok(location)
    }

    /// The endpoint, with the bucket's name in it unless that goes into the path.
    pub fn bucket_endpoint(&self) -> String {
        match self.path_style {
            true => self.endpoint.clone(),
            false => in_host(&self.endpoint, &self.bucket),
        }
    }

    /// The location as a URL, as in `s3://bucket/path`.
    pub fn url(&self) -> String {
        format!("s3://{}/{}", self.bucket, self.path)
            .trim_end_matches('/')
            .to_owned()
    }

    /// The folder in the bucket that holds all of one snapshot, and nothing else.
    pub fn folder_of(&self, label: &str) -> String {
        format!("{}/__ss_{label}", self.folder())
    }

    /// Our file beside that snapshot. It is written first, and Doris refuses a label whose folder exists.
    pub fn definitions_of(&self, label: &str) -> String {
        format!("{}/definitions/{label}.json", self.folder())
    }

    pub fn folder(&self) -> String {
        let folder = format!("{}/__palo_repository_{}", self.path, self.repository);
        folder.trim_start_matches('/').to_owned()
    }

    /// The properties of `CREATE REPOSITORY`.
    pub fn properties(&self, keys: Option<&Keys>) -> Vec<(&'static str, String)> {
        let all = [
            ("s3.endpoint", Some(self.endpoint.clone())),
            ("s3.region", Some(self.region.clone())),
            ("s3.access_key", keys.map(|keys| keys.access.clone())),
            ("s3.secret_key", keys.map(|keys| keys.secret.clone())),
            ("s3.session_token", keys.and_then(|keys| keys.token.clone())),
            ("s3.role_arn", self.role_arn.clone()),
            ("use_path_style", Some(self.path_style.to_string())),
        ];
        all.into_iter()
            .filter_map(|(name, value)| Some((name, value?)))
            .collect()
    }
}

/// Clusters that share FEs must not share a repository, so one that joins another's has its own.
pub fn repository_of_guest(cluster: &common::Key) -> String {
    format!(
        "{REPOSITORY}_{}",
        hex::encode(&Sha256::digest(cluster.to_string())[..6])
    )
}

/// Amazon's endpoint for `service`.
pub fn amazon(service: &str, region: &str) -> String {
    let end = if region.starts_with("cn-") { ".cn" } else { "" };
    format!("https://{service}.{region}.amazonaws.com{end}")
}

fn in_host(endpoint: &str, bucket: &str) -> String {
    endpoint.replacen("://", &format!("://{bucket}."), 1)
}

/// `text` as a scheme, a host and perhaps a port, if it has no more than those.
pub fn origin(text: &str) -> Option<String> {
    let url = Url::parse(text).ok()?;
    let origin = url.origin().ascii_serialization();
    let is_bare = url.as_str().trim_end_matches('/') == origin;
    (is_bare && matches!(url.scheme(), "http" | "https")).then_some(origin)
}

/// S3 credentials. They have no `Debug`, so that they cannot reach a log.
#[derive(Clone)]
pub struct Keys {
    pub access: String,
    pub secret: String,
    pub token: Option<String>,
}

impl Keys {
    /// Reads the keys from the data of the Secret `name`.
    pub fn new(name: &str, data: &BTreeMap<String, ByteString>) -> Result<Self, String> {
        let optional = |key: &str| {
            let bytes = data.get(key).map_or(&[][..], |value| value.0.trim_ascii());
            if !bytes.iter().all(u8::is_ascii_graphic) {
                return Err(format!(
                    "Secret {name}: {key} must be one word of plain ASCII, with no byte order mark"
                ));
            }
            Ok((!bytes.is_empty()).then(|| String::from_utf8_lossy(bytes).into_owned()))
        };
        let required = |key| optional(key)?.ok_or(format!("Secret {name} has no key {key}"));
        Ok(Self {
            access: required("AWS_ACCESS_KEY_ID")?,
            secret: required("AWS_SECRET_ACCESS_KEY")?,
            token: optional("AWS_SESSION_TOKEN")?,
        })
    }

    pub fn values(&self) -> Vec<&str> {
        [&self.access, &self.secret]
            .into_iter()
            .chain(&self.token)
            .map(String::as_str)
            .collect()
    }

    /// Replaces another program's message if it repeats a key. All of it goes, because a gap in
    /// known words would show what a short key is.
    pub fn withhold(&self, message: &mut String) {
        if self.values().iter().any(|key| message.contains(key)) {
            "the message holds an S3 key, so it is not shown".clone_into(message);
        }
    }
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    use super::*;

    fn location(s3: Value) -> Result<Location, String> {
        Location::new("s3", &serde_json::from_value(s3).unwrap())
    }

    #[test]
    fn a_bucket_alone_means_amazon_and_an_endpoint_means_path_style() {
        let amazon = location(json!({"bucket": "b", "region": "eu-west-1"})).unwrap();
        assert_eq!(
            (&*amazon.endpoint, amazon.path_style),
            ("https://s3.eu-west-1.amazonaws.com", false)
        );
        assert_eq!(amazon.url(), "s3://b");
        assert_eq!(
            amazon.folder_of("l"),
            "__palo_repository_doris_operator/__ss_l"
        );
        assert_eq!(amazon.properties(None).len(), 3);

        let own = location(json!({"bucket": "b", "path": "/x/y/", "endpoint": "http://s3:9000/"}))
            .unwrap();
        assert_eq!((&*own.endpoint, own.path_style), ("http://s3:9000", true));
        assert_eq!(own.url(), "s3://b/x/y");
    }

    #[test]
    fn the_bucket_goes_where_its_server_takes_it() {
        for (s3, url) in [
            (
                json!({"bucket": "a.b"}),
                "https://s3.us-east-1.amazonaws.com",
            ),
            (
                json!({"bucket": "b", "endpoint": "https://oss-cn-beijing.aliyuncs.com"}),
                "https://b.oss-cn-beijing.aliyuncs.com",
            ),
            (
                json!({"bucket": "b", "endpoint": "https://cos.ap-beijing.myqcloud.com"}),
                "https://b.cos.ap-beijing.myqcloud.com",
            ),
            (
                json!({"bucket": "b", "endpoint": "http://192.0.2.1:9000", "pathStyle": false}),
                "http://192.0.2.1:9000",
            ),
            (
                json!({"bucket": "b", "endpoint": "http://[2001:db8::1]", "pathStyle": false}),
                "http://[2001:db8::1]",
            ),
        ] {
            assert_eq!(location(s3).unwrap().bucket_endpoint(), url);
        }
    }

    #[test]
    fn a_bad_field_is_named() {
        for (field, value) in [
            ("bucket", "s3://b"),
            ("bucket", ""),
            ("path", "a/../b"),
            ("path", "a*"),
            ("region", "a\"b"),
            ("endpoint", "minio:9000"),
            ("endpoint", "https://user:hunter2@s3"),
            ("endpoint", "https://s3/bucket"),
            ("credentialsSecret", "../x"),
        ] {
            let mut s3 = json!({"bucket": "b"});
            s3[field] = value.into();
            let message = location(s3).unwrap_err();
            assert!(
                message.starts_with(&format!("s3.{field} ")) && !message.contains("hunter2"),
                "{message}"
            );
        }
    }

    #[test]
    fn a_key_loses_its_line_ending_and_other_damage_is_named() {
        let keys = |secret: &str| {
            let pairs = [
                ("AWS_ACCESS_KEY_ID", "id\n"),
                ("AWS_SECRET_ACCESS_KEY", secret),
            ];
            Keys::new(
                "s",
                &pairs
                    .map(|(key, value)| (key.into(), ByteString(value.into())))
                    .into(),
            )
        };
        assert_eq!(keys("k/+\r\n").unwrap().values(), ["id", "k/+"]);
        assert_eq!(
            keys("").err().unwrap(),
            "Secret s has no key AWS_SECRET_ACCESS_KEY"
        );
        assert!(keys("\u{feff}k").err().unwrap().contains("byte order mark"));
    }
}
