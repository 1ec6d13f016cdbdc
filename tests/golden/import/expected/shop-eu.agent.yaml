# Rancher's agent for shop-eu. It holds a credential: keep it out of Git.
# Create it once. Rancher rewrites the Deployment, and applying this again puts back its token and settings.
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: proxy-clusterrole-kubeapiserver
rules:
- apiGroups:
  - ""
  resources:
  - nodes/metrics
  - nodes/proxy
  - nodes/stats
  - nodes/log
  - nodes/spec
  verbs:
  - get
  - list
  - watch
  - create
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: proxy-role-binding-kubernetes-master
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: proxy-clusterrole-kubeapiserver
subjects:
- apiGroup: rbac.authorization.k8s.io
  kind: User
  name: kube-apiserver
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  labels:
    cattle.io/creator: norman
  name: cattle-admin
rules:
- apiGroups:
  - "*"
  resources:
  - "*"
  verbs:
  - "*"
- nonResourceURLs:
  - "*"
  verbs:
  - "*"
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  labels:
    cattle.io/creator: norman
  name: cattle-admin-binding
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: cattle-admin
subjects:
- kind: ServiceAccount
  name: cattle
  namespace: cattle-system
---
apiVersion: v1
kind: Namespace
metadata:
  labels:
    team: platform
  name: cattle-system
---
apiVersion: v1
kind: ServiceAccount
metadata:
  name: cattle
  namespace: cattle-system
---
apiVersion: v1
kind: Secret
metadata:
  name: cattle-credentials-ed9187c41a
  namespace: cattle-system
data:
  namespace: ""
  token: YmNkZmdoamtsbW5wcXJzdHZ3eHoyNDU2Nzg5YmNkZmdoamtsbW5wcXJzdHZ3eHoyNDU2Nzg5
  url: aHR0cHM6Ly9yYW5jaGVyLmV4YW1wbGUuY29t
type: Opaque
---
apiVersion: v1
kind: Secret
metadata:
  labels:
    management.cattle.io/cattle-cluster-agent-pull-secret: "true"
  name: shop-eu-registry-rancher-managed-pull-secret
  namespace: cattle-system
data:
  .dockerconfigjson: eyJhdXRocyI6eyJtaXJyb3IuZXhhbXBsZS5jb20vZG9ja2VyLmlvIjp7InVzZXJuYW1lIjoicHVsbGVyIiwicGFzc3dvcmQiOiJhXHUwMDNjYlx1MDAyNmMiLCJhdXRoIjoiY0hWc2JHVnlPbUU4WWlaaiJ9fX0=
type: kubernetes.io/dockerconfigjson
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: cattle-cluster-agent-pod-disruption-budget
  namespace: cattle-system
spec:
  maxUnavailable: 1
  selector:
    matchLabels:
      app: cattle-cluster-agent
---
apiVersion: apps/v1
kind: Deployment
metadata:
  annotations:
    management.cattle.io/scale-available: "2"
  name: cattle-cluster-agent
  namespace: cattle-system
spec:
  selector:
    matchLabels:
      app: cattle-cluster-agent
  strategy:
    rollingUpdate:
      maxSurge: 1
      maxUnavailable: 0
    type: RollingUpdate
  template:
    metadata:
      labels:
        app: cattle-cluster-agent
    spec:
      affinity:
        nodeAffinity:
          preferredDuringSchedulingIgnoredDuringExecution:
          - preference:
              matchExpressions:
              - key: node-role.kubernetes.io/controlplane
                operator: In
                values:
                - "true"
            weight: 100
          - preference:
              matchExpressions:
              - key: node-role.kubernetes.io/control-plane
                operator: In
                values:
                - "true"
            weight: 100
          - preference:
              matchExpressions:
              - key: cattle.io/cluster-agent
                operator: In
                values:
                - "true"
            weight: 1
          requiredDuringSchedulingIgnoredDuringExecution:
            nodeSelectorTerms:
            - matchExpressions:
              - key: kubernetes.io/os
                operator: NotIn
                values:
                - windows
        podAntiAffinity:
          preferredDuringSchedulingIgnoredDuringExecution:
          - podAffinityTerm:
              labelSelector:
                matchExpressions:
                - key: app
                  operator: In
                  values:
                  - cattle-cluster-agent
              topologyKey: kubernetes.io/hostname
            weight: 100
      containers:
      - env:
        - name: CATTLE_FEATURES
          value: fleet=false,managed-system-upgrade-controller=false,multi-cluster-management=false,multi-cluster-management-agent=true,provisioningprebootstrap=false,provisioningv2=false,rke2=false,turtles=false,ui-sql-cache=true
        - name: CATTLE_SERVER
          value: https://rancher.example.com
        - name: CATTLE_CA_CHECKSUM
          value: 088e0aa0ba7fa369adaf5204f047b1532b15a13891fbdeb51aa62378310558b6
        - name: CATTLE_CLUSTER
          value: "true"
        - name: CATTLE_K8S_MANAGED
          value: "true"
        - name: CATTLE_SYSTEM_DEFAULT_REGISTRY
          value: mirror.example.com/docker.io
        - name: CATTLE_CREDENTIAL_NAME
          value: cattle-credentials-ed9187c41a
        - name: CATTLE_SUC_APP_NAME_OVERRIDE
          value: ""
        - name: RANCHER_NAMESPACE_OPTIONS
          value: "{\"enabled\":true,\"annotations\":null,\"labels\":{\"team\":\"platform\"}}"
        - name: CATTLE_SYSTEM_DEFAULT_REGISTRY_PULL_SECRETS
          value: shop-eu-registry-rancher-managed-pull-secret
        - name: CATTLE_AGENT_PULL_SECRETS
          value: shop-eu-registry-rancher-managed-pull-secret
        - name: CATTLE_SERVER_VERSION
          value: v2.15.0
        - name: CATTLE_INSTALL_UUID
          value: 0b9c2a54-7a0e-4d0b-9a53-3f6c1d2e8a11
        - name: CATTLE_INGRESS_IP_DOMAIN
          value: sslip.io
        - name: HTTPS_PROXY
          value: http://agent:p%40ss%20word@proxy.example.com:3128
        - name: NO_PROXY
          value: 10.0.0.0/8,.svc,.cluster.local
        - name: STRICT_VERIFY
          value: "true"
        image: mirror.example.com/docker.io/rancher/rancher-agent:v2.15.0
        imagePullPolicy: IfNotPresent
        name: cluster-register
        resources:
          requests:
            cpu: 250m
            memory: 1Gi
        volumeMounts:
        - mountPath: /cattle-credentials
          name: cattle-credentials
          readOnly: true
      imagePullSecrets:
      - name: shop-eu-registry-rancher-managed-pull-secret
      serviceAccountName: cattle
      tolerations:
      - effect: NoSchedule
        key: node-role.kubernetes.io/controlplane
        value: "true"
      - effect: NoSchedule
        key: node-role.kubernetes.io/control-plane
        operator: Exists
      - effect: NoSchedule
        key: dedicated
        operator: Equal
        value: platform
      volumes:
      - name: cattle-credentials
        secret:
          defaultMode: 320
          secretName: cattle-credentials-ed9187c41a
---
apiVersion: v1
kind: Service
metadata:
  name: cattle-cluster-agent
  namespace: cattle-system
spec:
  ports:
  - name: http
    port: 80
    protocol: TCP
    targetPort: 80
  - name: https-internal
    port: 443
    protocol: TCP
    targetPort: 444
  selector:
    app: cattle-cluster-agent
