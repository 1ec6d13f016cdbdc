# The kinds of request that a real Rancher 2.15.0 was asked, in our own words and about the sample clusters, each with
# the status and the shape that it answered with. They run in order.
#
#   as        who asks: admin, owner, member, anonymous, bad-token
#   request   the method and the path; NEW is the id of the cluster last created, and TOKEN that of shop-us
#   format    json (the default), text, or empty
#   is        the value at each JSON pointer
#   has       the type at each JSON pointer
#   says      text that the answer contains

# Logins
- as: [anonymous, bad-token]
  request: GET /v1/management.cattle.io.clusters
  status: 401
  is: &not-logged-in {/type: error, /status: "401", /message: "Unauthorized 401: must authenticate"}
- {as: [anonymous, bad-token], request: "GET /v1/management.cattle.io.features?limit=500", status: 401, is: *not-logged-in}
- {as: [anonymous, bad-token], request: "GET /v3/users?me=true", status: 401, is: *not-logged-in}
- {as: [anonymous, bad-token], request: "GET /v1/management.cattle.io.settings?limit=500", status: 200, has: {/data: list}}
- {as: [admin, owner], request: "GET /v3/users?me=true", status: 200, has: {/data/0/id: text, /data/0/username: text}}
- {as: [admin], request: GET /apis/management.cattle.io/v3/clusters/local, status: 200, is: {/kind: Cluster}}
- {as: [owner, anonymous, bad-token], request: GET /apis/management.cattle.io/v3/clusters/local, status: 403, format: empty}

# The server
- as: [admin]
  request: GET /v1/management.cattle.io.settings?limit=500
  status: 200
  has: {/data/0/id: text, /data/0/value: text}
- as: [admin]
  request: GET /v1/management.cattle.io.features?limit=500
  status: 200
  has: {/data/0/id: text, /data/0/status/default: boolean}
  is: {/data/0/spec/value: null}
- {as: [admin], request: GET /v1-rke2-release/releases, status: 200, has: {/data/0/version: text}}
- {as: [admin, owner], request: GET /v3/cloudcredentials, status: 200, is: {/type: collection}, has: {/data: list}}

# Reading clusters
- as: [admin, owner]
  request: GET /v1/management.cattle.io.clusters
  status: 200
  is: {/type: collection, /resourceType: management.cattle.io.cluster}
  has: {/count: number, /revision: text, /data/0/id: text, /data/0/spec/displayName: text}
- as: [admin, owner, member]
  request: GET /v1/management.cattle.io.clusters/c-gke01
  status: 200
  is:
    /type: management.cattle.io.cluster
    /metadata/state/name: active
    /metadata/annotations/authz.management.cattle.io~1initial-sync: "true"
    /metadata/annotations/lifecycle.cattle.io~1create.cluster-scoped-gc: "true"
    /metadata/annotations/provisioner.cattle.io~1ke-driver-update: updated
    /status/appliedAgentEnvVars/0/name: CATTLE_SERVER_VERSION
  has:
    /metadata/annotations/io.cattle.agent.registration-token-hash: text
    /metadata/resourceVersion: text
    /status/agentImage: text
    /status/conditions/0/error: boolean
    /status/conditions/0/lastUpdateTime: text
    /status/version/gitVersion: text
- as: [admin, owner]
  request: GET /v1/management.cattle.io.clusters/c-m-custom01
  status: 200
  is:
    /metadata/annotations/provisioning.cattle.io~1administrated: "true"
    /metadata/annotations/objectset.rio.cattle.io~1owner-name: edge-rke2
    /status/provider: rke2
- as: [admin]
  request: GET /v1/management.cattle.io.clusters/c-lost1
  status: 200
  is: {/metadata/state/name: unavailable, /metadata/state/message: Cluster agent is not connected}
- as: [admin]
  request: GET /v1/management.cattle.io.clusters/c-zzzzz
  status: 404
  is: {/type: error, /code: NotFound, /status: 404}
  has: {/links: object}
