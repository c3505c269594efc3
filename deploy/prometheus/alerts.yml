# These expect the scrape job to be named gridfill.
groups:
  - name: gridfill
    rules:
      - alert: GridfillDown
        expr: up{job="gridfill"} == 0 or absent(up{job="gridfill"})
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: A server does not answer scrapes, or there is none.

      - alert: GridfillRestarting
        expr: changes(process_start_time_seconds{job="gridfill"}[30m]) >= 3
        labels: {severity: warning}
        annotations:
          summary: A server has restarted three times in half an hour. Exit status 3 means its GPU failed.

      # A status has no series until its first call, which increase() alone would miss.
      - alert: GridfillInternalErrors
        expr: >-
          count by (instance) (
            increase(gridfill_requests_total{code="INTERNAL"}[10m]) > 0
            or increase(gridfill_stream_items_total{code="INTERNAL"}[10m]) > 0
            or ({job="gridfill", code="INTERNAL"} unless {job="gridfill", code="INTERNAL"} offset 10m)
          )
        labels: {severity: warning}
        annotations:
          summary: Calls fail by the server's own fault. Its log has their request ids.

      - alert: GridfillRefusingCalls
        expr: >-
          sum by (instance) (rate(gridfill_requests_total{code="RESOURCE_EXHAUSTED"}[5m]))
          / sum by (instance) (rate(gridfill_requests_total[5m])) > 0.05
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: More than 5% of calls wait in vain for their turn, or are too large. The log says which.

      - alert: GridfillLongWaits
        expr: >-
          max by (instance) (histogram_quantile(0.99, sum by (instance, stage, le) (
            rate(gridfill_stage_seconds_bucket{stage=~"read_wait|admit_wait"}[5m])))) > 5
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: One request in a hundred waits more than 5 s for memory. Add servers, or send less.

      - alert: GridfillSlowQueue
        expr: >-
          histogram_quantile(0.99,
            sum by (instance, le) (rate(gridfill_stage_seconds_bucket{stage="queue"}[5m]))) > 1
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: One request in a hundred waits more than a second for a worker.

      - alert: GridfillBudgetNearlyFull
        expr: avg_over_time(gridfill_queued_bytes[5m]) / gridfill_work_budget_bytes > 0.8
        for: 10m
        labels: {severity: info}
        annotations:
          summary: Admitted work holds more than 80% of its memory budget.
