name: Wakeline review
description: Say whether a pull request weakens tests or hurts the architecture, and which agent call wrote each finding.
branding:
  icon: activity
  color: blue

inputs:
  base:
    description: The ref to compare with. Default is the pull request's target, else the default branch.
    default: ""
  fail-on:
    description: What fails the job, as for `--fail-on`, besides the gates in the settings.
    default: fail
  logs:
    description: Agent logs or folders of them, one per line.
    default: ""
  limits-from-history:
    description: Whether to take the limits from the repository's past changes.
    default: "false"
  working-directory:
    description: A folder in the repository to review.
    default: .

outputs:
  verdict:
    description: pass, warn or fail.
    value: ${{ steps.review.outputs.verdict }}
  markdown:
    description: The path of the report that fits a pull request comment.
    value: ${{ steps.review.outputs.markdown }}
  sarif:
    description: The path of the SARIF report.
    value: ${{ steps.review.outputs.sarif }}
  json:
    description: The path of the JSON report.
    value: ${{ steps.review.outputs.json }}

runs:
  using: composite
  steps:
    - id: python
      uses: actions/setup-python@v6
      with:
        python-version: "3.12"
        update-environment: false

    - name: Install Wakeline
      shell: bash
      env:
        PYTHON: ${{ steps.python.outputs.python-path }}
      # -I keeps the modules of the repository under review off the import path.
      run: |
        "${PYTHON:-python3}" -I -m venv "$RUNNER_TEMP/wakeline"
        "$RUNNER_TEMP/wakeline/bin/python" -I -m pip install --quiet "$GITHUB_ACTION_PATH"

    - id: review
      name: Review
      shell: bash
      working-directory: ${{ inputs.working-directory }}
      env:
        INPUT_BASE: ${{ inputs.base }}
        INPUT_FAIL_ON: ${{ inputs.fail-on }}
        INPUT_LOGS: ${{ inputs.logs }}
        INPUT_HISTORY: ${{ inputs.limits-from-history }}
      run: |
        bin="$RUNNER_TEMP/wakeline/bin"
        reports=$(mktemp -d "$RUNNER_TEMP/wakeline-review.XXXXXX")
        base="${INPUT_BASE:-${GITHUB_BASE_REF:+origin/$GITHUB_BASE_REF}}"
        review=("$bin/wakeline" review)
        if [ -n "$base" ]; then review+=("--base=$base"); fi
        if [ -n "$INPUT_FAIL_ON" ]; then review+=("--fail-on=$INPUT_FAIL_ON"); fi
        if [ "$INPUT_HISTORY" = true ]; then review+=(--limits-from-history); fi
        while IFS= read -r log; do
          if [ -n "$log" ]; then review+=("--logs=$log"); fi
        done <<< "$INPUT_LOGS"

        # A gate that failed or could not judge ends the job only once the reports are published.
        status=0
        "${review[@]}" -o "$reports/review.json" -o "$reports/review.sarif" -o "$reports/review.md" || status=$?
        if [ ! -s "$reports/review.md" ]; then exit "$status"; fi
        {
          echo "json=$reports/review.json"
          echo "sarif=$reports/review.sarif"
          echo "markdown=$reports/review.md"
        } >> "$GITHUB_OUTPUT"

        verdict=$("$bin/python" -I -c 'import json, sys; print(json.load(sys.stdin.buffer)["verdict"])' < "$reports/review.json")
        echo "verdict=$verdict" >> "$GITHUB_OUTPUT"
        echo "Verdict: $verdict. The job summary has the report."
        cat "$reports/review.md" >> "$GITHUB_STEP_SUMMARY"
        exit "$status"
