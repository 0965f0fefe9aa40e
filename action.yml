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
      uses: actions/cache/restore@v4
      with:
        path: ${{ runner.temp }}/engram
        key: engram-${{ runner.os }}-${{ runner.arch }}-${{ steps.source.outputs.sum }}
    - if: steps.cache.outputs.cache-hit != 'true'
      shell: bash
      # The toolchain is named, because a toolchain file in the caller's checkout would win otherwise.
      env:
        RUSTUP_TOOLCHAIN: "1.95"
      run: |
        rustup toolchain install "$RUSTUP_TOOLCHAIN" --profile minimal --no-self-update
        cargo install --locked --path "$GITHUB_ACTION_PATH/engram-cli" --root "$RUNNER_TEMP/engram"
    # The build is saved before the check runs, so that a check that fails does not cost it.
    - if: steps.cache.outputs.cache-hit != 'true'
      uses: actions/cache/save@v4
      with:
        path: ${{ runner.temp }}/engram
        key: ${{ steps.cache.outputs.cache-primary-key }}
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
