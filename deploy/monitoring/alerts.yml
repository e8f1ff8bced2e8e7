# "critical" means that players are shut out or all feel it now; "warning" can wait for working hours.
groups:
  - name: matchwood
    rules:
      - alert: MatchwoodDown
        expr: up{job="matchwood"} == 0
        for: 1m
        labels: { severity: critical }
        annotations:
          summary: "{{ $labels.instance }} does not answer"
          description: After a crash, the end of its log names the match, tick and system.

      - alert: MatchwoodRestarting
        expr: resets(matchwood_ticks_total[15m]) >= 3
        labels: { severity: critical }
        annotations:
          summary: "{{ $labels.instance }} started {{ $value }} times in 15 minutes"
          description: Each restart interrupts every match. The log has a report of each crash or hang.

      # The counter rises before the first scrape, so it can show the same number as in the process before.
      - alert: MatchwoodMatchesLost
        expr: >
          matchwood_matches_not_restored_total > 0
          and (increase(matchwood_matches_not_restored_total[10m]) > 0 or resets(matchwood_ticks_total[10m]) > 0)
        labels: { severity: critical }
        annotations:
          summary: "Matches on {{ $labels.instance }} could not be restored: {{ $value }}"
          description: The log names each match and why. Its recording is in the state folder, under kept.

      - alert: MatchwoodTicksLate
        expr: histogram_quantile(0.99, rate(matchwood_tick_lateness_seconds_bucket[2m])) > 0.025
        for: 5m
        labels: { severity: critical }
        annotations:
          summary: "1% of ticks on {{ $labels.instance }} start {{ $value | humanizeDuration }} late or more"
          description: The server lacks CPU. Its dashboard shows the costliest matches and systems.

      - alert: MatchwoodMatchesSlowed
        expr: matchwood_matches_slowed > 0
        for: 2m
        labels: { severity: critical }
        annotations:
          summary: "Matches on {{ $labels.instance }} run slower than real time: {{ $value }}"
          description: Fewer snapshots were not enough. The log names each match, and its dashboard the costliest systems.

      - alert: MatchwoodMatchHung
        expr: increase(matchwood_matches_hung_total[10m]) > 0
        labels: { severity: critical }
        annotations:
          summary: "A match on {{ $labels.instance }} hung"
          description: The log names its system. A server that cannot get the thread back drains, and exits with code 1.

      - alert: MatchwoodJobsHung
        expr: matchwood_hung_jobs > 0
        labels: { severity: critical }
        annotations:
          summary: "Jobs on {{ $labels.instance }} have hung: {{ $value }}"
          description: Their matches load and save nothing. The log names each job's match, and the line that started it.

      - alert: MatchwoodRefusingPlayers
        expr: rate(matchwood_joins_refused_total{cause=~"server_full|overloaded|internal|unavailable"}[2m]) > 0
        for: 5m
        labels: { severity: critical }
        annotations:
          summary: "{{ $labels.instance }} refuses players: {{ $labels.cause }}"
          description: Add capacity, or see max_players, max_matches, max_load, max_memory_mb and the authentication hook.

      - alert: MatchwoodNearCapacity
        expr: avg_over_time(matchwood_tick_load_ratio[5m]) > 0.75
        for: 10m
        labels: { severity: warning }
        annotations:
          summary: "Ticks on {{ $labels.instance }} fill {{ $value | humanizePercentage }} of their time"
          description: New players are refused from max_load, which is 90% by default.

      - alert: MatchwoodMemoryNearlyFull
        expr: process_resident_memory_bytes / matchwood_memory_limit_bytes > 0.85
        for: 5m
        labels: { severity: warning }
        annotations:
          summary: "{{ $labels.instance }} uses {{ $value | humanizePercentage }} of the memory that it admits to"
          description: New players are refused from max_memory_mb, by default 80% of what the process can have.

      - alert: MatchwoodMatchesReclaimed
        expr: increase(matchwood_matches_reclaimed_total[10m]) > 0
        labels: { severity: warning }
        annotations:
          summary: "{{ $labels.instance }} was full, and closed matches of a source that held too much of it"
          description: The log names the address or user. If it is honest, add capacity or raise source_share.

      - alert: MatchwoodSkippingTicks
        expr: increase(matchwood_ticks_skipped_total[10m]) > 60
        labels: { severity: warning }
        annotations:
          summary: "{{ $labels.instance }} skipped {{ $value | humanize }} ticks in 10 minutes"
          description: A match stalled or ran slower, or the whole process was held up. The log names slow matches.

      - alert: MatchwoodMatchesDegraded
        expr: matchwood_matches_degraded > 0
        for: 5m
        labels: { severity: warning }
        annotations:
          summary: "Matches on {{ $labels.instance }} cannot keep up: {{ $value }}"
          description: They send fewer snapshots, and will run slower if that is not enough.

      - alert: MatchwoodMatchesFailing
        expr: increase(matchwood_matches_closed_total{reason=~"error|too_slow"}[10m]) > 0
        labels: { severity: warning }
        annotations:
          summary: "Matches on {{ $labels.instance }} ended early: {{ $labels.reason }}"
          description: The log names each match and its fault.

      - alert: MatchwoodJournalsStopped
        expr: increase(matchwood_journals_stopped_total[10m]) > 0
        labels: { severity: warning }
        annotations:
          summary: "Matches on {{ $labels.instance }} would not survive a crash"
          description: Their journals stopped, and play goes on. The disk is full or slow, or state_max_mb is too low.

      - alert: MatchwoodCheckpointsRefused
        expr: increase(matchwood_checkpoints_refused_total[10m]) > 0
        labels: { severity: warning }
        annotations:
          summary: "Matches on {{ $labels.instance }} cannot take checkpoints"
          description: They would restore slowly, and not into other rules. The log names the state to declare.

      - alert: MatchwoodJobsFailing
        expr: increase(matchwood_jobs_failed_total[10m]) > 0
        labels: { severity: warning }
        annotations:
          summary: "Jobs fail on {{ $labels.instance }}"
          description: What they were to save may be lost. The log has their errors.

      - alert: MatchwoodDroppingDatagrams
        expr: rate(matchwood_datagrams_dropped_total{cause=~"receive_buffer_full|send_failed"}[2m]) > 1
        for: 5m
        labels: { severity: warning }
        annotations:
          summary: "{{ $labels.instance }} drops datagrams: {{ $labels.cause }}"
          description: Raise net.core.rmem_max or net.core.wmem_max, and restart the server.

      - alert: MatchwoodPacketLoss
        expr: >
          rate(matchwood_packets_lost_total[5m]) / rate(matchwood_packets_sent_total[5m]) > 0.05
          and matchwood_players >= 20
        for: 10m
        labels: { severity: warning }
        annotations:
          summary: "{{ $value | humanizePercentage }} of the packets from {{ $labels.instance }} are lost"
          description: Across this many players, the cause is likely the server's own network.

      - alert: MatchwoodTicketsUnused
        expr: >
          increase(matchwood_no_shows_total[10m]) > 5
          and increase(matchwood_no_shows_total[10m]) > increase(matchwood_connects_total[10m])
        labels: { severity: warning }
        annotations:
          summary: "Most players who join {{ $labels.instance }} never connect"
          description: Check public_address, and that the firewall lets the UDP port through.
