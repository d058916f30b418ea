//! An S3 server on loopback. It is moto, and it checks every request's key, signature and rights.

use std::io::{Read, Write};
use std::net::{SocketAddr, TcpStream};
use std::process::Command;
use std::sync::LazyLock;

use futures::TryStreamExt;
use object_store::aws::{AmazonS3, AmazonS3Builder};
use object_store::{ObjectStore, ObjectStoreExt};
use serde_json::{Value, json};
use tokio::runtime::{Builder, Runtime};

use crate::harness::{PATIENCE, Server, free_address, http_get, wait_within};
use crate::{doris, tools};

const BUCKET: &str = "backups";
/// Doris 2.1 signs the user agent, as Amazon allows. moto would leave it out, and refuse the signature.
const MOTO: &str = "import botocore.auth, moto.server; \
    botocore.auth.SIGNED_HEADERS_BLACKLIST.remove('user-agent'); moto.server.main()";

#[derive(Clone)]
pub struct Keys {
    pub access: String,
    pub secret: String,
}

impl Keys {
    /// A Secret for `s3.credentialsSecret`.
    pub fn secret(&self, name: &str) -> Value {
        doris::secret(
            name,
            json!({"AWS_ACCESS_KEY_ID": self.access, "AWS_SECRET_ACCESS_KEY": self.secret}),
        )
    }
}

/// It has one bucket. Each test uses a folder of its own.
pub struct S3 {
    pub keys: Keys,
    /// These may read and write, but not delete.
    pub keys_without_delete: Keys,
    address: SocketAddr,
    _server: Server,
}

impl S3 {
    pub fn shared() -> &'static Self {
        static SHARED: LazyLock<S3> = LazyLock::new(S3::start);
        &SHARED
    }

    fn start() -> Self {
        let address = free_address();
        let mut command = Command::new(tools::program("s3", "python"));
        command.args(["-c", MOTO]);
        command.args(["-H", "127.0.0.1", "-p", &address.port().to_string()]);
        command.env("AWS_EC2_METADATA_DISABLED", "true");
        // Without its compiled files, every start takes several times as long.
        command.env_remove("PYTHONDONTWRITEBYTECODE");
        let server = Server::start("moto", command);
        wait_within(5 * PATIENCE, "moto", || {
            assert_eq!(server.exit_status(), None);
            http_get(address, "/moto-api/").ok_or_else(String::new)
        });
        send(address, &format!("PUT /{BUCKET}"), "s3", "");
        let keys = user(address, "full", &["s3:*"]);
        let keys_without_delete = user(address, "careful", &["s3:Get*", "s3:Put*", "s3:List*"]);
        // From here on, no request goes unchecked.
        send(address, "POST /moto-api/reset-auth", "", "0");
        Self {
            keys,
            keys_without_delete,
            address,
            _server: server,
        }
    }

    pub fn endpoint(&self) -> String {
        format!("http://{}", self.address)
    }

    /// A spec's `s3`, with the keys in the Secret `s3`.
    pub fn spec(&self, path: &str) -> Value {
        json!({"bucket": BUCKET, "path": path, "endpoint": self.endpoint(), "credentialsSecret": "s3"})
    }

    pub fn store(&self) -> Store {
        Store::new(&self.endpoint(), BUCKET, &self.keys)
    }
}

fn user(address: SocketAddr, name: &str, actions: &[&str]) -> Keys {
    let iam = |action: &str| {
        send(
            address,
            "POST /",
            "iam",
            &format!("Version=2010-05-08&UserName={name}&Action={action}"),
        )
    };
    let policy = json!({"Version": "2012-10-17", "Statement": [{"Effect": "Allow", "Action": actions, "Resource": "*"}]});
    iam("CreateUser");
    iam(&format!(
        "PutUserPolicy&PolicyName=p&PolicyDocument={policy}"
    ));
    let reply = iam("CreateAccessKey");
    let element = |name: &str| {
        let (_, rest) = reply.split_once(&format!("<{name}>")).unwrap();
        rest.split('<').next().unwrap().to_owned()
    };
    Keys {
        access: element("AccessKeyId"),
        secret: element("SecretAccessKey"),
    }
}

/// An unsigned request. The server reads only the service's name from its credential.
fn send(address: SocketAddr, line: &str, service: &str, body: &str) -> String {
    let mut request = format!(
        "{line} HTTP/1.0\r\nHost: {address}\r\nContent-Length: {}\r\n",
        body.len()
    );
    if service == "iam" {
        request += "Content-Type: application/x-www-form-urlencoded\r\n";
    }
    if !service.is_empty() {
        request += &format!(
            "Authorization: AWS4-HMAC-SHA256 Credential=x/20250101/us-east-1/{service}/aws4_request, SignedHeaders=host, Signature=x\r\n"
        );
    }
    let (mut stream, mut reply) = (TcpStream::connect(address).unwrap(), String::new());
    write!(stream, "{request}\r\n{body}").unwrap();
    stream.read_to_string(&mut reply).unwrap();
    assert_eq!(reply.split(' ').nth(1), Some("200"), "{line}: {reply}");
    reply
}

/// A blocking client for one bucket.
#[derive(Clone)]
pub struct Store(AmazonS3);

impl Store {
    pub fn new(endpoint: &str, bucket: &str, keys: &Keys) -> Self {
        assert!(
            endpoint.starts_with("http://127.0.0.1:"),
            "{endpoint} is not on loopback"
        );
        crate::runtime();
        let builder = AmazonS3Builder::new()
            .with_endpoint(endpoint)
            .with_allow_http(true)
            .with_bucket_name(bucket)
            .with_access_key_id(&keys.access)
            .with_secret_access_key(&keys.secret);
        Self(builder.build().unwrap())
    }

    /// The keys under `folder`, in order.
    pub fn list(&self, folder: &str) -> Result<Vec<String>, String> {
        block_on(async {
            self.0
                .list(Some(&folder.into()))
                .map_ok(|file| file.location.to_string())
                .try_collect()
                .await
        })
    }

    pub fn get(&self, key: &str) -> Result<String, String> {
        let bytes = block_on(async { self.0.get(&key.into()).await?.bytes().await })?;
        Ok(String::from_utf8_lossy(&bytes).into_owned())
    }

    pub fn put(&self, key: &str, text: &str) -> Result<(), String> {
        block_on(self.0.put(&key.into(), text.to_owned().into())).map(drop)
    }

    pub fn delete(&self, key: &str) -> Result<(), String> {
        block_on(self.0.delete(&key.into()))
    }
}

/// The stand-in FE calls this from a thread of the harness's runtime, so it needs another.
fn block_on<T: Send>(
    work: impl Future<Output = object_store::Result<T>> + Send,
) -> Result<T, String> {
    static RUNTIME: LazyLock<Runtime> = LazyLock::new(|| {
        Builder::new_multi_thread()
            .worker_threads(1)
            .enable_all()
            .build()
            .unwrap()
    });
    let done = std::thread::scope(|scope| scope.spawn(|| RUNTIME.block_on(work)).join());
    done.unwrap().map_err(|error| error.to_string())
}
