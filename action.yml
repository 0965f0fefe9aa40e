name: engram check
description: Check a repository of markdown knowledge, and annotate what is malformed or has decayed
inputs:
  path:
    description: The domain's folder; one a line if there are several
    default: .
  strict:
    description: Fail on warnings too
    default: "false"
  history:
    description: Fetch the history of a shallow checkout, which code drift is found in
    default: "true"
runs:
  using: composite
  steps:
    - id: release
      shell: bash
      env:
        REPOSITORY: ${{ github.action_repository }}
        TAG: ${{ github.action_ref }}
      # A branch or a commit has no release, and is built. A wrong checksum fails the job.
      run: |
        status=3
        if [[ $TAG == v* ]]; then
          status=0
          sh "$GITHUB_ACTION_PATH/deploy/download.sh" \
            "$GITHUB_SERVER_URL/$REPOSITORY/releases/download/$TAG" "$RUNNER_TEMP/engram/bin" || status=$?
        fi
        case $status in
          0) ;;
          3) echo "build=true" >> "$GITHUB_OUTPUT" ;;
          *) exit "$status" ;;
        esac
    - id: source
      if: steps.release.outputs.build
      shell: bash
      run: |
        sum=$(cd "$GITHUB_ACTION_PATH" && find Cargo.* engram-* -type f | sort | git hash-object --stdin-paths | git hash-object --stdin)
        echo "sum=$sum" >> "$GITHUB_OUTPUT"
    - id: cache
      if: steps.release.outputs.build
      uses: actions/cache/restore@v4
      with:
        path: ${{ runner.temp }}/engram
        key: engram-${{ runner.os }}-${{ runner.arch }}-${{ steps.source.outputs.sum }}
    - if: steps.release.outputs.build && steps.cache.outputs.cache-hit != 'true'
      shell: bash
      # The toolchain is named, because a toolchain file in the caller's checkout would win otherwise.
      env:
        RUSTUP_TOOLCHAIN: "1.95"
      run: |
        rustup toolchain install "$RUSTUP_TOOLCHAIN" --profile minimal --no-self-update
        cargo install --locked --path "$GITHUB_ACTION_PATH/engram-cli" --root "$RUNNER_TEMP/engram"
    # The build is saved before the check runs, so that a check that fails does not cost it.
    - if: steps.release.outputs.build && steps.cache.outputs.cache-hit != 'true'
      uses: actions/cache/save@v4
      with:
        path: ${{ runner.temp }}/engram
        key: ${{ steps.cache.outputs.cache-primary-key }}
    - if: inputs.history == 'true'
      shell: bash
      # A failed fetch is no failed check, which then says what it could not see.
      run: |
        if [ "$(git rev-parse --is-shallow-repository)" = true ]; then
          git fetch --quiet --no-tags --unshallow origin "$(git rev-parse HEAD)" || true
        fi
    - shell: bash
      env:
        BASE: ${{ github.event.pull_request.base.sha }}
        FOLDERS: ${{ inputs.path }}
        STRICT: ${{ inputs.strict }}
      run: |
        args=(check --format github)
        while read -r folder; do
          [ -z "$folder" ] || args+=("--root=$folder")
        done <<< "$FOLDERS"
        [ -z "$BASE" ] || args+=("--base=$BASE")
        [ "$STRICT" != true ] || args+=(--strict)
        "$RUNNER_TEMP/engram/bin/engram" "${args[@]}"
