#
# Apply: set TF_VAR_rancher_token to a Rancher API token, and run `tofu init` and `tofu apply` (or `terraform`).
# Read the first plan of a cluster that exists: the provider removes labels, annotations and parts of an agent's
# settings that are not written here. That plan and the state hold tokens, so keep both private and out of Git.
#
# When the provider updates an agent's block, it can erase the cluster's webhook settings, image override and pull
# secrets, and no plan shows that. Keep those in the cluster file, so that this export prevents such an update.
#
# Remove: `destroy` is refused, and so is a plan that lacks a cluster's file, since both would delete the cluster
# from Rancher. To let go of a cluster and leave it running, use the command at the top of its file.

terraform {
  required_version = ">= 1.7"

  required_providers {
    helm = {
      source  = "hashicorp/helm"
      version = "~> 3.1"
    }
    rancher2 = {
      source  = "rancher/rancher2"
      version = @PROVIDER@
    }
  }
}

variable "rancher_url" {
  description = "Where Terraform reaches Rancher"
  type        = string
  default     = @URL@
}

variable "rancher_ca_certs" {
  description = "The only authorities to trust for that address, as PEM. Null means the system's"
  type        = string
  default     = @CACERTS@
}

variable "rancher_token" {
  description = "A Rancher API token"
  type        = string
  sensitive   = true
}

variable "kubeconfig" {
  description = "The kubeconfig file that has each imported cluster's context"
  type        = string
  default     = "~/.kube/config"
}

variable "existing_ids" {
  description = "Those of the ids that Drover chose that Rancher already has. Their clusters are adopted, not created"
  type        = set(string)
  default     = []
}

provider "rancher2" {
  api_url   = var.rancher_url
  token_key = var.rancher_token
  ca_certs  = var.rancher_ca_certs
  insecure  = false
}

# A resource's own prevent_destroy goes when its file does. This one stays.
resource "terraform_data" "drover_guard" {
  for_each = fileset(path.module, "*.cluster.tf")

  lifecycle {
    prevent_destroy = true
  }
}