- {as: [owner], request: GET /v1/management.cattle.io.clusters/c-zzzzz, status: 403, is: {/code: Forbidden}}
- {as: [admin], request: GET /v1/management.cattle.io.clusters/c-shpeu, status: 200, is: {/id: c-shpeu}}
- {as: [owner], request: GET /v1/management.cattle.io.clusters/c-shpeu, status: 403, is: {/code: Forbidden}}

# Provisioning and Fleet objects
- {as: [admin, owner], request: GET /v1/provisioning.cattle.io.clusters, status: 200, has: {/data/0/status/clusterName: text}}
- as: [admin, owner]
  request: GET /v1/provisioning.cattle.io.clusters/fleet-default/edge-rke2
  status: 200
  has: {/spec/rkeConfig: object, /status/clusterName: text, /metadata/state/name: text}
- {as: [admin], request: GET /v1/provisioning.cattle.io.clusters/fleet-default/absent, status: 404, is: {/code: NotFound}}
- {as: [owner], request: GET /v1/provisioning.cattle.io.clusters/fleet-default/absent, status: 403, is: {/code: Forbidden}}
- {as: [admin], request: GET /v1/fleet.cattle.io.clusters, status: 200, has: {/data/0/id: text}}
- as: [admin]
  request: GET /v1/fleet.cattle.io.clusters/fleet-default/c-shpus
  status: 200
  has: {/metadata/annotations/io.cattle.agent.registration-token-hash: text}
- {as: [owner], request: GET /v1/fleet.cattle.io.clusters, status: 404, format: empty}
- {as: [owner], request: GET /v1/fleet.cattle.io.clusters/fleet-default/c-shpus, status: 404, format: empty}

# Tokens and manifests
- as: [admin, owner]
  request: GET /v1/management.cattle.io.clusterregistrationtokens/c-shpus/default-token
  status: 200
  is: {/status/tokenSecretName: crt-token-default-token}
  has: {/status/token: text, /status/manifestUrl: text, /status/command: text, /status/expiresAt: text}
- as: [admin, owner]
  request: GET /v1/management.cattle.io.clusterregistrationtokens/c-shpus?limit=500
  status: 200
  is: {/data/0/id: c-shpus/default-token, /data/1/id: c-shpus/system}
- {as: [admin], request: GET /v1/management.cattle.io.clusterregistrationtokens/c-shpeu/default-token, status: 200}
- {as: [owner], request: GET /v1/management.cattle.io.clusterregistrationtokens/c-shpeu/default-token, status: 403}
- {as: [member], request: GET /v1/management.cattle.io.clusterregistrationtokens/c-gke01/default-token, status: 404, format: empty}
- {as: [member], request: "GET /v1/management.cattle.io.clusterregistrationtokens/c-gke01?limit=500", status: 404, format: empty}
- {as: [anonymous], request: GET /v3/import/TOKEN_c-shpus.yaml, status: 200, format: text, says: cattle-cluster-agent}
- {as: [anonymous], request: GET /v3/import/wrong_c-shpus.yaml, status: 400, format: text, says: cluster not found or invalid token}
- {as: [anonymous], request: GET /v3/import/TOKEN_c-zzzzz.yaml, status: 400, format: text, says: cluster not found or invalid token}

# The tunnel
- {as: [admin, member], request: "GET /k8s/clusters/c-gke01/api/v1/nodes?limit=500&continue=", status: 200, is: {/kind: NodeList}}
- as: [admin]
  request: GET /k8s/clusters/c-gke01/apis/apps/v1/namespaces/cattle-system/deployments/cattle-cluster-agent
  status: 200
  has: {/status/observedGeneration: number, /status/conditions/1/lastUpdateTime: text, /status/conditions/1/message: text}
- as: [member]
  request: GET /k8s/clusters/c-gke01/apis/apps/v1/namespaces/cattle-system/deployments/cattle-cluster-agent
  status: 403
  is: {/kind: Status, /reason: Forbidden}
- {as: [member], request: GET /k8s/clusters/c-gke01/api/v1/pods, status: 403, is: {/kind: Status, /reason: Forbidden}}
- as: [admin]
  request: GET /k8s/clusters/c-lost1/api/v1/nodes
  status: 500
  format: text
  is: {"": "error trying to reach service: cluster agent disconnected"}
