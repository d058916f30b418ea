//! The HTTP client for buckets. A tenant chooses the endpoint, so its replies are not trusted: no
//! redirect is followed, a reply has a largest size, and of a refusal only S3's code is kept.

use std::time::Duration;

use http_body_util::{BodyExt, Limited};
use object_store::ClientOptions;
use object_store::client::{
    HttpClient, HttpConnector, HttpError, HttpErrorKind, HttpRequest, HttpResponse, HttpService,
};

/// A page of a listing has up to 1,000 names of up to 1 KiB.
const MAX_REPLY: usize = 4 << 20;
const TIMEOUT: Duration = Duration::from_secs(30);

#[derive(Clone, Debug)]
pub struct BucketClient(reqwest::Client);

impl BucketClient {
    pub fn new() -> reqwest::Result<Self> {
        let client = reqwest::Client::builder().redirect(reqwest::redirect::Policy::none());
        client.timeout(TIMEOUT).build().map(Self)
    }
}

impl HttpConnector for BucketClient {
    fn connect(&self, _: &ClientOptions) -> object_store::Result<HttpClient> {
        Ok(HttpClient::new(self.clone()))
    }
}

#[async_trait::async_trait]
impl HttpService for BucketClient {
    async fn call(&self, request: HttpRequest) -> Result<HttpResponse, HttpError> {
        let (head, body) = self.0.call(request).await?.into_parts();
        let body = Limited::new(body, MAX_REPLY).collect().await;
        let body = body.map_err(|error| HttpError::new_boxed(HttpErrorKind::Unknown, error))?;
        let body = match head.status.is_success() {
            true => body.to_bytes().into(),
            false => code_in(&body.to_bytes()).unwrap_or_default().into(),
        };
        Ok(HttpResponse::from_parts(head, body))
    }
}

/// The error code in S3's reply, such as `AccessDenied`.
fn code_in(reply: &[u8]) -> Option<String> {
    let (_, rest) = str::from_utf8(reply).ok()?.split_once("<Code>")?;
    let (code, _) = rest.split_once('<')?;
    (code.len() <= 64 && code.chars().all(|c| c.is_ascii_alphanumeric())).then(|| code.to_owned())
}
