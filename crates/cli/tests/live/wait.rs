//! Waiting for something to become true, and watching that it stays so.

use std::time::{Duration, Instant};

use anyhow::{Context, Result};
use tokio::time::sleep;

/// How quickly the Rancher under test does things.
#[derive(Clone, Copy)]
pub struct Pace {
    /// The pause between two looks.
    pub interval: Duration,
    /// The longest wait for anything.
    pub patience: Duration,
    /// How long an agent must be left alone before Rancher counts as done with it.
    pub quiet: Duration,
    /// How long harm may take to show.
    pub watch: Duration,
}

impl Pace {
    /// An import takes up to 100 seconds, plus pulling images. A second apply of Rancher's own manifest disconnects a
    /// cluster within 30.
    pub const REAL: Self = Self {
        interval: Duration::from_secs(1),
        patience: Duration::from_secs(420),
        quiet: Duration::from_secs(15),
        watch: Duration::from_secs(45),
    };

    pub const STAND_IN: Self = Self {
        interval: Duration::from_millis(50),
        patience: Duration::from_secs(90),
        quiet: Duration::from_millis(500),
        watch: Duration::from_secs(1),
    };

    /// Tries `check` until it succeeds. Giving up quotes its last failure.
    pub async fn until<T>(self, what: &str, mut check: impl AsyncFnMut() -> Result<T>) -> Result<T> {
        let started = Instant::now();
        loop {
            let result = check().await;
            if result.is_ok() || started.elapsed() > self.patience {
                return result.with_context(|| format!("waited {} s for {what}", started.elapsed().as_secs()));
            }
            sleep(self.interval).await;
        }
    }

    /// Requires `check` to succeed at every look, for all of `period`.
    pub async fn throughout(self, period: Duration, mut check: impl AsyncFnMut() -> Result<()>) -> Result<()> {
        let started = Instant::now();
        loop {
            check().await.with_context(|| format!("after {} s of watching", started.elapsed().as_secs()))?;
            if started.elapsed() > period {
                return Ok(());
            }
            sleep(self.interval).await;
        }
    }
}