- as: [admin, owner]
  request: GET /k8s/clusters/c-pend1/api/v1/nodes
  status: 503
  format: text
  is: {/Code/Code: ClusterUnavailable, /Message: cluster not provisioned}
- {as: [admin], request: GET /k8s/clusters/c-zzzzz/api/v1/nodes, status: 404, format: text, is: {/Code/Code: NotFound}}
- {as: [owner], request: GET /k8s/clusters/c-zzzzz/api/v1/nodes, status: 403, format: text, is: {/Code/Code: Forbidden}}

# A new cluster's first moments
- as: [admin]
  request: POST /v3/clusters
  body: {name: of-admin}
  status: 201
  is: {/state: active, /labels/cattle.io~1creator: norman, /dockerRootDir: /var/lib/docker}
  has: {/id: text, /creatorId: text, /uuid: text}
- {as: [admin], request: GET /v1/management.cattle.io.clusters/NEW, status: 200, is: {/metadata/state/name: active}}
- as: [admin]
  request: GET /v1/management.cattle.io.clusterregistrationtokens/NEW/default-token
  status: 404
  is: {/code: NotFound}
- {as: [owner], request: POST /v3/clusters, body: {name: of-owner}, status: 201, is: {/state: active}}
- {as: [owner], request: GET /v1/management.cattle.io.clusters/NEW, status: 403, is: {/code: Forbidden}}
- {as: [owner], request: GET /v1/management.cattle.io.clusterregistrationtokens/NEW/default-token, status: 403}

# Doubtful new clusters
- as: [admin, owner]
  request: POST /v3/clusters
  body: {name: Not_A_Label}
  status: 422
  is: {/baseType: error, /code: InvalidFormat, /fieldName: name}
- {as: [admin, owner], request: POST /v3/clusters, body: {name: shop-us}, status: 422, is: {/code: NotUnique, /fieldName: Cluster name}}
- as: [owner]
  request: POST /v3/clusters
  body: {name: bad-key, clusterAgentDeploymentCustomization: {appendTolerations: [{key: two words}]}}
  status: 201
- as: [admin]
  request: POST /v3/clusters
  body: {name: no-key, clusterAgentDeploymentCustomization: {appendTolerations: [{operator: Exists}]}}
  status: 201
- {as: [owner], request: POST /v3/clusters, body: {name: astray, fleetWorkspaceName: absent}, status: 401, is: {/code: Unauthorized}}
- {as: [admin], request: POST /v3/clusters, body: {name: astray, fleetWorkspaceName: absent}, status: 201}
- as: [admin]
  request: POST /v3/clusters
  body: {name: no-secret, importedConfig: {privateRegistryURL: registry.example.com, privateRegistryPullSecrets: [absent]}}
  status: 201
- as: [admin, owner]
  request: POST /v3/clusters
  body: {name: urgent, clusterAgentDeploymentCustomization: {schedulingCustomization: {priorityClass: {value: 5}}}}
  status: 400
  is: {/code: BadRequest}
  says: webhook "rancher.cattle.io.clusters.management.cattle.io" denied
- as: [admin, owner]
  request: POST /v3/clusters
  body: {name: torn, webhookDeploymentCustomization: {podDisruptionBudget: {minAvailable: "2", maxUnavailable: "2"}}}
  status: 422
  is: {/code: Invalid}
  says: both minAvailable and maxUnavailable
- as: [admin]
  request: POST /apis/management.cattle.io/v3/clusters
  body: &taken-id {apiVersion: management.cattle.io/v3, kind: Cluster, metadata: {name: c-shpus}, spec: {displayName: twin}}
  status: 409
  is: {/kind: Status, /reason: AlreadyExists}
- {as: [owner], request: POST /apis/management.cattle.io/v3/clusters, body: *taken-id, status: 403, format: empty}
- as: [admin, owner]
  request: POST /apis/provisioning.cattle.io/v1/namespaces/fleet-default/clusters
  body: {apiVersion: provisioning.cattle.io/v1, kind: Cluster, metadata: {name: edge-rke2}, spec: {rkeConfig: {}}}
  status: 409
  is: {/reason: AlreadyExists}

