name: Publish
description: Shows the verdicts on the job's page, and uploads the evidence.
inputs:
  name:
    description: The name of the upload.
    required: true
  retention-days:
    description: How long the upload is kept.
    required: true
runs:
  using: composite
  steps:
    - name: Show the verdicts
      shell: bash
      run: |
        if [ -f artifacts/summary.md ]; then
          cat artifacts/summary.md
        else
          echo "No verdicts: the run ended before its report. The job's log says why."
        fi >> "$GITHUB_STEP_SUMMARY"
    - name: Upload the evidence
      uses: actions/upload-artifact@cf430e030ddbb5b0abf93d22962f4752f3646cd9 # v7
      with:
        name: ${{ inputs.name }}-${{ github.run_attempt }}
        path: artifacts
        retention-days: ${{ inputs.retention-days }}
