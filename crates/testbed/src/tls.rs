//! A private certificate authority and a loopback server's certificate.

use anyhow::Result;
use rcgen::{BasicConstraints, CertificateParams, CertifiedIssuer, DnType, ExtendedKeyUsagePurpose, IsCa, KeyPair};

/// A fresh authority and the one certificate it signed, all as PEM.
pub struct Certificates {
    pub authority: String,
    pub certificate: String,
    pub key: String,
}

impl Certificates {
    /// Makes a certificate for `127.0.0.1` and `localhost`.
    pub fn generate() -> Result<Self> {
        let mut authority = CertificateParams::default();
        authority.is_ca = IsCa::Ca(BasicConstraints::Unconstrained);
        authority.distinguished_name.push(DnType::CommonName, "Drover test bed authority");
        let authority = CertifiedIssuer::self_signed(authority, KeyPair::generate()?)?;

        let key = KeyPair::generate()?;
        let mut server = CertificateParams::new(["127.0.0.1".to_owned(), "localhost".to_owned()])?;
        server.distinguished_name.push(DnType::CommonName, "Drover test bed");
        server.extended_key_usages.push(ExtendedKeyUsagePurpose::ServerAuth);
        let certificate = server.signed_by(&key, &authority)?.pem();
        Ok(Self { authority: authority.pem(), certificate, key: key.serialize_pem() })
    }
}

/// Makes ring the process's TLS provider, unless the program has chosen one already.
#[expect(deprecated, reason = "ring lacks post-quantum key exchange, which a loopback test server does not need")]
pub fn use_ring() {
    let _ = rustls::crypto::ring::default_provider().install_default();
}
