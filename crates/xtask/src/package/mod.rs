//! Writes the release's packages. The same commit and toolchain give the same bytes.

mod browser;
mod components;
mod dashboard;
mod files;
mod source;

use std::{
    env,
    path::{Path, PathBuf},
};

use anyhow::{Context, Result, bail, ensure};
use xshell::{Shell, cmd};

use self::{components::Components, files::Files};
use crate::tools;

pub const OUT: &str = "target/package";
/// The CLI's release build has flags of its own, so it is kept apart from the builds of daily work.
const BUILD: &str = "target/package-build";
const VERSION: &str = env!("CARGO_PKG_VERSION");

/// What the packages of one release share.
struct Release {
    /// The built page, as the static site.
    site: PathBuf,
    /// Where the chart repository will be served.
    charts_url: Option<String>,
    /// The commit's time, which stands in for the clock: in seconds, and as RFC 3339.
    time: (u64, String),
}

/// The packages to write.
#[derive(Clone, Copy, PartialEq)]
enum Selection {
    All,
    Web,
    Cli,
    /// The Firefox extension alone, which needs no Git checkout and so can be built from the source archive.
    Firefox,
}

pub fn run(shell: &Shell, arguments: &[String]) -> Result<()> {
    let mut site = None;
    let mut charts_url = None;
    let mut selection = Selection::All;
    for pair in arguments.chunks(2) {
        match pair {
            [name, value] if name == "--site" => site = Some(env::current_dir()?.join(value)),
            [name, value] if name == "--charts-url" => charts_url = Some(checked_url(value)?),
            [name, value] if name == "--only" && value == "web" => selection = Selection::Web,
            [name, value] if name == "--only" && value == "cli" => selection = Selection::Cli,
            [name, value] if name == "--only" && value == "firefox" => selection = Selection::Firefox,
            _ => bail!("cannot understand `{}`\n\n{}", pair.join(" "), crate::USAGE),
        }
    }
    // The CLI alone needs only Rust, so it can be built where the other pinned programs do not exist.
    if site.is_none() || selection != Selection::Cli {
        tools::pinned(shell)?;
    }
    let site = site.map_or_else(|| build_page(shell), Ok)?;
    ensure!(site.join(crate::site::PROGRAM).is_file(), "{} does not hold the built page", site.display());
    if selection == Selection::Firefox {
        return publish(shell, Page::read(shell, &site)?.extension(shell, "firefox")?, OUT);
    }
    let release = Release { site, charts_url, time: commit_time(shell)? };
    let mut packages = Files::default();
    if selection != Selection::Cli {
        packages.add_folder("", web(shell, &release)?);
        let source = source::files(shell)?.tar_gz("drover-source", release.time.0)?;
        packages.add(format!("drover-source-{VERSION}.tar.gz"), source);
    }
    if selection != Selection::Web {
        packages.add_folder("", cli(shell, &release)?);
    }
    publish(shell, packages, OUT)
}

/// Packages the page in `dist` for the browser tests, twice, to see that the bytes repeat.
pub fn for_tests(shell: &Shell) -> Result<()> {
    let time = (1_700_000_000, "2023-11-14T22:13:20Z".into());
    let release = Release { site: shell.current_dir().join("dist"), charts_url: None, time };
    let packages = web(shell, &release)?;
    ensure!(
        packages.checksums() == web(shell, &release)?.checksums(),
        "packaging the same page twice gave other bytes"
    );
    publish(shell, packages, "target/test-packages")
}

/// Everything that is made from the page alone.
fn web(shell: &Shell, release: &Release) -> Result<Files> {
    let page = Page::read(shell, &release.site)?;
    let plugin = dashboard::plugin(shell, &page.site, page.embedded.clone())?;

    let mut packages = Files::default();
    for (name, files) in [
        ("site", page.site.clone()),
        ("charts", dashboard::repository(shell, release, &plugin)?),
        ("catalog", dashboard::catalog(shell, release, &plugin)?),
    ] {
        packages
            .add(format!("drover-{name}-{VERSION}.tar.gz"), files.tar_gz(&format!("drover-{name}"), release.time.0)?);
    }
    for name in ["chromium", "firefox"] {
        packages.add_folder("", page.extension(shell, name)?);
    }
    packages.add(format!("drover-page-{VERSION}.cdx.json"), page.components.bill_of_materials("drover-app")?);
    Ok(packages)
}

