//! Reads the URL of a database, and decides how the connection is protected.

use std::{path::PathBuf, sync::Arc};

use engram_model::host::is_loopback;
use rustls::{
    ClientConfig, RootCertStore,
    pki_types::{CertificateDer, pem::PemObject},
};
use rustls_platform_verifier::BuilderVerifierExt;
use tokio_postgres::{
    Config,
    config::{Host, SslMode},
};
use tokio_postgres_rustls::MakeRustlsConnect;

use super::pool::describe;
use crate::StoreError;

const EXAMPLE: &str = "postgres://USER:PASSWORD@HOST/DATABASE";

/// Where a database is, and whom to trust for its certificate.
pub(super) struct Address {
    pub(super) config: Config,
    /// The file of the authorities to trust in place of the system's.
    authorities: Option<PathBuf>,
}

impl Address {
    /// Reads a URL as `psql` takes it. No error repeats it, since it may hold a password.
    ///
    /// TLS is required beyond this machine unless the URL says `sslmode=disable`. Where it is used,
    /// the certificate and the host's name are always checked.
    pub(super) fn parse(url: &str) -> Result<Self, StoreError> {
        let url = url.trim();
        if !url.starts_with("postgres://") && !url.starts_with("postgresql://") {
            return Err(unusable(format!("its URL must look like {EXAMPLE}")));
        }
        let (base, query) = url.split_once('?').unwrap_or((url, ""));
        let mut mode = None;
        let mut authorities = None;
        let mut for_the_driver = Vec::new();
        for pair in query.split('&') {
            match url::form_urlencoded::parse(pair.as_bytes()).next() {
                Some((name, value)) if name == "sslmode" => mode = Some(value.into_owned()),
                Some((name, value)) if name == "sslrootcert" => {
                    authorities = Some(value.into_owned())
                }
                Some(_) => for_the_driver.push(pair),
                None => {}
            }
        }
        let mut config: Config = format!("{base}?{}", for_the_driver.join("&"))
            .parse()
            .map_err(|error| {
                unusable(format!(
                    "its URL can't be read ({}); it must look like {EXAMPLE}",
                    describe(&error)
                ))
            })?;

        let may_be_plain = authorities.is_none() && is_on_this_machine(&config);
        config.ssl_mode(match mode.as_deref() {
            Some("disable") => SslMode::Disable,
            None | Some("allow" | "prefer") if may_be_plain => SslMode::Disable,
            None | Some("allow" | "prefer" | "require" | "verify-ca" | "verify-full") => {
                SslMode::Require
            }
            Some(_) => {
                return Err(unusable(
                    "its sslmode is unknown; use verify-full or disable".into(),
                ));
            }
        });
        if config.get_application_name().is_none() {
            config.application_name("engram");
        }
        Ok(Self {
            config,
            authorities: authorities
                .filter(|file| file != "system")
                .map(PathBuf::from),
        })
    }

    #[allow(
        deprecated,
        reason = "ring builds in seconds, where its successor takes minutes"
    )]
    pub(super) fn tls(&self) -> Result<MakeRustlsConnect, StoreError> {
        let provider = Arc::new(rustls::crypto::ring::default_provider());
        let failed = |error: rustls::Error| unusable(format!("TLS can't be set up: {error}"));
        let builder = ClientConfig::builder_with_provider(provider)
            .with_safe_default_protocol_versions()
            .map_err(failed)?;
        let builder =
            if self.authorities.is_none() && self.config.get_ssl_mode() == SslMode::Require {
                builder.with_platform_verifier().map_err(failed)?
            } else {
                builder.with_root_certificates(self.named_authorities()?)
            };
        Ok(MakeRustlsConnect::new(builder.with_no_client_auth()))
    }

    fn named_authorities(&self) -> Result<RootCertStore, StoreError> {
        let mut store = RootCertStore::empty();
        let Some(file) = &self.authorities else {
            return Ok(store);
        };
        let certificates = CertificateDer::pem_file_iter(file).into_iter().flatten();
        store.add_parsable_certificates(certificates.flatten());
        if store.is_empty() {
            return Err(unusable(format!(
                "no certificate can be read from {}; give sslrootcert a PEM file",
                file.display()
            )));
        }
        Ok(store)
    }
}

fn is_on_this_machine(config: &Config) -> bool {
    let is_local = |host: &Host| !matches!(host, Host::Tcp(name) if !is_loopback(name));
    config.get_hosts().iter().all(is_local)
        && config
            .get_hostaddrs()
            .iter()
            .all(std::net::IpAddr::is_loopback)
}

fn unusable(cause: String) -> StoreError {
    StoreError::Database { cause }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn mode_of(url: &str) -> SslMode {
        Address::parse(url).unwrap().config.get_ssl_mode()
    }

    #[test]
    fn tls_is_required_beyond_this_machine_unless_it_is_switched_off() {
        assert_eq!(mode_of("postgres://db.example/notes"), SslMode::Require);
        assert_eq!(
            mode_of("postgres://db.example/notes?sslmode=prefer"),
            SslMode::Require
        );
        assert_eq!(
            mode_of("postgres://localhost/notes?hostaddr=192.0.2.1"),
            SslMode::Require
        );
        assert_eq!(
            mode_of("postgres://db.example/notes?sslmode=disable"),
            SslMode::Disable
        );
    }

    #[test]
    fn this_machine_takes_tls_only_on_request() {
        assert_eq!(
            mode_of("postgresql://127.0.0.1:5432/notes"),
            SslMode::Disable
        );
        assert_eq!(mode_of("postgres://[::1]/notes"), SslMode::Disable);
        assert_eq!(
            mode_of("postgres://localhost/notes?sslmode=verify-full"),
            SslMode::Require
        );
    }

    #[test]
    fn an_error_does_not_repeat_the_password() {
        for url in [
            "mysql://a:secret@host/db",
            "postgres://a:secret@host:port/db",
            "postgres://a:secret@host/db?sslmode=on",
        ] {
            let message = Address::parse(url).err().unwrap().to_string();
            assert!(!message.contains("secret"), "{message}");
        }
    }
}
