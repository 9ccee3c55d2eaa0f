name: CI

on:
  pull_request:
  push:
    branches: [main]
  schedule:
    - cron: "17 3 * * 1"
  workflow_dispatch:

permissions:
  contents: read

concurrency:
  group: ${{ github.workflow }}-${{ github.event_name }}-${{ github.ref }}
  cancel-in-progress: ${{ github.event_name == 'pull_request' }}

jobs:
  test:
    runs-on: ubuntu-24.04
    timeout-minutes: 45
    steps:
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7
        with:
          persist-credentials: false
      - uses: ./.github/actions/prepare
        with:
          cache: test
      - run: make lint test LONG=1

  acceptance:
    runs-on: ubuntu-24.04
    timeout-minutes: 45
    strategy:
      fail-fast: false
      matrix:
        database: [sqlite, seekdb, oceanbase]
    env:
      POWERCONTEXT_E2E_DATABASE: ${{ matrix.database }}
    steps:
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7
        with:
          persist-credentials: false
      - uses: ./.github/actions/prepare
        with:
          cache: ${{ matrix.database }}
      # Any earlier folder will do, as each artifact says what it was made from. The summary is left out, so that a
      # run which ends early cannot show the last one's verdicts.
      - name: Restore the last run's artifacts
        uses: actions/cache/restore@55cc8345863c7cc4c66a329aec7e433d2d1c52a9 # v6
        id: artifacts
        with:
          path: artifacts/${{ matrix.database }}
          key: artifacts-${{ matrix.database }}-${{ github.run_id }}-${{ github.run_attempt }}
          restore-keys: artifacts-${{ matrix.database }}-
      - run: make harness-compose-acceptance
      - name: Keep the artifacts for the next run
        if: ${{ !cancelled() && steps.artifacts.outcome == 'success' }}
        uses: actions/cache/save@55cc8345863c7cc4c66a329aec7e433d2d1c52a9 # v6
        with:
          path: artifacts/${{ matrix.database }}
          key: ${{ steps.artifacts.outputs.cache-primary-key }}
      - if: ${{ always() }}
        uses: ./.github/actions/publish
        with:
          name: evidence-${{ matrix.database }}
          retention-days: 14

  # Spends money and holds a key, so it runs only reviewed code, and only on the schedule or when a maintainer asks.
  live:
    if: >-
      (github.event_name == 'schedule' || github.event_name == 'workflow_dispatch')
      && github.ref == 'refs/heads/main' && vars.BUB_MODEL != ''
    runs-on: ubuntu-24.04
    timeout-minutes: 60
    environment: live
    steps:
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7
        with:
          persist-credentials: false
      - uses: ./.github/actions/prepare
        with:
          cache: sqlite
      - run: make acceptance ARGS="--category live"
        env:
          BUB_MODEL: ${{ vars.BUB_MODEL }}
          BUB_API_BASE: ${{ vars.BUB_API_BASE }}
          BUB_API_KEY: ${{ secrets.BUB_API_KEY }}
          POWERCONTEXT_SERVER_INFERENCE_GENERATION_MODEL: ${{ vars.GENERATION_MODEL }}
          POWERCONTEXT_SERVER_INFERENCE_GENERATION_BASE_URL: ${{ vars.GENERATION_BASE_URL }}
          OPENAI_API_KEY: ${{ secrets.OPENAI_API_KEY }}
      - if: ${{ always() }}
        uses: ./.github/actions/publish
        with:
          name: evidence-live
          retention-days: 7
