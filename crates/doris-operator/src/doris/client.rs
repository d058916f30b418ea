//! Finding a cluster's master when some of its FEs are not working.

use std::collections::HashMap;
use std::sync::Mutex;

use common::{Key, lock};

use super::login::Endpoint;
use super::{Address, Error, Fe, Login, Node};

/// How many FEs one call tries. The next call goes on with the others.
const TRIES: usize = 3;

/// Where connections go when the operator runs outside the cluster.
#[derive(Clone, Debug, Default, clap::Args)]
pub struct Route {
    /// Send every SQL connection here, for running outside the cluster. Of several, the first that works is used
    #[arg(
        long,
        env = "FE_ADDRESS",
        value_name = "HOST:PORT",
        value_delimiter = ','
    )]
    pub fe_address: Vec<Address>,
    /// With --fe-address: the HTTP port of FE's master. Without it, no HTTP request is sent
    #[arg(
        long,
        env = "FE_HTTP_ADDRESS",
        value_name = "HOST:PORT",
        requires = "fe_address"
    )]
    pub fe_http_address: Option<Address>,
    /// With --fe-address: the edit-log port of FE's master. Without it, the master is not asked to hand over
    #[arg(
        long,
        env = "FE_EDIT_LOG_ADDRESS",
        value_name = "HOST:PORT",
        requires = "fe_address"
    )]
    pub fe_edit_log_address: Option<Address>,
}

/// One for the whole process.
pub struct Client {
    route: Route,
    /// For each cluster, the index of the address to try first.
    first: Mutex<HashMap<Key, usize>>,
}

impl Client {
    pub fn new(route: Route) -> Self {
        Self {
            route,
            first: Mutex::default(),
        }
    }

    /// Logs in to the master of the cluster `key`, and returns the frontends that it lists.
    ///
    /// FE's Service sends a client to the same pod each time, even if that FE is cut off from the
    /// others. So if `login.host` fails, the other names in `hosts` are tried. Their certificates
    /// must name `login.host` too.
    ///
    /// If FE refuses `login`, root with no password is tried. The images do the same, and do not
    /// create the user until another pod joins.
    pub async fn master(
        &self,
        key: &Key,
        login: &Login,
        hosts: &[String],
    ) -> Result<(Fe, Vec<Node>), Error> {
        let endpoints = self.endpoints(login, hosts);
        let start = lock(&self.first).get(key).copied().unwrap_or(0);
        let mut clearest: Option<Error> = None;
        let order = endpoints.iter().enumerate().cycle().skip(start);
        for (index, endpoint) in order.take(TRIES.min(endpoints.len())) {
            let result = self.log_in(login, endpoint).await;
            let works = matches!(result, Ok(_) | Err(Error::LoginRefused(_)));
            let next = (index + usize::from(!works)) % endpoints.len();
            lock(&self.first).insert(key.clone(), next);
            match result {
                Err(error) if !works => {
                    if clearest.as_ref().is_none_or(is_silence) {
                        clearest = Some(error);
                    }
                }
                result => return result,
            }
        }
        Err(clearest.unwrap_or(Error::NoMaster))
    }

    pub fn forget(&self, key: &Key) {
        lock(&self.first).remove(key);
    }

    fn endpoints(&self, login: &Login, hosts: &[String]) -> Vec<Endpoint> {
        if self.route.fe_address.is_empty() {
            let others = hosts.iter().filter(|host| **host != login.host);
            let all = [&login.host].into_iter().chain(others);
            return all
                .map(|host| login.via(&Endpoint::at(host, login.port).address))
                .collect();
        }
        let routed = self.route.fe_address.iter();
        routed.map(|address| login.via(address)).collect()
    }

    async fn log_in(&self, login: &Login, first: &Endpoint) -> Result<(Fe, Vec<Node>), Error> {
        let go_on = self.route.fe_address.is_empty();
        let root = login.as_root();
        let (mut fe, frontends) = match Fe::starting_at(login, first.clone(), go_on).await {
            Err(Error::LoginRefused(_)) if root != *login => {
                Fe::starting_at(&root, first.clone(), go_on).await
            }
            result => result,
        }?;
        self.reroute(&mut fe);
        Ok((fe, frontends))
    }

    fn reroute(&self, fe: &mut Fe) {
        if let Some(address) = &self.route.fe_http_address {
            fe.send_http_to(address);
        }
        if let Some(address) = &self.route.fe_edit_log_address {
            fe.edit_log = Some(address.clone());
        }
    }
}

/// An FE that answers says more about the cluster than one that is down.
fn is_silence(error: &Error) -> bool {
    matches!(error, Error::Unreachable { .. } | Error::TimedOut(_))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_service_comes_before_the_pods_and_a_route_replaces_both() {
        let login = Login {
            host: "service".into(),
            port: 9030,
            user: "root".into(),
            password: String::new(),
            tls: None,
        };
        let dialled = |route: Route| -> Vec<_> {
            let endpoints = Client::new(route).endpoints(&login, &["a".into(), "service".into()]);
            let describe = |to: &Endpoint| format!("{} as {}", to.address, to.name);
            endpoints.iter().map(describe).collect()
        };
        assert_eq!(
            dialled(Route::default()),
            ["service:9030 as service", "a:9030 as service"]
        );
        let route = Route {
            fe_address: vec!["127.0.0.1:1".parse().unwrap()],
            ..Route::default()
        };
        assert_eq!(dialled(route), ["127.0.0.1:1 as service"]);
    }
}
