name: falsetrust review gate
description: Decide whether a pull request may skip security review, with a certified miss rate.

inputs:
  gate:
    description: The gate's path in the repository. It is read from the base branch.
    default: gate.json
  policy:
    description: The policy's path, if it is not .falsetrust.toml. It is read from the base branch.
    default: ""
  model:
    description: The gate's model, as PROVIDER:NAME, if it has one. It will see your code.
    default: ""
  base-url:
    description: The address of an OpenAI-compatible server.
    default: ""
  max-cost:
    description: The most to spend on one check, in USD.
    default: ""
  scan:
    description: SARIF files from Semgrep or CodeQL, one on each line.
    default: ""
  arguments:
    description: More arguments for `falsetrust check`, one on each line.
    default: ""
  shadow:
    description: If true, only record the decision. The step passes, and `skip` is false.
    default: "false"
  audit:
    description: The share of accepted changes to send to review anyway. It needs audit-key.
    default: "0"
  audit-key:
    description: A secret of 16 or more random characters, for the audit's draw.
    default: ""
  fail:
    description: If false, the step passes even where the change needs review.
    default: "true"

outputs:
  skip:
    description: It is true only if the change may skip review.
    value: ${{ steps.check.outputs.skip }}
  sarif:
    description: The path of the SARIF file.
    value: ${{ steps.check.outputs.sarif }}
  summary:
    description: The path of the Markdown summary.
    value: ${{ steps.check.outputs.summary }}
  log:
    description: The path of this check's line for the log.
    value: ${{ steps.check.outputs.log }}

# No expression is pasted into a script. Python runs isolated, so it imports nothing from the
# checkout, which is the pull request's.
runs:
  using: composite
  steps:
    - name: Install falsetrust
      shell: bash
      working-directory: ${{ runner.temp }}
      run: |
        python3 -I -m venv "$RUNNER_TEMP/falsetrust-venv"
        "$RUNNER_TEMP/falsetrust-venv/bin/python" -I -m pip install --quiet "$GITHUB_ACTION_PATH"

    - name: Check the change
      id: check
      shell: bash
      env:
        BASE: ${{ github.event.pull_request.base.sha }}
        HEAD: ${{ github.event.pull_request.head.sha }}
        NUMBER: ${{ github.event.pull_request.number }}
        GATE: ${{ inputs.gate }}
        POLICY: ${{ inputs.policy }}
        MODEL: ${{ inputs.model }}
        BASE_URL: ${{ inputs.base-url }}
        MAX_COST: ${{ inputs.max-cost }}
        SCAN: ${{ inputs.scan }}
        ARGUMENTS: ${{ inputs.arguments }}
        SHADOW: ${{ inputs.shadow }}
        AUDIT: ${{ inputs.audit }}
        FALSETRUST_AUDIT_KEY: ${{ inputs.audit-key }}
        FAIL: ${{ inputs.fail }}
      run: |
        echo "skip=false" >> "$GITHUB_OUTPUT"
        stop() { echo "$1" >&2; exit 2; }
        [ -n "$BASE" ] || stop "This action needs a pull_request event."
        [[ "$SHADOW $FAIL" =~ ^(true|false)\ (true|false)$ ]] || stop "shadow and fail are true or false."
        git merge-base "$BASE" "$HEAD" > /dev/null || stop "Check out the repository with fetch-depth: 0."
        work=$(mktemp -d "$RUNNER_TEMP/falsetrust.XXXXXX")
        git cat-file blob "$BASE:$GATE" > "$work/gate.json" || stop "Commit the gate to the base branch."

        options=(--gate "$work/gate.json" --diff "$BASE...$HEAD" --id "$NUMBER" --audit "$AUDIT")
        options+=(--sarif "$work/review.sarif" --summary "$work/summary.md" --log "$work/log.jsonl")
        [ -z "$POLICY" ] || options+=("--policy=$POLICY")
        [ -z "$MODEL" ] || options+=("--model=$MODEL")
        [ -z "$BASE_URL" ] || options+=("--base-url=$BASE_URL")
        [ -z "$MAX_COST" ] || options+=("--max-cost=$MAX_COST")
        [ "$SHADOW" = false ] || options+=(--shadow)
        while IFS= read -r line; do [ -z "$line" ] || options+=("--scan=$line"); done <<< "$SCAN"
        while IFS= read -r line; do [ -z "$line" ] || options+=("$line"); done <<< "$ARGUMENTS"

        status=0
        "$RUNNER_TEMP/falsetrust-venv/bin/python" -I -m falsetrust check . "${options[@]}" || status=$?
        [ "$status" -le 1 ] || exit "$status"
        [ -s "$work/summary.md" ] || stop "The check reached no decision."
        cat "$work/summary.md" >> "$GITHUB_STEP_SUMMARY"
        {
          echo "sarif=$work/review.sarif"
          echo "summary=$work/summary.md"
          echo "log=$work/log.jsonl"
          [ "$status $SHADOW" != "0 false" ] || echo "skip=true"
        } >> "$GITHUB_OUTPUT"
        [ "$FAIL" = false ] || exit "$status"
