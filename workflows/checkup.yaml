name: checkup
description: Check this machine's disks, memory and busiest programs, and keep the report once approved
steps:
  - id: disks
    kind: script
    idempotent: true
    run: |
      echo "| Disk | Used | Free |"
      echo "|---|---|---|"
      df -Pk / "$WF_RUN_DIR" "${TMPDIR:-/tmp}" | awk 'NR > 1 && !seen[$6]++ {
        printf "| %s | %s%s | %.1f GB |\n", $6, $5, ($5 + 0 >= 90 ? " (nearly full)" : ""), $4 / 1048576 }'

  - id: load
    kind: script
    idempotent: true
    run: |
      echo "- Cores: $(getconf _NPROCESSORS_ONLN 2>/dev/null || echo unknown)"
      uptime 2>/dev/null | sed 's/.*load averages*: */- Load over 1, 5 and 15 minutes: /'
      if [ -r /proc/meminfo ]; then
        awk '/^MemTotal/ { all = $2 } /^MemAvailable/ { free = $2 }
          END { printf "- Memory: %.1f GB free of %.1f GB\n", free / 1048576, all / 1048576 }' /proc/meminfo
      fi

  - id: programs
    kind: script
    idempotent: true
    # Names only: a program's arguments may hold passwords.
    run: |
      echo "| Program | Memory |"
      echo "|---|---|"
      ps -A -o rss= -o comm= 2>/dev/null |
        awk '{ size = $1; $1 = ""; sub(/.*\//, ""); sub(/^ /, ""); total[$0] += size }
          END { for (name in total) print total[name], name }' |
        sort -rn | head -5 | awk '{ size = $1; $1 = ""; printf "|%s | %d MB |\n", $0, size / 1024 }'

  - id: report
    kind: script
    idempotent: true
    run: |
      printf '# Checkup of %s, %s\n\n%s\n\n%s\n\n%s\n' "$(uname -n)" "$(date '+%Y-%m-%d %H:%M')" \
        "$WF_STEP_LOAD_RESULT" "$WF_STEP_DISKS_RESULT" "$WF_STEP_PROGRAMS_RESULT" > "$WF_RUN_KEY.md"
      if [ -n "$WF_STEP_REVIEW_FEEDBACK" ]; then printf '\nNote: %s\n' "$WF_STEP_REVIEW_FEEDBACK" >> "$WF_RUN_KEY.md"; fi

  - id: review
    kind: gate
    title: Keep this checkup? (Revise adds a note to it)
    summaryFrom: "{{run.key}}.md"
    reviseTo: report

  - id: keep
    kind: script
    idempotent: true
    run: mkdir -p history && cp "$WF_RUN_KEY.md" "history/$WF_RUN_KEY.md"

  - id: file
    kind: capability
    dependsOn: keep
    call: ingest_to_collection
    with: { collection: checkups, path: "history/{{run.key}}.md" }
