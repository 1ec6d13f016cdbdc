//! The real API server starts, serves kubectl, and stops.

use std::process::Command;

use drover_testbed::{ControlPlane, Method};
use serde_json::json;

#[tokio::test]
async fn serves_until_dropped() -> anyhow::Result<()> {
    let control_plane = ControlPlane::start().await?;
    let namespace = json!({"metadata": {"name": "shop"}});
    assert_eq!(control_plane.request(Method::POST, "/api/v1/namespaces", Some(&namespace)).await?.status, 201);

    let kubectl = Command::new("kubectl")
        .args(["get", "namespace", "shop", "--output=name", "--context", control_plane.context(), "--kubeconfig"])
        .arg(control_plane.kubeconfig())
        .output()?;
    assert_eq!(String::from_utf8(kubectl.stdout)?, "namespace/shop\n");

    let (client, kubeconfig) = (control_plane.client().clone(), control_plane.kubeconfig());
    drop(control_plane);
    assert!(client.request(Method::GET, "/readyz", None).await.is_err());
    assert!(!kubeconfig.exists());
    Ok(())
}
