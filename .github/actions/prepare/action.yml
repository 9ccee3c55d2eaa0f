name: Prepare
description: Installs the harness and bubblewrap, and restores PowerContext's runtime.
inputs:
  cache:
    description: Tells apart jobs that keep different things in the runtime cache.
    required: true
runs:
  using: composite
  steps:
    - uses: actions/setup-python@5fda3b95a4ea91299a34e894583c3862153e4b97 # v7
      id: python
      with:
        python-version: "3.12"
    - name: Install bubblewrap
      shell: bash
      run: sh scripts/ubuntu-sandbox.sh
    - name: Keep the runtime between runs
      uses: actions/cache@55cc8345863c7cc4c66a329aec7e433d2d1c52a9 # v6
      with:
        path: ~/.cache/powercontext-harness
        key: runtime-${{ inputs.cache }}-${{ steps.python.outputs.python-version }}-${{ hashFiles('harness/system/**') }}
    - name: Install the harness
      shell: bash
      run: make setup
