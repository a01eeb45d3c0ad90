name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

concurrency:
  group: ${{ github.workflow }}-${{ github.ref }}
  cancel-in-progress: ${{ github.event_name == 'pull_request' }}

jobs:
  checks:
    name: All checks
    runs-on: ubuntu-24.04
    timeout-minutes: 45
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: actions/setup-node@v5
        with:
          node-version: 20
      # Root, because the end-to-end suite starts a kubelet. Git refuses a checkout that another user owns.
      - name: Run .ci/run as root
        run: |
          sudo chown -R root .
          sudo env "PATH=$PATH" CI=true STOWAGE_CHROMIUM=google-chrome .ci/run
      - name: Hand the checkout back, for the actions' clean-up
        if: always()
        run: sudo chown -R "$USER" .

  explore:
    name: Every run of the crash explorations
    runs-on: ubuntu-24.04
    timeout-minutes: 45
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: actions/setup-node@v5
        with:
          node-version: 20
          cache: npm
      - run: npm run explore

  kind:
    name: End to end on kind
    runs-on: ubuntu-24.04
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: actions/setup-node@v5
        with:
          node-version: 24
          cache: npm
      - run: npm run e2e -- --cluster kind --only pods

  jupyterhub:
    name: The JupyterHub recipe
    runs-on: ubuntu-24.04
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: actions/setup-node@v5
        with:
          node-version: 20
      # The runner has containerd and runc, from Docker.
      - name: Install what the private cluster needs
        run: |
          sudo apt-get update -qq
          sudo apt-get install -y -qq buildah busybox-static containernetworking-plugins python3-venv xfsprogs
      - name: Run the test as root
        run: |
          sudo chown -R root .
          sudo env "PATH=$PATH" CI=true npm run e2e -- --only jupyterhub
      - name: Hand the checkout back, for the actions' clean-up
        if: always()
        run: sudo chown -R "$USER" .
