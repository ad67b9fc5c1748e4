# Shares come with a least count, so that one bad reply on a quiet night wakes nobody.
# Figures read from the database are the same on every replica, so they are joined with max, never sum.
groups:
  - name: factkeep-replies
    rules:
      - alert: FactkeepBlockRateJump
        expr: |
          sum by (job) (increase(factkeep_exchanges_total{verdict="blocked"}[15m]))
            / sum by (job) (increase(factkeep_exchanges_total[15m])) > 0.05
          and sum by (job) (increase(factkeep_exchanges_total{verdict="blocked"}[15m])) >= 10
          unless
            sum by (job) (increase(factkeep_exchanges_total{verdict="blocked"}[15m]))
              / sum by (job) (increase(factkeep_exchanges_total[15m]))
            < 3 * sum by (job) (increase(factkeep_exchanges_total{verdict="blocked"}[1d] offset 1h))
              / sum by (job) (increase(factkeep_exchanges_total[1d] offset 1h))
        for: 5m
        labels:
          severity: warning
        annotations:
          summary: Far more replies are blocked than usual.
          description: A belief may be out of date, or the model or prompt changed. See the most contradicted beliefs in the console.

      - alert: FactkeepUncheckedShare
        expr: |
          sum by (job, cause) (increase(factkeep_unchecked_total[15m]))
            / on (job) group_left sum by (job) (increase(factkeep_exchanges_total[15m])) > 0.05
          and sum by (job, cause) (increase(factkeep_unchecked_total[15m])) >= 10
        for: 10m
        labels:
          severity: warning
        annotations:
          summary: "Over 5% of replies could not be checked, with the cause {{ $labels.cause }}."

      - alert: FactkeepDrift
        expr: |
          sum by (job) (increase(factkeep_findings_total{check="drift"}[1h]))
            / sum by (job) (increase(factkeep_exchanges_total[1h])) > 0.01
          and sum by (job) (increase(factkeep_findings_total{check="drift"}[1h])) >= 5
        for: 10m
        labels:
          severity: warning
        annotations:
          summary: The model keeps reversing or disowning answers that stood on evidence.

      - alert: FactkeepUpstreamErrors
        expr: |
          sum by (job) (increase(factkeep_failures_total{code=~"upstream_.*"}[5m]))
            / sum by (job) (increase(factkeep_exchanges_total[5m])) > 0.05
          and sum by (job) (increase(factkeep_failures_total{code=~"upstream_.*"}[5m])) >= 5
        for: 5m
        labels:
          severity: critical
        annotations:
          summary: Over 5% of exchanges end in an upstream error.

  - name: factkeep-reviews
    rules:
      - alert: FactkeepApprovalsWaiting
        expr: max by (job) (factkeep_open_reviews{kind="approval"}) > 0
        for: 5m
        labels:
          severity: warning
        annotations:
          summary: "Held tool calls that wait for approval: {{ $value }}."

      - alert: FactkeepBeliefChallenged
        expr: max by (job) (factkeep_open_doubts{kind="challenged"}) > 0
        for: 5m
        labels:
          severity: warning
        annotations:
          summary: "Beliefs that newer evidence disputes: {{ $value }}."
          description: A belief that is out of date blocks right answers. Replace or confirm it under Review in the console.

      - alert: FactkeepDisputesWaiting
        expr: max by (job) (factkeep_open_reviews{kind="dispute"}) > 0
        for: 1d
        labels:
          severity: info
        annotations:
          summary: "Disputes that wait for a decision: {{ $value }}. Neither side is enforced meanwhile."

  - name: factkeep-service
    rules:
      - alert: FactkeepDown
        # Where service discovery has dropped every target, no series is left to be 0.
        expr: up{job="factkeep"} == 0 or absent(up{job="factkeep"})
        for: 2m
        labels:
          severity: critical
        annotations:
          summary: '{{ or $labels.instance "Factkeep" }} does not answer.'

      - alert: FactkeepDatabaseDown
        expr: factkeep_database_up == 0
        for: 2m
        labels:
          severity: critical
        annotations:
          summary: "{{ $labels.instance }} cannot read its database, and enforces the beliefs that it last read."

      - alert: FactkeepRecordsDropped
        expr: increase(factkeep_records_dropped_total[15m]) > 0
        labels:
          severity: critical
        annotations:
          summary: "{{ $labels.instance }} has lost exchange records."
