//! The ConfigMaps and Secrets that pods mount.

use super::accounts::Accounts;
use super::inputs::{conf_config_map, config_maps};
use crate::api::{BaseSpec, KerberosInfo, ServerTls};
use crate::cluster::model::Role;
use crate::cluster::observe::Needs;

/// The ConfigMaps and Secrets that are named once for the whole cluster.
pub fn of_cluster(
    accounts: &Accounts,
    tls: Option<&ServerTls>,
    kerberos: Option<&KerberosInfo>,
) -> Needs {
    let mut needs = Needs::default();
    accounts.add_needs(&mut needs);
    (needs.secret_data).extend(tls.map(|tls| tls.secret_name.clone()));
    if let Some(kerberos) = kerberos {
        add_config_map(&mut needs, &kerberos.krb5_config_map);
        needs.secrets.insert(kerberos.keytab_secret_name.clone());
    }
    needs
}

pub fn add_group(needs: &mut Needs, role: Role, spec: &BaseSpec) {
    config_maps(spec).for_each(|(name, _)| add_config_map(needs, name));
    let conf = conf_config_map(spec);
    needs.conf.extend(conf.map(str::to_owned));
    // FE's conf may turn TLS on, and name files in these Secrets.
    let secrets = match role {
        Role::Fe if conf.is_some() => &mut needs.secret_data,
        _ => &mut needs.secrets,
    };
    secrets.extend(spec.secrets.iter().map(|secret| secret.secret_name.clone()));
}

fn add_config_map(needs: &mut Needs, name: &str) {
    // With a slash, a name would reach into another namespace.
    if !name.contains('/') {
        needs.config_maps.insert(name.to_owned());
    }
}
