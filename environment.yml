# Programs that `cargo xtask` installs from conda-forge into `target/tools`.
channels:
  - conda-forge
dependencies:
  - rust=1.96.0
  - rust-std-wasm32-unknown-unknown=1.96.0
  - rust-src=1.96.0
  - trunk=0.21.14
  - binaryen=121
  - esbuild=0.28.0
  - nodejs=24
  - etcd=3.4.16
  - kubernetes-server=1.34.3
  - kubernetes-client=1.34.3
  - kubernetes-helm=4.2.0
  - kustomize=5.8.1
  - opentofu=1.11.5
  - terraform-provider-rancher2=13.1.4
  - terraform-provider-helm=3.1.2
  - terraform-provider-kubectl=2.1.3
  - flux=2.8.8
  - actionlint=1.7.12
  - shellcheck=0.11.0
  - cargo-deny=0.19.0
  - hyperfine=1.20.0
