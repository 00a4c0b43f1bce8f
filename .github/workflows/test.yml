name: Test

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

concurrency:
  group: test-${{ github.ref }}
  cancel-in-progress: ${{ github.event_name == 'pull_request' }}

jobs:
  test:
    runs-on: ubuntu-24.04
    timeout-minutes: 45
    # Debian is the tested system. The tests of the sandbox and the mesh make namespaces and mounts,
    # and those of crashes need an init to collect orphans.
    container:
      image: debian:12
      options: --privileged --init --shm-size=4g
    steps:
      - run: apt-get update && apt-get install -y --no-install-recommends ca-certificates git make
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - run: git config --system --add safe.directory "$GITHUB_WORKSPACE"
      - run: .ci/run
      - run: make test-long
