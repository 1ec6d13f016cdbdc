//! Several files as one.

use std::io;

use super::File;

/// Files as one tar archive, in which only the owner may read those that hold a secret. Zip would cost the page
/// 20 KB, mostly for its checksum tables.
///
/// # Errors
/// A file's name leads out of the archive.
pub fn archive(files: &[File]) -> io::Result<Vec<u8>> {
    let mut archive = tar::Builder::new(Vec::new());
    for file in files {
        let mut header = tar::Header::new_gnu();
        header.set_size(file.content.len() as u64);
        header.set_mode(if file.holds_secrets() { 0o600 } else { 0o644 });
        archive.append_data(&mut header, &file.name, file.content.as_bytes())?;
    }
    archive.into_inner()
}
