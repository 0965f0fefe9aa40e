name: engram check
description: Check a repository of markdown knowledge, and annotate what is malformed or has decayed
inputs:
  path:
    description: The domain's folder; one a line if there are several
    default: .
  strict:
    description: Fail on warnings too
    default: "false"
runs:
  using: composite
  steps:
    - id: source
      shell: bash
      run: |
        sum=$(cd "$GITHUB_ACTION_PATH" && find Cargo.* engram-* -type f | sort | git hash-object --stdin-paths | git hash-object --stdin)
        echo "sum=$sum" >> "$GITHUB_OUTPUT"
    - id: cache
      uses: actions/cache@v4
      with:
        path: ${{ runner.temp }}/engram
        key: engram-${{ runner.os }}-${{ runner.arch }}-${{ steps.source.outputs.sum }}
    - if: steps.cache.outputs.cache-hit != 'true'
      shell: bash
      run: cargo install --locked --path "$GITHUB_ACTION_PATH/engram-cli" --root "$RUNNER_TEMP/engram"
    - shell: bash
      env:
        FOLDERS: ${{ inputs.path }}
        STRICT: ${{ inputs.strict }}
      run: |
        args=(check --format github)
        while read -r folder; do
          [ -z "$folder" ] || args+=("--root=$folder")
        done <<< "$FOLDERS"
        [ "$STRICT" != true ] || args+=(--strict)
        "$RUNNER_TEMP/engram/bin/engram" "${args[@]}"
