# For `promtool test rules`. Each job is a case; an alert must fire for the jobs listed, and for no other.
rule_files:
  - ../../../deploy/alerts.yml

evaluation_interval: 1m

tests:
  - name: block rate
    interval: 1m
    input_series:
      - {series: 'factkeep_exchanges_total{job="jump",verdict="passed"}', values: 0+100x200}
      - {series: 'factkeep_exchanges_total{job="jump",verdict="blocked"}', values: 0+1x179 180+20x20}
      - {series: 'factkeep_exchanges_total{job="always-high",verdict="passed"}', values: 0+100x200}
      - {series: 'factkeep_exchanges_total{job="always-high",verdict="blocked"}', values: 0+20x200}
      - {series: 'factkeep_exchanges_total{job="still-low",verdict="passed"}', values: 0+100x200}
      - {series: 'factkeep_exchanges_total{job="still-low",verdict="blocked"}', values: 0x179 0+2x20}
      - {series: 'factkeep_exchanges_total{job="few",verdict="passed"}', values: 0x200}
      - {series: 'factkeep_exchanges_total{job="few",verdict="blocked"}', values: 0x189 3x10}
      - {series: 'factkeep_exchanges_total{job="was-idle",verdict="passed"}', values: 0x179 0+100x20}
      - {series: 'factkeep_exchanges_total{job="was-idle",verdict="blocked"}', values: 0x179 0+20x20}
      - {series: 'factkeep_exchanges_total{job="new",verdict="passed"}', values: _x180 0+100x20}
      - {series: 'factkeep_exchanges_total{job="new",verdict="blocked"}', values: _x180 0+20x20}
    alert_rule_test:
      - {eval_time: 175m, alertname: FactkeepBlockRateJump, exp_alerts: []}
      - eval_time: 200m
        alertname: FactkeepBlockRateJump
        exp_alerts:
          - exp_labels: {job: jump, severity: warning}
            exp_annotations: &jump
              summary: Far more replies are blocked than usual.
              description: A belief may be out of date, or the model or prompt changed. See the most contradicted beliefs in the console.
          - {exp_labels: {job: was-idle, severity: warning}, exp_annotations: *jump}
          - {exp_labels: {job: new, severity: warning}, exp_annotations: *jump}

  - name: shares of exchanges
    interval: 1m
    input_series:
      - {series: 'factkeep_exchanges_total{job="often",verdict="passed"}', values: 0+100x60}
      - {series: 'factkeep_unchecked_total{job="often",cause="model_busy"}', values: 0+10x60}
      - {series: 'factkeep_unchecked_total{job="often",cause="language"}', values: 0+1x60}
      - {series: 'factkeep_findings_total{job="often",check="drift",action="block"}', values: 0+3x60}
      - {series: 'factkeep_failures_total{job="often",code="upstream_timeout"}', values: 0+10x60}
      - {series: 'factkeep_exchanges_total{job="rare",verdict="passed"}', values: 0+1000x60}
      - {series: 'factkeep_unchecked_total{job="rare",cause="model_busy"}', values: 0+10x60}
      - {series: 'factkeep_findings_total{job="rare",check="drift",action="block"}', values: 0+3x60}
      - {series: 'factkeep_findings_total{job="rare",check="figure",action="annotate"}', values: 0+200x60}
      - {series: 'factkeep_failures_total{job="rare",code="upstream_timeout"}', values: 0+10x60}
      - {series: 'factkeep_failures_total{job="rare",code="caller_hung_up"}', values: 0+200x60}
      - {series: 'factkeep_exchanges_total{job="few",verdict="passed"}', values: 0+0.05x60}
      - {series: 'factkeep_unchecked_total{job="few",cause="model_busy"}', values: 0+0.05x60}
      - {series: 'factkeep_findings_total{job="few",check="drift",action="block"}', values: 0+0.05x60}
      - {series: 'factkeep_failures_total{job="few",code="upstream_timeout"}', values: 0+0.05x60}
    alert_rule_test:
      - {eval_time: 4m, alertname: FactkeepUncheckedShare, exp_alerts: []}
      - eval_time: 60m
        alertname: FactkeepUncheckedShare
        exp_alerts:
          - exp_labels: {job: often, cause: model_busy, severity: warning}
            exp_annotations: {summary: "Over 5% of replies could not be checked, with the cause model_busy."}
      - {eval_time: 4m, alertname: FactkeepDrift, exp_alerts: []}
      - eval_time: 60m
        alertname: FactkeepDrift
        exp_alerts:
          - exp_labels: {job: often, severity: warning}
            exp_annotations: {summary: The model keeps reversing or disowning answers that stood on evidence.}
      - {eval_time: 4m, alertname: FactkeepUpstreamErrors, exp_alerts: []}
      - eval_time: 60m
        alertname: FactkeepUpstreamErrors
        exp_alerts:
          - exp_labels: {job: often, severity: critical}
            exp_annotations: {summary: Over 5% of exchanges end in an upstream error.}

  - name: reviews, which two replicas both report
    interval: 1m
    input_series:
      - {series: 'factkeep_open_reviews{job="left",instance="a",kind="approval"}', values: 2x10}
      - {series: 'factkeep_open_reviews{job="left",instance="b",kind="approval"}', values: 2x10}
      - {series: 'factkeep_open_doubts{job="left",instance="a",kind="challenged"}', values: 1x10}
      - {series: 'factkeep_open_doubts{job="left",instance="b",kind="challenged"}', values: 1x10}
      - {series: 'factkeep_open_reviews{job="left",instance="a",kind="dispute"}', values: 3x1500}
      - {series: 'factkeep_open_reviews{job="left",instance="b",kind="dispute"}', values: 3x1500}
      - {series: 'factkeep_open_reviews{job="handled",kind="approval"}', values: 1 1 1 0 0 0 0 1 1 1 1}
      - {series: 'factkeep_open_reviews{job="handled",kind="dispute"}', values: 1x700 0x100 1x700}
      - {series: 'factkeep_open_doubts{job="handled",kind="challenged"}', values: 1x3 0x6}
      - {series: 'factkeep_open_doubts{job="handled",kind="stale"}', values: 9x10}
    alert_rule_test:
      - {eval_time: 4m, alertname: FactkeepApprovalsWaiting, exp_alerts: []}
      - eval_time: 10m
        alertname: FactkeepApprovalsWaiting
        exp_alerts:
          - exp_labels: {job: left, severity: warning}
            exp_annotations: {summary: "Held tool calls that wait for approval: 2."}
      - {eval_time: 4m, alertname: FactkeepBeliefChallenged, exp_alerts: []}
      - eval_time: 10m
        alertname: FactkeepBeliefChallenged
        exp_alerts:
          - exp_labels: {job: left, severity: warning}
            exp_annotations:
              summary: "Beliefs that newer evidence disputes: 1."
              description: A belief that is out of date blocks right answers. Replace or confirm it under Review in the console.
      - {eval_time: 23h, alertname: FactkeepDisputesWaiting, exp_alerts: []}
      - eval_time: 25h
        alertname: FactkeepDisputesWaiting
        exp_alerts:
          - exp_labels: {job: left, severity: info}
            exp_annotations: {summary: "Disputes that wait for a decision: 3. Neither side is enforced meanwhile."}

  - name: every target is gone
    interval: 1m
    input_series:
      - {series: 'up{job="factkeep",instance="deleted"}', values: 1 1 stale}
    alert_rule_test:
      - {eval_time: 3m, alertname: FactkeepDown, exp_alerts: []}
      - eval_time: 5m
        alertname: FactkeepDown
        exp_alerts:
          - exp_labels: {job: factkeep, severity: critical}
            exp_annotations: {summary: Factkeep does not answer.}

  - name: the service
    interval: 1m
    input_series:
      - {series: 'up{job="factkeep",instance="gone"}', values: 1 0x5}
      - {series: 'up{job="factkeep",instance="restarted"}', values: 1x4 0 1}
      - {series: 'up{job="other",instance="gone"}', values: 0x6}
      - {series: 'factkeep_database_up{job="factkeep",instance="cut-off"}', values: 1 0x5}
      - {series: 'factkeep_database_up{job="factkeep",instance="blip"}', values: 1x4 0 1}
      - {series: 'factkeep_records_dropped_total{job="factkeep",instance="full"}', values: 0x3 7x30}
      - {series: 'factkeep_records_dropped_total{job="factkeep",instance="blip"}', values: 0x34}
    alert_rule_test:
      - {eval_time: 2m, alertname: FactkeepDown, exp_alerts: []}
      - eval_time: 5m
        alertname: FactkeepDown
        exp_alerts:
          - exp_labels: {job: factkeep, instance: gone, severity: critical}
            exp_annotations: {summary: gone does not answer.}
      - {eval_time: 2m, alertname: FactkeepDatabaseDown, exp_alerts: []}
      - eval_time: 5m
        alertname: FactkeepDatabaseDown
        exp_alerts:
          - exp_labels: {job: factkeep, instance: cut-off, severity: critical}
            exp_annotations: {summary: "cut-off cannot read its database, and enforces the beliefs that it last read."}
      - eval_time: 5m
        alertname: FactkeepRecordsDropped
        exp_alerts:
          - exp_labels: {job: factkeep, instance: full, severity: critical}
            exp_annotations: {summary: full has lost exchange records.}
      - {eval_time: 30m, alertname: FactkeepRecordsDropped, exp_alerts: []}
