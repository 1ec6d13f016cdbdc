//! Rancher's own Terraform provider is an independent client of the stand-in.

use anyhow::Result;
use drover_testbed::{Tofu, Version};

use crate::{run, start};

const MODULE: &str = r#"
terraform {
  required_providers {
    rancher2 = { source = "rancher/rancher2" }
  }
}

variable "cpu" {}

resource "rancher2_cluster" "lab" {
  name   = "lab"
  labels = { env = "dev" }
  agent_env_vars {
    name  = "HTTPS_PROXY"
    value = "http://proxy.example.com:3128"
  }
  cluster_agent_deployment_customization {
    append_tolerations {
      key   = "dedicated"
      value = "platform"
    }
    override_resource_requirements {
      cpu_request = var.cpu
    }
  }
}

output "command" {
  value = rancher2_cluster.lab.cluster_registration_token[0].command
}
"#;

#[tokio::test]
async fn provider_creates_updates_and_destroys_a_cluster() -> Result<()> {
    let testbed = start(Version::new(13, 8), false).await?;
    let (facts, tofu) = (testbed.facts(), Tofu::new()?);
    std::fs::write(tofu.module_dir().join("main.tf"), MODULE)?;
    let authority = std::fs::read_to_string(&facts.ca_file)?;
    let tofu = |arguments: &str| {
        let login =
            [("RANCHER_URL", &facts.url), ("RANCHER_TOKEN_KEY", &facts.admin_token), ("RANCHER_CA_CERTS", &authority)];
        run(tofu.command().args(arguments.split(' ')).envs(login))
    };
    let stored = async || anyhow::Ok(testbed.admin().get("/v3/clusters?name=lab").await?["data"][0].clone());

    tofu("init")?;
    for cpu in ["250m", "750m"] {
        tofu(&format!("apply -auto-approve -var=cpu={cpu}"))?;
        let cluster = stored().await?;
        assert_eq!(
            cluster["clusterAgentDeploymentCustomization"]["overrideResourceRequirements"]["requests"]["cpu"],
            cpu
        );
        // The exit code is 2 unless the plan is empty.
        tofu(&format!("plan -detailed-exitcode -var=cpu={cpu}"))?;
    }
    assert!(tofu("output -raw command")?.starts_with("kubectl apply -f https://rancher.example.com/v3/import/"));
    tofu("destroy -auto-approve -var=cpu=750m")?;
    assert!(stored().await?.is_null());
    Ok(())
}
