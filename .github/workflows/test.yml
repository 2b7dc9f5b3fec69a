name: test

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

env:
  # This is `rust-version` in Cargo.toml. A later release would bring new lints.
  RUSTUP_TOOLCHAIN: "1.95.0"

jobs:
  linux:
    runs-on: ubuntu-24.04
    timeout-minutes: 45
    steps:
      - uses: actions/checkout@v4
      - run: rustup toolchain install "$RUSTUP_TOOLCHAIN" --profile minimal --component clippy,rustfmt
      - uses: mamba-org/setup-micromamba@v2
      - uses: Swatinem/rust-cache@v2
      - name: Install kpt
        run: |
          sudo curl --fail --location --output /usr/local/bin/kpt \
            https://github.com/kptdev/kpt/releases/download/v1.0.0-beta.56/kpt_linux_amd64
          sudo chmod +x /usr/local/bin/kpt
      - name: Allow user namespaces, in which the tests trace unsops
        run: sudo sysctl --write kernel.apparmor_restrict_unprivileged_userns=0
      - run: .ci/run
      - run: cargo package --locked

  # A test that needs Linux, or a tool that is not installed here, shows as ignored.
  macos:
    runs-on: macos-15
    timeout-minutes: 45
    steps:
      - uses: actions/checkout@v4
      - run: rustup toolchain install "$RUSTUP_TOOLCHAIN" --profile minimal
      - uses: mamba-org/setup-micromamba@v2
        with:
          environment-name: tools
          create-args: kustomize=5.8.1 go-sops=3.13.1 age=1.3.1 kubernetes-helm=4.2.0 kubernetes-client=1.34.3
      - uses: Swatinem/rust-cache@v2
      - run: PATH="$MAMBA_ROOT_PREFIX/envs/tools/bin:$PATH" cargo test --locked

  audit:
    runs-on: ubuntu-24.04
    timeout-minutes: 15
    steps:
      - uses: actions/checkout@v4
      - run: rustup toolchain install "$RUSTUP_TOOLCHAIN" --profile minimal
      - run: cargo install --locked cargo-audit
      - run: cargo audit
