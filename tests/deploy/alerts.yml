# For `promtool test rules`: each server is named after its one fault, and "well" is busy but has none.
rule_files: [../../deploy/monitoring/alerts.yml]
tests:
  - interval: 1m
    input_series:
      - { series: 'up{job="matchwood", instance="well"}', values: 1+0x15 }
      - { series: 'up{job="matchwood", instance="down"}', values: 0+0x15 }
      - { series: 'up{job="other", instance="not ours"}', values: 0+0x15 }
      - { series: 'matchwood_ticks_total{instance="well"}', values: 3600+3600x7 0+3600x7 }
      - { series: 'matchwood_ticks_total{instance="restarting"}', values: 9+9x3 9+9x3 9+9x3 9+9x3 }
      - { series: 'matchwood_tick_lateness_seconds_bucket{instance="well", le="0.025"}', values: 0+995x15 }
      - { series: 'matchwood_tick_lateness_seconds_bucket{instance="well", le="0.05"}', values: 0+1000x15 }
      - { series: 'matchwood_tick_lateness_seconds_bucket{instance="well", le="+Inf"}', values: 0+1000x15 }
      - { series: 'matchwood_tick_lateness_seconds_bucket{instance="late", le="0.025"}', values: 0+980x15 }
      - { series: 'matchwood_tick_lateness_seconds_bucket{instance="late", le="0.05"}', values: 0+1000x15 }
      - { series: 'matchwood_tick_lateness_seconds_bucket{instance="late", le="+Inf"}', values: 0+1000x15 }
      - { series: 'matchwood_joins_refused_total{instance="well", cause="wrong_code"}', values: 0+9x15 }
      - { series: 'matchwood_joins_refused_total{instance="full", cause="server_full"}', values: 0+9x15 }
      - { series: 'matchwood_tick_load_ratio{instance="well"}', values: 0.7+0x15 }
      - { series: 'matchwood_tick_load_ratio{instance="busy"}', values: 0.8+0x15 }
      - { series: 'matchwood_matches_closed_total{instance="well", reason="finished"}', values: 0+9x15 }
      - { series: 'matchwood_matches_closed_total{instance="throwing", reason="error"}', values: 0+0x13 1 1 }
      - { series: 'matchwood_jobs_failed_total{instance="well"}', values: 3+0x15 }
      - { series: 'matchwood_jobs_failed_total{instance="unsaved"}', values: 0+0x13 1 1 }
      - { series: 'matchwood_datagrams_dropped_total{instance="well", cause="garbage"}', values: 0+900x15 }
      - { series: 'matchwood_datagrams_dropped_total{instance="flooded", cause="receive_buffer_full"}', values: 0+900x15 }
      - { series: 'matchwood_players{instance="well"}', values: 100+0x15 }
      - { series: 'matchwood_packets_sent_total{instance="well"}', values: 0+1000x15 }
      - { series: 'matchwood_packets_lost_total{instance="well"}', values: 0+20x15 }
      - { series: 'matchwood_players{instance="lossy"}', values: 100+0x15 }
      - { series: 'matchwood_packets_sent_total{instance="lossy"}', values: 0+1000x15 }
      - { series: 'matchwood_packets_lost_total{instance="lossy"}', values: 0+80x15 }
      - { series: 'matchwood_connects_total{instance="well"}', values: 0+50x15 }
      - { series: 'matchwood_no_shows_total{instance="well"}', values: 0+2x15 }
      - { series: 'matchwood_connects_total{instance="walled"}', values: 0+0x15 }
      - { series: 'matchwood_no_shows_total{instance="walled"}', values: 0+2x15 }
      - { series: 'matchwood_ticks_skipped_total{instance="well"}', values: 900+5x15 }
      - { series: 'matchwood_ticks_skipped_total{instance="stalled"}', values: 0+0x13 180 180 }
      - { series: 'matchwood_matches_degraded{instance="well"}', values: 0+0x12 1 1 1 }
      - { series: 'matchwood_matches_degraded{instance="degraded"}', values: 1+0x15 }
      - { series: 'matchwood_matches_slowed{instance="well"}', values: 0+0x14 1 }
      - { series: 'matchwood_matches_slowed{instance="slowed"}', values: 0+0x12 1 1 1 }
      - { series: 'matchwood_matches_hung_total{instance="well"}', values: 0+0x15 }
      - { series: 'matchwood_matches_hung_total{instance="hung"}', values: 0+0x11 1 0 0 0 }
    promql_expr_test:
      - expr: count by (alertname, instance) (ALERTS{alertstate="firing"})
        eval_time: 15m
        exp_samples:
          - { labels: '{alertname="MatchwoodDown", instance="down"}', value: 1 }
          - { labels: '{alertname="MatchwoodRestarting", instance="restarting"}', value: 1 }
          - { labels: '{alertname="MatchwoodTicksLate", instance="late"}', value: 1 }
          - { labels: '{alertname="MatchwoodRefusingPlayers", instance="full"}', value: 1 }
          - { labels: '{alertname="MatchwoodNearCapacity", instance="busy"}', value: 1 }
          - { labels: '{alertname="MatchwoodMatchesFailing", instance="throwing"}', value: 1 }
          - { labels: '{alertname="MatchwoodJobsFailing", instance="unsaved"}', value: 1 }
          - { labels: '{alertname="MatchwoodDroppingDatagrams", instance="flooded"}', value: 1 }
          - { labels: '{alertname="MatchwoodPacketLoss", instance="lossy"}', value: 1 }
          - { labels: '{alertname="MatchwoodTicketsUnused", instance="walled"}', value: 1 }
          - { labels: '{alertname="MatchwoodSkippingTicks", instance="stalled"}', value: 1 }
          - { labels: '{alertname="MatchwoodMatchesDegraded", instance="degraded"}', value: 1 }
          - { labels: '{alertname="MatchwoodMatchesSlowed", instance="slowed"}', value: 1 }
          - { labels: '{alertname="MatchwoodMatchHung", instance="hung"}', value: 1 }
