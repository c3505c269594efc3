# For `promtool test rules`: twenty minutes of a sound server and of a sick one.
rule_files: [../../deploy/prometheus/alerts.yml]
tests:
  - interval: 1m
    input_series:
      - series: 'up{job="gridfill",instance="sound"}'
        values: 1x20
      - series: 'up{job="gridfill",instance="sick"}'
        values: 0x20
      - series: 'process_start_time_seconds{job="gridfill",instance="sound"}'
        values: 5x20
      - series: 'process_start_time_seconds{job="gridfill",instance="sick"}'
        values: 5 70 130 190x17
      - series: 'gridfill_requests_total{job="gridfill",instance="sound",code="OK"}'
        values: 0+100x20
      - series: 'gridfill_requests_total{job="gridfill",instance="sick",code="OK"}'
        values: 0+100x20
      - series: 'gridfill_requests_total{job="gridfill",instance="sound",code="RESOURCE_EXHAUSTED"}'
        values: 0+1x20
      - series: 'gridfill_requests_total{job="gridfill",instance="sick",code="RESOURCE_EXHAUSTED"}'
        values: 0+20x20
      - series: 'gridfill_requests_total{job="gridfill",instance="sound",code="INTERNAL"}'
        values: 1x20
      - series: 'gridfill_requests_total{job="gridfill",instance="sick",code="INTERNAL"}'
        values: _x15 1x5
      - series: 'gridfill_stage_seconds_bucket{job="gridfill",instance="sound",stage="queue",le="1"}'
        values: 0+100x20
      - series: 'gridfill_stage_seconds_bucket{job="gridfill",instance="sick",stage="queue",le="1"}'
        values: 0+50x20
      - series: 'gridfill_stage_seconds_bucket{job="gridfill",instance="sound",stage="queue",le="10"}'
        values: 0+100x20
      - series: 'gridfill_stage_seconds_bucket{job="gridfill",instance="sick",stage="queue",le="10"}'
        values: 0+100x20
      - series: 'gridfill_stage_seconds_bucket{job="gridfill",instance="sound",stage="queue",le="+Inf"}'
        values: 0+100x20
      - series: 'gridfill_stage_seconds_bucket{job="gridfill",instance="sick",stage="queue",le="+Inf"}'
        values: 0+100x20
      - series: 'gridfill_stage_seconds_bucket{job="gridfill",instance="sound",stage="admit_wait",le="2.5"}'
        values: 0+100x20
      - series: 'gridfill_stage_seconds_bucket{job="gridfill",instance="sound",stage="admit_wait",le="10"}'
        values: 0+100x20
      - series: 'gridfill_stage_seconds_bucket{job="gridfill",instance="sound",stage="admit_wait",le="+Inf"}'
        values: 0+100x20
      - series: 'gridfill_stage_seconds_bucket{job="gridfill",instance="sick",stage="admit_wait",le="2.5"}'
        values: 0+50x20
      - series: 'gridfill_stage_seconds_bucket{job="gridfill",instance="sick",stage="admit_wait",le="10"}'
        values: 0+100x20
      - series: 'gridfill_stage_seconds_bucket{job="gridfill",instance="sick",stage="admit_wait",le="+Inf"}'
        values: 0+100x20
      - series: 'gridfill_queued_bytes{job="gridfill",instance="sound"}'
        values: 10x20
      - series: 'gridfill_queued_bytes{job="gridfill",instance="sick"}'
        values: 90x20
      - series: 'gridfill_work_budget_bytes{job="gridfill",instance="sound"}'
        values: 100x20
      - series: 'gridfill_work_budget_bytes{job="gridfill",instance="sick"}'
        values: 100x20
    promql_expr_test:
      - expr: count by (alertname, instance) (ALERTS{alertstate="firing"})
        eval_time: 20m
        exp_samples:
          - {labels: '{alertname="GridfillDown",instance="sick"}', value: 1}
          - {labels: '{alertname="GridfillRestarting",instance="sick"}', value: 1}
          - {labels: '{alertname="GridfillInternalErrors",instance="sick"}', value: 1}
          - {labels: '{alertname="GridfillRefusingCalls",instance="sick"}', value: 1}
          - {labels: '{alertname="GridfillLongWaits",instance="sick"}', value: 1}
          - {labels: '{alertname="GridfillSlowQueue",instance="sick"}', value: 1}
          - {labels: '{alertname="GridfillBudgetNearlyFull",instance="sick"}', value: 1}
