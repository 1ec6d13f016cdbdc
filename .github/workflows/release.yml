name: Release

on:
  push:
    tags: ["v*"]

permissions:
  contents: read

# Each run publishes the charts of all earlier ones.
concurrency: release

jobs:
  test:
    uses: ./.github/workflows/test.yml

  # Nothing that is published comes from a cache.
  package:
    runs-on: ubuntu-24.04
    timeout-minutes: 90
    permissions:
      contents: read
      pages: read
    steps:
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          persist-credentials: false
      - id: pages
        uses: actions/configure-pages@983d7736d9b0ae728b81ab479565c72886d7745b # v5.0.0
      - run: cargo xtask package --charts-url "$SITE_URL/charts"
        env:
          SITE_URL: ${{ steps.pages.outputs.base_url }}
      - name: Check that the tag is the version
        run: test -f "target/package/drover-site-${GITHUB_REF_NAME#v}.tar.gz"
      - uses: actions/upload-artifact@bbbca2ddaa5d8feaa63e36b76fdaad77386f024f # v7.0.0
        with:
          name: packages
          path: target/package
          if-no-files-found: error
      - run: cargo xtask test release
      - name: Build the catalog image, and ask it for its index
        run: |
          tar -xzf target/package/drover-catalog-*.tar.gz -C "$RUNNER_TEMP"
          docker build --tag ui-extension-drover "$RUNNER_TEMP/drover-catalog"
          docker run --detach --publish 127.0.0.1:8080:8080 ui-extension-drover
          curl --fail --retry 10 --retry-all-errors http://127.0.0.1:8080/index.yaml

  cli:
    needs: package
    strategy:
      matrix:
        runner: [ubuntu-22.04-arm, macos-15]
    runs-on: ${{ matrix.runner }}
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          persist-credentials: false
      - uses: actions/download-artifact@3e5f45b2cfb9172054b4087a40e8e0b5a5461e7c # v8.0.1
        with:
          name: packages
          path: target/web
      - name: Build the CLI around the same page, with the pinned Rust
        run: |
          rustup default "$(sed -n 's/^  - rust=//p' environment.yml)"
          tar -xzf target/web/drover-site-*.tar.gz -C target/web
          cargo xtask package --only cli --site target/web/drover-site
          target/package-build/release/drover --version
      - uses: actions/upload-artifact@bbbca2ddaa5d8feaa63e36b76fdaad77386f024f # v7.0.0
        with:
          name: packages-${{ matrix.runner }}
          path: target/package/drover-*
          if-no-files-found: error

  # Mozilla's reviewers build the extension from the source archive, and accept no difference.
  source:
    needs: package
    runs-on: ubuntu-24.04
    timeout-minutes: 60
    steps:
      - uses: actions/download-artifact@3e5f45b2cfb9172054b4087a40e8e0b5a5461e7c # v8.0.1
        with:
          name: packages
      - name: Build the Firefox extension from the source archive, and compare
        run: |
          tar -xzf drover-source-*.tar.gz
          cd drover-source
          cargo xtask package --only firefox
          cmp target/package/drover-firefox-*.zip ../drover-firefox-*.zip

  publish:
    needs: [test, cli, source]
    runs-on: ubuntu-24.04
    permissions:
      contents: write
      id-token: write
      attestations: write
      artifact-metadata: write
    steps:
      - uses: actions/download-artifact@3e5f45b2cfb9172054b4087a40e8e0b5a5461e7c # v8.0.1
        with:
          pattern: packages*
          merge-multiple: true
      - run: sha256sum drover-* > SHA256SUMS
      - name: Attest their provenance (SLSA)
        uses: actions/attest@1e69f48acb82d1966a394da916b4c1698aa569d6 # v4.2.2
        with:
          subject-checksums: SHA256SUMS
      - run: gh release create "$GITHUB_REF_NAME" --verify-tag --generate-notes drover-* SHA256SUMS
        env:
          GH_TOKEN: ${{ github.token }}
          GH_REPO: ${{ github.repository }}

  pages:
    needs: publish
    runs-on: ubuntu-24.04
    permissions:
      contents: read
      id-token: write
      pages: write
    environment:
      name: github-pages
      url: ${{ steps.deployment.outputs.page_url }}
    steps:
      # Rancher downloads its installed version again after each restart, so no release's files may leave the site.
      - name: Gather the site and every release's charts
        run: |
          mkdir -p site/charts
          gh release download --pattern 'drover-site-*.tar.gz' --output - | tar -xz --strip-components 1 -C site
          gh api --paginate 'repos/{owner}/{repo}/releases' --jq '.[] | select(.draft | not) | .tag_name' |
            while read -r tag; do
              gh release download "$tag" --pattern 'drover-charts-*.tar.gz' --output - |
                tar -xz --strip-components 1 -C site/charts
            done
          helm repo index site/charts
        shell: bash
        env:
          GH_TOKEN: ${{ github.token }}
          GH_REPO: ${{ github.repository }}
      - uses: actions/upload-pages-artifact@fc324d3547104276b827a68afc52ff2a11cc49c9 # v5.0.0
        with:
          path: site
      - id: deployment
        uses: actions/deploy-pages@cd2ce8fcbc39b97be8ca5fce6e763baed58fa128 # v5.0.0
