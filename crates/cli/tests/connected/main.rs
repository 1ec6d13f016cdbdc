//! The connected commands and the client behind them, against the test bed.

mod bed;
mod bulk;
mod canary;
mod claims;
mod conflicts;
mod connect;
mod edits;
mod export;
mod faults;
mod freshness;
mod live;
mod login;
mod records;
mod registry;
mod rollouts;
mod routes;
#[path = "../support/run.rs"]
mod run;
mod serve;
