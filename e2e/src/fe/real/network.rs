//! A loopback address and a name for each pod, and the check that FE listens nowhere else.

use std::fmt::Write;
use std::fs;
use std::net::{IpAddr, Ipv4Addr, Ipv6Addr, SocketAddr, TcpListener};
use std::path::Path;

pub const EDIT_LOG_PORT: u16 = 9010;
pub const HTTP_PORT: u16 = 8030;
pub const QUERY_PORT: u16 = 9030;

/// The groups that can run here, with two pools. Each has 32 addresses.
const COMPONENTS: [&str; 5] = ["fe", "be", "cn", "be-cold", "be-fast"];
const PODS: u8 = 32;

/// One cluster's part of 127.0.0.0/8. Pods go by their name without the cluster's, such as `be-2`.
pub struct Network {
    cluster: String,
    namespace: String,
    prefix: [u8; 2],
    /// Keeps other clusters off these addresses. It also makes an FE that listens on every
    /// address find its first port taken, and exit before it has opened any.
    _claim: TcpListener,
}

impl Network {
    pub fn claim(namespace: &str, cluster: &str) -> Self {
        let claim = |_| {
            let prefix = [fastrand::u8(1..255), fastrand::u8(..)];
            let first = Ipv4Addr::new(127, prefix[0], prefix[1], 1);
            Some(Self {
                cluster: cluster.to_owned(),
                namespace: namespace.to_owned(),
                prefix,
                _claim: TcpListener::bind((first, EDIT_LOG_PORT)).ok()?,
            })
        };
        (0..100)
            .find_map(claim)
            .expect("a loopback address whose port 9010 is free")
    }

    /// Where clients come from. From 127.0.0.1, FE would let root in with any password.
    pub fn client(&self) -> SocketAddr {
        SocketAddr::from(([127, self.prefix[0], self.prefix[1], 2], 0))
    }

    pub fn address(&self, pod: &str, port: u16) -> SocketAddr {
        let (component, ordinal) = pod.rsplit_once('-').unwrap();
        let block = COMPONENTS.iter().position(|name| *name == component);
        let last = (block.unwrap() as u8 + 1) * PODS + ordinal.parse::<u8>().unwrap();
        SocketAddr::from(([127, self.prefix[0], self.prefix[1], last], port))
    }

    pub fn host(&self, pod: &str) -> String {
        let (component, _) = pod.rsplit_once('-').unwrap();
        let (cluster, namespace) = (&self.cluster, &self.namespace);
        format!("{cluster}-{pod}.{cluster}-{component}-internal.{namespace}.svc.cluster.local")
    }

    /// The pod that has this name or host name, if it is of a component that can run here.
    pub fn pod(&self, host: &str) -> Option<String> {
        let name = host.split('.').next()?.strip_prefix(&self.cluster)?;
        let (component, ordinal) = name.strip_prefix('-')?.rsplit_once('-')?;
        (COMPONENTS.contains(&component) && ordinal.parse::<u8>().ok()? < PODS)
            .then(|| format!("{component}-{ordinal}"))
    }

    /// Writes a hosts file in which this machine's name stands for the pod `own`.
    pub fn write_hosts(&self, file: &Path, own: &str) {
        let machine = fs::read_to_string("/proc/sys/kernel/hostname").unwrap();
        let mut text = String::new();
        for component in COMPONENTS {
            for pod in (0..PODS).map(|ordinal| format!("{component}-{ordinal}")) {
                let alias = if pod == own { machine.trim() } else { "" };
                let address = self.address(&pod, 0).ip();
                writeln!(text, "{address} {} {alias}", self.host(&pod)).unwrap();
            }
        }
        // FE starts only if an interface's address has its name, and loopback lists just this one.
        writeln!(text, "127.0.0.1 {} localhost", self.host(own)).unwrap();
        fs::write(file, text).unwrap();
    }
}

/// The addresses outside loopback on which a process listens.
pub fn exposed(pid: u32) -> Vec<SocketAddr> {
    let files = fs::read_dir(format!("/proc/{pid}/fd"))
        .into_iter()
        .flatten();
    let open: Vec<_> = files
        .filter_map(|file| fs::read_link(file.ok()?.path()).ok())
        .map(|target| target.display().to_string())
        .collect();
    let tables = ["tcp", "tcp6", "udp", "udp6"]
        .map(|name| fs::read_to_string(format!("/proc/{pid}/net/{name}")).unwrap_or_default());
    exposed_in(&tables.concat(), &open)
}

fn exposed_in(tables: &str, open: &[String]) -> Vec<SocketAddr> {
    const TCP_LISTENING: &str = "0A";
    const UDP_BOUND: &str = "07";
    let listener = |line: &str| {
        let cells: Vec<_> = line.split_whitespace().collect();
        let is_own = open.contains(&format!("socket:[{}]", cells.get(9)?));
        let (address, port) = cells[1].split_once(':')?;
        let port = u16::from_str_radix(port, 16).ok()?;
        (is_own && [TCP_LISTENING, UDP_BOUND].contains(&cells[3]))
            .then(|| SocketAddr::new(kernel_address(address), port))
    };
    let listeners = tables.lines().filter_map(listener);
    listeners.filter(|at| !at.ip().is_loopback()).collect()
}

/// The kernel prints an address as 32-bit words in the processor's byte order.
fn kernel_address(text: &str) -> IpAddr {
    let words = hex::decode(text).unwrap();
    let bytes: Vec<u8> = words
        .chunks(4)
        .flat_map(|word| u32::from_be_bytes(word.try_into().unwrap()).to_ne_bytes())
        .collect();
    match <[u8; 4]>::try_from(bytes) {
        Ok(four) => IpAddr::from(four),
        Err(bytes) => Ipv6Addr::from(<[u8; 16]>::try_from(bytes).unwrap()).to_canonical(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    #[cfg(target_endian = "little")]
    fn only_a_process_s_own_listeners_beyond_loopback_are_exposed() {
        let tables = "\
            sl local_address rem_address st tx_queue rx_queue tr tm->when retrnsmt uid timeout inode
            0: 2003027F:2346 00000000:0000 0A 0:0 0:0 0 0 0 1
            1: 00000000:1F5E 00000000:0000 0A 0:0 0:0 0 0 0 2
            2: 00000000:0016 00000000:0000 0A 0:0 0:0 0 0 0 99
            3: 0000000000000000FFFF00002003027F:2332 0:0000 0A 0:0 0:0 0 0 0 3
            4: 00000000000000000000000000000000:233C 0:0000 0A 0:0 0:0 0 0 0 4
            5: 010200C0:0035 00000000:0000 07 0:0 0:0 0 0 0 5";
        let open: Vec<_> = (1..=5).map(|inode| format!("socket:[{inode}]")).collect();
        let found: Vec<_> = exposed_in(tables, &open)
            .iter()
            .map(ToString::to_string)
            .collect();
        assert_eq!(found, ["0.0.0.0:8030", "[::]:9020", "192.0.2.1:53"]);
    }
}
