//! Runs the test bed for programs that cannot link to it.

use std::io;

use clap::Parser;
use drover_testbed::{Options, Testbed};
use tokio::signal::unix::{SignalKind, signal};
use tokio::sync::oneshot;

#[tokio::main]
async fn main() -> anyhow::Result<()> {
    let options = Options::parse();
    let (mut interrupt, mut terminate) = (signal(SignalKind::interrupt())?, signal(SignalKind::terminate())?);
    // A read by Tokio cannot be cancelled, and would keep the process alive after a signal.
    let (input_open, input_closed) = oneshot::channel::<()>();
    std::thread::spawn(move || {
        let _ = io::copy(&mut io::stdin(), &mut io::sink());
        drop(input_open);
    });
    tokio::select! {
        result = serve(options) => result,
        _ = input_closed => Ok(()),
        _ = interrupt.recv() => Ok(()),
        _ = terminate.recv() => Ok(()),
    }
}

async fn serve(options: Options) -> anyhow::Result<()> {
    let testbed = Testbed::start(options).await?;
    println!("{}", serde_json::to_string(testbed.facts())?);
    std::future::pending().await
}
