//! Where FE is, and who we are to it.

use std::fmt;
use std::str::FromStr;

use sqlx::ConnectOptions;
use sqlx::mysql::{MySqlConnectOptions, MySqlSslMode};

/// A host and a port.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Address {
    pub host: String,
    pub port: u16,
}

impl FromStr for Address {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let advice = || format!("{text:?} is not HOST:PORT, such as 127.0.0.1:9030");
        let (host, port) = text.rsplit_once(':').ok_or_else(advice)?;
        let host = match host.strip_prefix('[') {
            Some(rest) => rest.strip_suffix(']').ok_or_else(advice)?,
            None if host.contains(':') => return Err(advice()),
            None => host,
        };
        match port.parse() {
            Ok(port) if port > 0 && is_plain(host) => Ok(Self {
                host: host.to_owned(),
                port,
            }),
            _ => Err(advice()),
        }
    }
}

impl fmt::Display for Address {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.host.contains(':') {
            write!(f, "[{}]:{}", self.host, self.port)
        } else {
            write!(f, "{}:{}", self.host, self.port)
        }
    }
}

/// Whether `name` could be a host's, and so needs no escaping inside quotes.
pub(super) fn is_plain(name: &str) -> bool {
    let allowed = |byte: u8| byte.is_ascii_alphanumeric() || b".-_:".contains(&byte);
    !name.is_empty() && name.bytes().all(allowed)
}

/// How to log in to a cluster's FE.
#[derive(Clone, PartialEq, Eq)]
pub struct Login {
    pub host: String,
    pub port: u16,
    pub user: String,
    pub password: String,
    pub tls: Option<Tls>,
}

/// PEM files. With no `certificate` and `key`, only the server proves who it is.
#[derive(Clone, PartialEq, Eq)]
pub struct Tls {
    pub ca: Vec<u8>,
    pub certificate: Vec<u8>,
    pub key: Vec<u8>,
    pub scope: TlsScope,
}

#[derive(Clone, PartialEq, Eq)]
pub enum TlsScope {
    /// SQL and HTTP. Each FE's certificate has the name that we dial.
    AllPorts,
    /// SQL alone. Each FE's certificate has this name.
    QueryPort(String),
    /// SQL alone, if FE offers it, with any certificate.
    Unverified,
}

impl Tls {
    pub fn unverified() -> Self {
        Self {
            ca: Vec::new(),
            certificate: Vec::new(),
            key: Vec::new(),
            scope: TlsScope::Unverified,
        }
    }
}

impl fmt::Debug for Login {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Login")
            .field("host", &self.host)
            .field("port", &self.port)
            .finish_non_exhaustive()
    }
}

impl fmt::Debug for Tls {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Tls").finish_non_exhaustive()
    }
}

/// An address to dial, and the name that its certificate must have.
#[derive(Clone, Debug)]
pub(super) struct Endpoint {
    pub address: Address,
    pub name: String,
}

impl Endpoint {
    pub fn at(host: &str, port: u16) -> Self {
        let (host, name) = (host.to_owned(), host.to_owned());
        let address = Address { host, port };
        Self { address, name }
    }
}

impl Login {
    /// The same, as root with no password.
    pub fn as_root(&self) -> Self {
        self.as_user("root", "")
    }

    pub fn as_user(&self, user: &str, password: &str) -> Self {
        Self {
            user: user.to_owned(),
            password: password.to_owned(),
            ..self.clone()
        }
    }

    /// `address` in place of the host, whose name the certificate must still have.
    pub(super) fn via(&self, address: &Address) -> Endpoint {
        Endpoint {
            address: address.clone(),
            name: self.host.clone(),
        }
    }

    pub(super) fn options(&self, Endpoint { address, name }: &Endpoint) -> MySqlConnectOptions {
        // FE refuses the `SET` that sqlx sends by default. With all four off, it sends none.
        let mut options = MySqlConnectOptions::new()
            .host(&address.host)
            .port(address.port)
            .username(&self.user)
            .pipes_as_concat(false)
            .no_engine_substitution(false)
            .timezone(None)
            .set_names(false)
            .disable_statement_logging();
        if !self.password.is_empty() {
            options = options.password(&self.password);
        }
        let Some(tls) = &self.tls else {
            return options.ssl_mode(MySqlSslMode::Disabled);
        };
        let name = match &tls.scope {
            TlsScope::AllPorts => name,
            TlsScope::QueryPort(name) => name,
            TlsScope::Unverified => return options.ssl_mode(MySqlSslMode::Preferred),
        };
        if !tls.certificate.is_empty() || !tls.key.is_empty() {
            options = options
                .ssl_client_cert_from_pem(&tls.certificate)
                .ssl_client_key_from_pem(&tls.key);
        }
        options
            .ssl_mode(MySqlSslMode::VerifyIdentity)
            .ssl_ca_from_pem(tls.ca.clone())
            .tls_sni_servername(name)
            // LDAP users log in with the cleartext plugin.
            .enable_cleartext_plugin(true)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_address_reads_back_as_it_is_written() {
        for text in ["127.0.0.1:9030", "fe.example.com:1", "[::1]:9030"] {
            assert_eq!(text.parse::<Address>().unwrap().to_string(), text);
        }
    }

    #[test]
    fn a_bad_address_gets_an_example() {
        for text in ["", "fe", ":9030", "fe:0", "fe:65536", "::1:9030", "a b:1"] {
            assert!(text.parse::<Address>().unwrap_err().contains("HOST:PORT"));
        }
    }

    #[test]
    fn debug_output_holds_no_credentials() {
        let login = Login {
            host: "fe".into(),
            port: 9030,
            user: "alice".into(),
            password: "hunter2".into(),
            tls: None,
        };
        assert_eq!(
            format!("{login:?}"),
            r#"Login { host: "fe", port: 9030, .. }"#
        );
    }
}
