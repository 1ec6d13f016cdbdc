# The live suite on Rancher's official images. See docs/live.md.
name: Live

on:
  schedule:
    - cron: "17 3 * * 1"
  workflow_dispatch:
    inputs:
      journeys:
        description: The journeys to run, such as "import rollout:owner". Empty means all.
        required: false

permissions:
  contents: read

jobs:
  live:
    name: Rancher ${{ matrix.rancher }}
    runs-on: ubuntu-24.04
    timeout-minutes: 120
    strategy:
      fail-fast: false
      matrix:
        include:
          # Later patches of 2.10 are published only to Rancher Prime's registry.
          - rancher: v2.10.3
            kubernetes: v1.31.9
          - rancher: v2.15.0
            kubernetes: v1.34.0
    defaults:
      run:
        shell: bash
    env:
      RANCHER_VERSION: ${{ matrix.rancher }}
      KUBERNETES_VERSION: ${{ matrix.kubernetes }}
      DROVER_LIVE_CONTEXTS: kind-live-1,kind-live-2
      DROVER_LIVE_JOURNEYS: ${{ inputs.journeys }}
    steps:
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          persist-credentials: false
      - uses: actions/cache@27d5ce7f107fe9357f9df03efb73ab90386fccae # v5.0.5
        with:
          path: target/tools
          key: tools-${{ hashFiles('environment.yml', 'Cargo.lock') }}

      - name: Make room for three clusters
        run: |
          sudo rm -rf /usr/local/lib/android /usr/share/dotnet
          sudo sysctl fs.inotify.max_user_instances=1024 fs.inotify.max_user_watches=1048576
          sudo modprobe --all iptable_filter iptable_nat

      - name: Start Rancher
        run: |
          # The runner and the downstream clusters' pods can both reach this address.
          url="https://$(hostname --all-ip-addresses | cut --delimiter=' ' --fields=1)"
          password=$(openssl rand -hex 16)
          echo "::add-mask::$password"
          docker run --detach --name rancher --privileged --restart unless-stopped --publish 443:443 \
            --env CATTLE_SERVER_URL="$url" --env CATTLE_BOOTSTRAP_PASSWORD="$password" \
            "rancher/rancher:$RANCHER_VERSION"
          echo "DROVER_LIVE_URL=$url" >> "$GITHUB_ENV"
          echo "ADMIN_PASSWORD=$password" >> "$GITHUB_ENV"

      - name: Start the downstream clusters
        run: |
          kubeconfig="$RUNNER_TEMP/downstream.kubeconfig"
          for name in live-1 live-2; do
            kind create cluster --name "$name" --image "kindest/node:$KUBERNETES_VERSION" \
              --kubeconfig "$kubeconfig" --wait 5m
            # The image is large, and pulling it should not count against an import.
            docker exec "$name-control-plane" crictl pull "rancher/rancher-agent:$RANCHER_VERSION"
          done
          echo "DROVER_LIVE_KUBECONFIG=$kubeconfig" >> "$GITHUB_ENV"

      - name: Wait for Rancher, and log in
        timeout-minutes: 20
        run: |
          kubectl=(docker exec rancher kubectl --kubeconfig /etc/rancher/k3s/k3s.yaml --context default)
          until "${kubectl[@]}" -n cattle-system rollout status deployment/rancher-webhook --timeout 1m; do
            sleep 10
          done
          ca_file="$RUNNER_TEMP/cacerts.pem"
          "${kubectl[@]}" get settings.management.cattle.io cacerts --output 'jsonpath={.value}' > "$ca_file"
          token=$(
            curl --silent --show-error --fail --retry 30 --retry-delay 5 --retry-all-errors --cacert "$ca_file" \
              --json "{\"username\": \"admin\", \"password\": \"$ADMIN_PASSWORD\"}" \
              "$DROVER_LIVE_URL/v3-public/localProviders/local?action=login" | jq --exit-status --raw-output .token
          )
          echo "::add-mask::$token"
          echo "DROVER_LIVE_CA_FILE=$ca_file" >> "$GITHUB_ENV"
          echo "DROVER_LIVE_TOKEN=$token" >> "$GITHUB_ENV"

      - run: cargo xtask test live

      - name: Show Rancher's log
        if: failure()
        run: docker logs --tail 2000 rancher
