# For "promtool test rules". The test puts each query of the dashboard in the place of its name.
tests:
  - name: one cluster is sound, one is split, and one is not asked
    interval: 1m
    input_series:
      - {series: 'zookeeper_webhook_called', values: 1x10}
      - {series: 'zookeeper_webhook_audit_success', values: 1x10}
      - {series: 'zookeeper_webhook_audit_last_success_timestamp_seconds', values: 570x10}
      - {series: 'zookeeper_webhook_requests_total{hook="validate",result="allowed"}', values: 0+60x10}
      - {series: 'zookeeper_webhook_cluster_replicas{resource_namespace="a",resource_name="sound"}', values: 3x10}
      - {series: 'zookeeper_webhook_cluster_replicas{resource_namespace="a",resource_name="split"}', values: 3x10}
      - {series: 'zookeeper_webhook_cluster_replicas{resource_namespace="a",resource_name="unasked"}', values: 3x10}
      - {series: 'zookeeper_webhook_cluster_works{resource_namespace="a",resource_name="sound"}', values: 1x10}
      - {series: 'zookeeper_webhook_cluster_works{resource_namespace="a",resource_name="split"}', values: 0x10}
      - {series: 'zookeeper_webhook_cluster_survives_losses{resource_namespace="a",resource_name="sound"}', values: 1x10}
      - {series: 'zookeeper_webhook_cluster_findings{resource_namespace="a",resource_name="split",rule="split-brain",severity="warn",in_trouble="true"}', values: 1x10}
      - {series: 'zookeeper_webhook_cluster_findings{resource_namespace="a",resource_name="unasked",rule="even-ensemble",severity="warn",in_trouble="false"}', values: 1x10}
    promql_expr_test:
      - {expr: Webhook is called/A, eval_time: 10m, exp_samples: [{labels: '{}', value: 1}]}
      - {expr: Last successful audit/A, eval_time: 10m, exp_samples: [{labels: '{}', value: 30}]}
      - {expr: Clusters/A, eval_time: 10m, exp_samples: [{labels: '{}', value: 3}]}
      - {expr: Not working/A, eval_time: 10m, exp_samples: [{labels: '{}', value: 1}]}
      - {expr: In trouble/A, eval_time: 10m, exp_samples: [{labels: '{}', value: 1}]}
      - {expr: Not known to work/A, eval_time: 10m, exp_samples: [{labels: '{}', value: 1}]}
      - {expr: Ensembles/A, eval_time: 10m, exp_samples: [{labels: '{resource_namespace="a",resource_name="sound"}', value: 3},
          {labels: '{resource_namespace="a",resource_name="split"}', value: 3},
          {labels: '{resource_namespace="a",resource_name="unasked"}', value: 3}]}
      - {expr: Ensembles/B, eval_time: 10m, exp_samples: [{labels: '{resource_namespace="a",resource_name="sound"}', value: 1},
          {labels: '{resource_namespace="a",resource_name="split"}', value: 0}]}
      - {expr: Ensembles/C, eval_time: 10m, exp_samples: [{labels: '{resource_namespace="a",resource_name="sound"}', value: 1}]}
      - {expr: Findings/A, eval_time: 10m, exp_samples: [
          {labels: '{resource_namespace="a",resource_name="split",rule="split-brain",severity="warn",in_trouble="true"}', value: 1},
          {labels: '{resource_namespace="a",resource_name="unasked",rule="even-ensemble",severity="warn",in_trouble="false"}', value: 1}]}
      - {expr: Clusters with findings/A, eval_time: 10m, exp_samples: [{labels: '{rule="split-brain"}', value: 1}, {labels: '{rule="even-ensemble"}', value: 1}]}
      - {expr: Admission requests/A, eval_time: 10m, exp_samples: [{labels: '{result="allowed"}', value: 1}]}

  - name: no trouble is a zero
    interval: 1m
    input_series:
      - {series: 'zookeeper_webhook_audit_success', values: 1x10}
    promql_expr_test:
      - {expr: Not working/A, eval_time: 10m, exp_samples: [{labels: '{}', value: 0}]}
      - {expr: In trouble/A, eval_time: 10m, exp_samples: [{labels: '{}', value: 0}]}

  - name: a failed audit is no zero
    interval: 1m
    input_series:
      - {series: 'zookeeper_webhook_audit_success', values: 0x10}
      - {series: 'zookeeper_webhook_audit_last_success_timestamp_seconds', values: 0x10}
    promql_expr_test:
      - {expr: Not working/A, eval_time: 10m, exp_samples: []}
      - {expr: In trouble/A, eval_time: 10m, exp_samples: []}
      - {expr: Last successful audit/A, eval_time: 10m, exp_samples: []}
