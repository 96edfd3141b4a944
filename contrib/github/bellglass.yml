# Copy this to .github/workflows/, and set the variables BELLGLASS_URL and BELLGLASS_REF of your
# repository to a git URL of bellglass and a tag. docs/sharding.md says what has been tried of it.
name: bellglass

on:
  pull_request:
  push:
    branches: [main]

env:
  EVALUATION: evals/server # The folder with evaluation.json, and the baseline/ of `bellglass accept`.
  HISTORY_BRANCH: bellglass-history
  BELLGLASS_URL: ${{ vars.BELLGLASS_URL }}
  BELLGLASS_REF: ${{ vars.BELLGLASS_REF }}

permissions:
  contents: read

# Two pushes must not add to the history at once.
concurrency: bellglass-${{ github.ref }}

defaults:
  run:
    shell: bash

jobs:
  shard:
    runs-on: ubuntu-24.04
    strategy:
      fail-fast: false
      matrix:
        shard: [1, 2, 3, 4]
    steps:
      - uses: actions/checkout@v6
        with:
          persist-credentials: false

      - &build
        name: Build bellglass
        run: |
          git clone --quiet --depth 1 --branch "$BELLGLASS_REF" -- "$BELLGLASS_URL" "$RUNNER_TEMP/bellglass"
          cd "$RUNNER_TEMP/bellglass"
          contrib/install-deps build
          make -s -j"$(nproc)" BPF=no
          echo "$PWD/build" >>"$GITHUB_PATH"

      - name: Let it make user namespaces
        run: sudo "$RUNNER_TEMP/bellglass/contrib/apparmor/install"

      # Install the server's dependencies here. Every shard must get the same files, so use a lock file.

      # Exit 1 is a shard that was made and holds a failure, which the merge will report.
      - name: Run a shard
        env:
          SHARD: ${{ matrix.shard }}/${{ strategy.job-total }}
        run: bellglass eval "$EVALUATION" --shard "$SHARD" --keep-in "$RUNNER_TEMP/shard" || [ $? = 1 ]

      # The traces hold all that the server said, and whoever can read the repository can fetch them.
      - uses: actions/upload-artifact@v6
        with:
          name: shard-${{ matrix.shard }}
          path: ${{ runner.temp }}/shard
          overwrite: true
          retention-days: 7

  # Only this job may write, and it starts no server. It runs after a lost shard too, to name it.
  verdict:
    needs: shard
    if: ${{ !cancelled() }}
    runs-on: ubuntu-24.04
    permissions:
      actions: read
      contents: write
      security-events: write
    steps:
      - uses: actions/checkout@v6

      - *build

      - uses: actions/download-artifact@v7
        with:
          pattern: shard-*
          path: ${{ runner.temp }}/shards

      - name: Fetch the history
        run: |
          branch=$(git ls-remote origin "refs/heads/$HISTORY_BRANCH")
          if [ -n "$branch" ]; then
            git fetch --quiet --depth 1 origin "refs/heads/$HISTORY_BRANCH"
            git show FETCH_HEAD:history.jsonl >"$RUNNER_TEMP/history.jsonl"
            echo "HISTORY_PARENT=$(git rev-parse FETCH_HEAD)" >>"$GITHUB_ENV"
          fi

      # With --baseline, one that has gone is an error.
      - name: Merge, and hold the result to the baseline
        run: |
          bellglass merge "$RUNNER_TEMP/shards" --evaluation "$EVALUATION" --keep-in "$RUNNER_TEMP/merged" \
            --baseline "$EVALUATION/baseline" --history "$RUNNER_TEMP/history.jsonl"

      - name: Write the reports
        id: reports
        if: ${{ !cancelled() }}
        run: |
          run=("$RUNNER_TEMP"/merged/runs/*)
          [ -d "${run[0]}" ] || { echo "The shards made no run. The merge says why."; exit 3; }
          bellglass report "${run[@]}" --evaluation "$EVALUATION" --format markdown >>"$GITHUB_STEP_SUMMARY"
          bellglass report "${run[@]}" --evaluation "$EVALUATION" -o "$RUNNER_TEMP/bellglass.sarif"

      - uses: github/codeql-action/upload-sarif@v4
        if: ${{ !cancelled() && steps.reports.outcome == 'success' }}
        with:
          sarif_file: ${{ runner.temp }}/bellglass.sarif
          category: bellglass

      # A failed run belongs in it too. The branch holds this one file.
      - name: Keep the history, and look for drift
        if: ${{ !cancelled() && steps.reports.outcome == 'success' && github.event_name == 'push' }}
        run: |
          blob=$(git hash-object -w "$RUNNER_TEMP/history.jsonl")
          tree=$(printf '100644 blob %s\thistory.jsonl\n' "$blob" | git mktree)
          commit=$(git -c user.name=bellglass -c user.email=bellglass@example.invalid \
            commit-tree ${HISTORY_PARENT:+-p "$HISTORY_PARENT"} -m "Add the run of $GITHUB_SHA" "$tree")
          git push --quiet origin "$commit:refs/heads/$HISTORY_BRANCH"
          bellglass drift "$RUNNER_TEMP/history.jsonl"
