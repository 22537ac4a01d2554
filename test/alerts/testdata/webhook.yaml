# For "promtool test rules". Time starts at 0, and each value is one minute.
rule_files: [rules.json]
tests:
  - name: one replica goes, then the other, and one comes back
    interval: 1m
    input_series:
      - series: zookeeper_webhook_certificate_expiry_timestamp_seconds{pod="a"}
        values: 604800x9 stale
      - series: zookeeper_webhook_certificate_expiry_timestamp_seconds{pod="b"}
        values: 604800x19 stale _x9 604800x10
    alert_rule_test:
      - {alertname: ZookeeperWebhookDown, eval_time: 19m}
      - {alertname: ZookeeperWebhookDown, eval_time: 24m}
      - alertname: ZookeeperWebhookDown
        eval_time: 25m
        exp_alerts: &down
          - exp_labels: {severity: critical}
            exp_annotations:
              summary: No replica answers, so ZookeeperClusters cannot be created or changed, or go unchecked. Running ones go on.
              runbook_url: docs/operations.md#in-an-emergency
      - {alertname: ZookeeperWebhookDown, eval_time: 30m}
      - {alertname: ZookeeperWebhookCertificateExpiring, eval_time: 19m}

  - name: no pod ever starts
    interval: 1m
    alert_rule_test:
      - {alertname: ZookeeperWebhookDown, eval_time: 5m, exp_alerts: *down}

  - name: the replicas are scraped, but one has no certificate and the other's expires
    interval: 1m
    input_series:
      - series: zookeeper_webhook_certificate_expiry_timestamp_seconds{pod="a"}
        values: 0x20
      - series: zookeeper_webhook_certificate_expiry_timestamp_seconds{pod="b"}
        values: 600x20
    alert_rule_test:
      - {alertname: ZookeeperWebhookDown, eval_time: 9m}
      - {alertname: ZookeeperWebhookDown, eval_time: 15m, exp_alerts: *down}

  - name: one replica's certificate enters its last day after ten minutes
    interval: 1m
    input_series:
      - series: zookeeper_webhook_certificate_expiry_timestamp_seconds{pod="a"}
        values: 604800x30
      - series: zookeeper_webhook_certificate_expiry_timestamp_seconds{pod="b"}
        values: 87000x30
    alert_rule_test:
      - {alertname: ZookeeperWebhookCertificateExpiring, eval_time: 20m}
      - alertname: ZookeeperWebhookCertificateExpiring
        eval_time: 21m
        exp_alerts:
          - exp_labels: {severity: critical}
            exp_annotations:
              summary: The serving certificate expires within a day and was not renewed. See the webhook's log.
              runbook_url: docs/operations.md#certificates

  - name: 2% errors on one hook, 0.5% and many denials on another, and an idle third
    interval: 1m
    input_series:
      - {series: 'zookeeper_webhook_requests_total{hook="validate",result="allowed"}', values: 0+98x20}
      - {series: 'zookeeper_webhook_requests_total{hook="validate",result="error"}', values: 0+2x20}
      - {series: 'zookeeper_webhook_requests_total{hook="mutate",result="denied"}', values: 0+199x20}
      - {series: 'zookeeper_webhook_requests_total{hook="mutate",result="error"}', values: 0+1x20}
      - {series: 'zookeeper_webhook_requests_total{hook="convert",result="error"}', values: 7x20}
    alert_rule_test:
      - {alertname: ZookeeperWebhookErrors, eval_time: 9m}
      - alertname: ZookeeperWebhookErrors
        eval_time: 15m
        exp_alerts:
          - exp_labels: {severity: warning, hook: validate}
            exp_annotations:
              summary: More than 1% of requests get no verdict. See the webhook's log.
              runbook_url: docs/monitoring.md#logs

  - name: 5% slow requests on one hook, and 0.5% on another
    interval: 1m
    input_series:
      - {series: 'zookeeper_webhook_request_duration_seconds_bucket{hook="validate",le="1"}', values: 0+95x20}
      - {series: 'zookeeper_webhook_request_duration_seconds_bucket{hook="validate",le="2.5"}', values: 0+100x20}
      - {series: 'zookeeper_webhook_request_duration_seconds_bucket{hook="validate",le="+Inf"}', values: 0+100x20}
      - {series: 'zookeeper_webhook_request_duration_seconds_bucket{hook="mutate",le="1"}', values: 0+199x20}
      - {series: 'zookeeper_webhook_request_duration_seconds_bucket{hook="mutate",le="2.5"}', values: 0+200x20}
      - {series: 'zookeeper_webhook_request_duration_seconds_bucket{hook="mutate",le="+Inf"}', values: 0+200x20}
    alert_rule_test:
      - {alertname: ZookeeperWebhookSlow, eval_time: 9m}
      - alertname: ZookeeperWebhookSlow
        eval_time: 15m
        exp_alerts:
          - exp_labels: {severity: warning, hook: validate}
            exp_annotations:
              summary: The slowest 1% of requests take over a second. Check the CPU limit, and whether reads time out.
              runbook_url: docs/performance.md#limits

  - name: one read is always forbidden, and another timed out three times
    interval: 1m
    input_series:
      - {series: 'zookeeper_webhook_state_read_failures_total{resource="pods",reason="forbidden"}', values: 0+1x40}
      - {series: 'zookeeper_webhook_state_read_failures_total{resource="services",reason="timeout"}', values: 0 3x40}
    alert_rule_test:
      - {alertname: ZookeeperWebhookCannotRead, eval_time: 15m}
      - alertname: ZookeeperWebhookCannotRead
        eval_time: 30m
        exp_alerts:
          - exp_labels: {severity: info, resource: pods, reason: forbidden}
            exp_annotations:
              summary: Verdicts go without some cluster checks. If the reason is forbidden, grant the RBAC or turn the checks off.
              runbook_url: docs/monitoring.md#the-webhooks-metrics
