//! Each export, applied with its real tool to real API servers behind the stand-in for Rancher.

mod bed;
mod command;
mod gitops;
mod helm;
mod job;
mod repair;
mod terraform;