/// The built page in its two forms, each with its licences.
struct Page {
    components: Components,
    site: Files,
    embedded: Files,
}

impl Page {
    fn read(shell: &Shell, folder: &Path) -> Result<Self> {
        let components = Components::of(shell, &[("drover-app", tools::WASM)])?;
        let notices = components.notices(shell)?;
        let site = Files::read(folder)?.with(notices.clone());
        let embedded = embedded(shell, &site)?.with(notices);
        Ok(Self { components, site, embedded })
    }

    /// The package of the extension for one browser.
    fn extension(&self, shell: &Shell, name: &str) -> Result<Files> {
        let extension = browser::extension(shell, name, self.site.clone().with(self.embedded.clone()))?;
        let mut package = Files::default();
        package.add(format!("drover-{name}-{VERSION}.zip"), extension.zip()?);
        Ok(package)
    }
}

/// What runs Drover inside the dashboard's page.
fn embedded(shell: &Shell, site: &Files) -> Result<Files> {
    let mut files = Files::read(&shell.current_dir().join("packaging/embed"))?;
    files.add("embed.css", site.get("style/main.css")?);
    for name in ["drover-app.js", "recovery.js"] {
        files.add(name, site.get(name)?);
    }
    Ok(files)
}

/// The CLI for this machine, with the page built in.
fn cli(shell: &Shell, release: &Release) -> Result<Files> {
    let target = cmd!(shell, "rustc --print host-tuple").read()?;
    let flags = without_local_paths(shell)?;
    let build = cmd!(shell, "cargo build --locked --release -p drover --target-dir {BUILD}");
    build.env("DROVER_BUILT_IN_PAGE", &release.site).env("CARGO_ENCODED_RUSTFLAGS", flags.join("\x1f")).run()?;

    let components = Components::of(shell, &[("drover", &target), ("drover-app", tools::WASM)])?;
    let mut files = components.notices(shell)?;
    files.add(files::PROGRAM, shell.read_binary_file(Path::new(BUILD).join("release/drover"))?);
    let name = format!("drover-{VERSION}-{target}");
    let mut packages = Files::default();
    packages.add(format!("{name}.tar.gz"), files.tar_gz(&name, release.time.0)?);
    packages.add(format!("{name}.cdx.json"), components.bill_of_materials("drover")?);
    Ok(packages)
}

fn build_page(shell: &Shell) -> Result<PathBuf> {
    crate::site::build(shell)?;
    Ok(shell.current_dir().join("dist"))
}

/// Compiler flags that keep this machine's folders out of panic messages, and so out of the bytes.
fn without_local_paths(shell: &Shell) -> Result<Vec<String>> {
    let sysroot = PathBuf::from(cmd!(shell, "rustc --print sysroot").read()?);
    let folders = [(sysroot, "/rust"), (components::sources(shell)?, "/crates")];
    Ok(folders.map(|(folder, name)| format!("--remap-path-prefix={}={name}", folder.display())).into())
}

fn commit_time(shell: &Shell) -> Result<(u64, String)> {
    let log = cmd!(shell, "git log -1 --no-show-signature --format='%ct %cd' --date=format-local:%Y-%m-%dT%H:%M:%SZ");
    let log =
        log.env("TZ", "UTC").read().context("packages are dated by their commit, so this needs a Git checkout")?;
    let (seconds, text) = log.split_once(' ').context("Git gave no time")?;
    Ok((seconds.parse()?, text.into()))
}

fn checked_url(url: &str) -> Result<String> {
    let rest = url.strip_prefix("https://").or_else(|| url.strip_prefix("http://")).unwrap_or_default();
    let is_plain = rest.bytes().all(|c| c.is_ascii_graphic() && !b"?#@".contains(&c));
    ensure!(
        is_plain && !rest.is_empty(),
        "--charts-url must be like https://example.com/charts, with no login or query"
    );
    Ok(url.trim_end_matches('/').into())
}

fn publish(shell: &Shell, mut packages: Files, folder: &str) -> Result<()> {
    packages.add("SHA256SUMS", packages.checksums());
    shell.remove_path(folder)?;
    packages.write(shell, Path::new(folder))?;
    packages.iter().for_each(|(name, content)| eprintln!("{:>10} {folder}/{name}", content.len()));
    Ok(())
}
