//! Builds and serves the page.

use std::io::Read;

use anyhow::Result;
use xshell::{Cmd, Shell, cmd};

use crate::{
    shrink,
    tools::{self, WASM},
};

/// The site's gzipped WebAssembly.
pub const PROGRAM: &str = "drover-app.bin";
const GLUE: &str = "dist/drover-app.js";

/// The page never unwinds and shows no panic message. Building the standard library again without either, and for
/// size, saves about 50 KB gzipped. These flags are unstable, so they are used with the pinned compiler only.
const SMALL: [(&str, &str); 4] = [
    ("RUSTC_BOOTSTRAP", "1"),
    ("CARGO_UNSTABLE_BUILD_STD", "std,panic_abort"),
    ("CARGO_UNSTABLE_BUILD_STD_FEATURES", "optimize_for_size"),
    (
        "CARGO_TARGET_WASM32_UNKNOWN_UNKNOWN_RUSTFLAGS",
        "-Zunstable-options -Cpanic=immediate-abort -Zlocation-detail=none -Zfmt-debug=none",
    ),
];

/// Builds the page into `dist`, as it is released.
pub fn build(shell: &Shell) -> Result<()> {
    pinned_trunk(shell)?.args(["build", "--release", "--locked"]).run()?;
    let path = format!("dist/{PROGRAM}");
    let mut glue = shell.read_file(GLUE)?;
    shell.write_file(&path, shrink::program(shell, &inflate(&shell.read_binary_file(&path)?)?, &mut glue)?)?;
    shell.write_file(GLUE, glue)?;
    let texts = [GLUE, "dist/boot.js", "dist/recovery.js", "dist/style/main.css"];
    Ok(cmd!(shell, "esbuild {texts...} --minify --outdir=dist --allow-overwrite --log-level=warning").quiet().run()?)
}

/// The WebAssembly inside [`PROGRAM`].
pub fn inflate(program: &[u8]) -> Result<Vec<u8>> {
    let mut wasm = Vec::new();
    flate2::read::GzDecoder::new(program).read_to_end(&mut wasm)?;
    Ok(wasm)
}

/// Builds the page and serves it on loopback until interrupted.
pub fn serve(shell: &Shell, arguments: &[String]) -> Result<()> {
    let trunk = pinned_trunk(shell)?;
    eprintln!("Building the page. The first build takes a few minutes; its address follows.");
    Ok(trunk.args(["serve", "--release"]).args(arguments).run()?)
}

/// Trunk, given all that it would otherwise download.
fn pinned_trunk(shell: &Shell) -> Result<Cmd<'_>> {
    tools::pinned(shell)?;
    tools::wasm_bindgen(shell)?;
    cmd!(shell, "cargo fetch --locked --quiet").quiet().run()?;
    cmd!(shell, "cargo fetch --locked --quiet --target {WASM}").envs(SMALL).quiet().run()?;
    Ok(cmd!(shell, "trunk").envs(SMALL).env("TRUNK_OFFLINE", "true"))
}
