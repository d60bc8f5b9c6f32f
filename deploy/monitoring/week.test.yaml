# Apart from alerts.test.yaml, since a week of evaluations a minute apart is slow.
rule_files: [alerts.yaml]
evaluation_interval: 20m

tests:
  - name: shadow mode for a week, with a restart in it
    interval: 5m
    input_series:
      - {series: 'kenward_shadow_apps', values: 1+0x1200 stale 1+0x816 0+0x5}
    alert_rule_test:
      - {eval_time: 6d, alertname: KenwardShadowModeLeftOn, exp_alerts: []}
      - eval_time: 7d1m
        alertname: KenwardShadowModeLeftOn
        exp_alerts:
          - exp_labels: {severity: info}
            exp_annotations:
              summary: Shadow mode has been on for a week, and asks nobody to step up
              runbook: docs/monitoring.md#kenwardshadowmodelefton
      - {eval_time: 7d1h, alertname: KenwardShadowModeLeftOn, exp_alerts: []}