# Secrets
- as: [owner]
  request: POST /api/v1/namespaces/fleet-default/secrets
  body: &secret {metadata: {name: registry}, stringData: {username: puller}}
  status: 201
  is: {/kind: Secret}
- {as: [admin, owner], request: POST /api/v1/namespaces/fleet-default/secrets, body: *secret, status: 409, is: {/reason: AlreadyExists}}

# Edits
- as: [admin, owner]
  request: PUT /v3/clusters/c-pend1
  body: {name: new-lab, clusterAgentDeploymentCustomization: {appendTolerations: [{key: gpu, operator: Exists}]}}
  status: 200
  is: {/clusterAgentDeploymentCustomization/appendTolerations/0/key: gpu}
- as: [admin]
  request: PUT /v3/clusters/c-pend1
  body:
    name: new-lab
    agentEnvVars: [{name: NO_PROXY, value: "one, two"}]
    clusterAgentDeploymentCustomization: {appendTolerations: [{key: two words}, {operator: Exists}]}
  status: 200
- as: [admin, owner]
  request: PUT /v3/clusters/c-pend1
  body: {name: new-lab, clusterAgentDeploymentCustomization: null, agentEnvVars: [], annotations: {io.cattle.agent.force.deploy: "true"}}
  status: 200
  is:
    /clusterAgentDeploymentCustomization: null
    /annotations/io.cattle.agent.force.deploy: "true"
    /annotations/authz.management.cattle.io~1initial-sync: "true"
- {as: [admin, owner], request: PUT /v3/clusters/c-pend1, body: {description: nameless}, status: 422, is: {/code: MissingRequired}}
- {as: [member], request: PUT /v3/clusters/c-gke01, body: {name: search}, status: 403, is: {/baseType: error, /code: Forbidden}}
- as: [admin]
  request: PATCH /apis/management.cattle.io/v3/clusters/c-shpus
  body: &stale [{op: replace, path: /metadata/resourceVersion, value: "2"}, {op: add, path: /spec/description, value: late}]
  status: 409
  is: {/reason: Conflict}
- {as: [owner], request: PATCH /apis/management.cattle.io/v3/clusters/c-shpus, body: *stale, status: 403, format: empty}
- as: [admin]
  request: PATCH /apis/management.cattle.io/v3/clusters/c-shpus
  body: [{op: test, path: /spec/displayName, value: shop-eu}]
  status: 422
  is: {/reason: Invalid}
- as: [admin, owner]
  request: PATCH /apis/provisioning.cattle.io/v1/namespaces/fleet-default/clusters/edge-rke2?dryRun=All
  body: [{op: add, path: /spec/fleetAgentDeploymentCustomization, value: {appendTolerations: [{operator: Exists}]}}]
  status: 422
  says: webhook "rancher.cattle.io.clusters.provisioning.cattle.io" denied
- as: [admin, owner]
  request: PATCH /apis/provisioning.cattle.io/v1/namespaces/fleet-default/clusters/edge-rke2
  body: [{op: add, path: /spec/agentEnvVars, value: [{name: NO_PROXY, value: "one, two"}]}]
  status: 400
  says: Malformed NO_PROXY

# Deleting. The second user's request is the repeat.
- {as: [admin], request: DELETE /v3/clusters/c-zzzzz, status: 404, is: {/code: NotFound}}
- {as: [owner], request: DELETE /v3/clusters/c-zzzzz, status: 403, is: {/code: Forbidden}}
- {as: [member], request: DELETE /v3/clusters/c-gke01, status: 403, is: {/code: Forbidden}}
- as: [owner, admin]
  request: DELETE /v3/clusters/c-pend1
  status: 200
  is: {/state: removing, /transitioning: "yes", /transitioningMessage: waiting on wrangler.cattle.io/mgmt-cluster-remove}
  has: {/removed: text}
- as: [admin, owner]
  request: GET /v1/management.cattle.io.clusters/c-pend1
  status: 200
  is: {/metadata/state/name: pending}
  has: {/metadata/deletionTimestamp: text}
