# For "promtool test rules". Time starts at 0, and each value is one minute.
rule_files: [rules.json]
tests:
  - name: a split brain lasts ten minutes, during which the monitor gets a new pod
    interval: 1m
    input_series:
      - {series: 'zookeeper_webhook_cluster_findings{resource_namespace="a",resource_name="zk",rule="split-brain",severity="warn",in_trouble="true",pod="a"}', values: 1x4 stale}
      - {series: 'zookeeper_webhook_cluster_findings{resource_namespace="a",resource_name="zk",rule="split-brain",severity="warn",in_trouble="true",pod="b"}', values: _x4 1x5 stale}
      - {series: 'zookeeper_webhook_cluster_works{resource_namespace="a",resource_name="zk"}', values: 0x9 1x9}
    alert_rule_test:
      - {alertname: ZookeeperSplitBrain, eval_time: 1m}
      - alertname: ZookeeperSplitBrain
        eval_time: 5m
        exp_alerts:
          - exp_labels: {severity: critical, resource_namespace: a, resource_name: zk}
            exp_annotations:
              summary: a/zk is split into two ensembles, so clients get different data.
              runbook_url: docs/procedures.md#recover-from-a-split-brain
      - {alertname: ZookeeperSplitBrain, eval_time: 10m}
      - {alertname: ZookeeperEnsembleDown, eval_time: 8m}

  - name: a cluster takes four minutes to start, and later loses its quorum
    interval: 1m
    input_series:
      - {series: 'zookeeper_webhook_cluster_works{resource_namespace="a",resource_name="zk"}', values: 0x3 1x5 0x20}
    alert_rule_test:
      - {alertname: ZookeeperEnsembleDown, eval_time: 3m}
      - {alertname: ZookeeperEnsembleDown, eval_time: 6m}
      - {alertname: ZookeeperEnsembleDown, eval_time: 14m}
      - alertname: ZookeeperEnsembleDown
        eval_time: 15m
        exp_alerts:
          - exp_labels: {severity: critical, resource_namespace: a, resource_name: zk}
            exp_annotations:
              summary: a/zk serves no clients.
              runbook_url: docs/procedures.md#recover-from-a-lost-quorum

  - name: a cluster whose members are not asked loses its quorum
    interval: 1m
    input_series:
      - {series: 'zookeeper_webhook_cluster_findings{resource_namespace="a",resource_name="zk",rule="no-quorum",severity="warn",in_trouble="true"}', values: 1x20}
    alert_rule_test:
      - alertname: ZookeeperEnsembleDown
        eval_time: 5m
        exp_alerts:
          - exp_labels: {severity: critical, resource_namespace: a, resource_name: zk}
            exp_annotations:
              summary: a/zk serves no clients.
              runbook_url: docs/procedures.md#recover-from-a-lost-quorum
      - {alertname: ZookeeperEnsembleInTrouble, eval_time: 20m}

  - name: a roll takes twenty minutes, and later a member stays down
    interval: 1m
    input_series:
      - {series: 'zookeeper_webhook_cluster_survives_losses{resource_namespace="a",resource_name="zk"}', values: 0x19 1x9 0x40}
      - {series: 'zookeeper_webhook_cluster_works{resource_namespace="a",resource_name="zk"}', values: 1x70}
      - {series: 'zookeeper_webhook_cluster_replicas{resource_namespace="a",resource_name="zk"}', values: 3x70}
      - {series: 'zookeeper_webhook_cluster_survives_losses{resource_namespace="a",resource_name="single"}', values: 0x70}
      - {series: 'zookeeper_webhook_cluster_works{resource_namespace="a",resource_name="single"}', values: 1x70}
      - {series: 'zookeeper_webhook_cluster_replicas{resource_namespace="a",resource_name="single"}', values: 1x70}
    alert_rule_test:
      - {alertname: ZookeeperEnsembleAtRisk, eval_time: 19m}
      - {alertname: ZookeeperEnsembleAtRisk, eval_time: 45m}
      - alertname: ZookeeperEnsembleAtRisk
        eval_time: 60m
        exp_alerts:
          - exp_labels: {severity: warning, resource_namespace: a, resource_name: zk}
            exp_annotations:
              summary: a/zk would lose its quorum with one more member. Run "webhook status" for the cause.
              runbook_url: docs/monitoring.md#what-status-finds

  - name: a risk, a warning and trouble
    interval: 1m
    input_series:
      - {series: 'zookeeper_webhook_cluster_findings{resource_namespace="a",resource_name="zk",rule="disk-nearly-full",severity="warn",in_trouble="false"}', values: 1x20}
      - {series: 'zookeeper_webhook_cluster_findings{resource_namespace="a",resource_name="zk",rule="even-ensemble",severity="warn",in_trouble="false"}', values: 1x20}
      - {series: 'zookeeper_webhook_cluster_findings{resource_namespace="a",resource_name="zk",rule="leftover-voter",severity="warn",in_trouble="true"}', values: 1x20}
    alert_rule_test:
      - {alertname: ZookeeperDiskNearlyFull, eval_time: 14m}
      - alertname: ZookeeperDiskNearlyFull
        eval_time: 15m
        exp_alerts:
          - exp_labels: {severity: warning, resource_namespace: a, resource_name: zk}
            exp_annotations:
              summary: The disks of a/zk are nearly full.
              runbook_url: docs/procedures.md#grow-a-disk
      - {alertname: ZookeeperEnsembleInTrouble, eval_time: 14m}
      - alertname: ZookeeperEnsembleInTrouble
        eval_time: 15m
        exp_alerts:
          - exp_labels: {severity: warning, resource_namespace: a, resource_name: zk, rule: leftover-voter}
            exp_annotations:
              summary: a/zk has the finding leftover-voter. Run "webhook audit" for the remedy.
              runbook_url: docs/rules.md#leftover-voter

  - name: the members stop answering
    interval: 1m
    input_series:
      - {series: 'zookeeper_webhook_cluster_unknown{resource_namespace="a",resource_name="zk"}', values: 1x20}
    alert_rule_test:
      - {alertname: ZookeeperEnsembleUnknown, eval_time: 14m}
      - alertname: ZookeeperEnsembleUnknown
        eval_time: 15m
        exp_alerts:
          - exp_labels: {severity: warning, resource_namespace: a, resource_name: zk}
            exp_annotations:
              summary: The monitor cannot ask the members of a/zk, and would miss a split brain.
              runbook_url: docs/monitoring.md#how-the-members-are-asked

  - name: one dry run fails, and later all do
    interval: 1m
    input_series:
      - {series: 'zookeeper_webhook_called', values: 1 0 1x7 0x10}
    alert_rule_test:
      - {alertname: ZookeeperWebhookNotCalled, eval_time: 1m}
      - {alertname: ZookeeperWebhookNotCalled, eval_time: 7m}
      - alertname: ZookeeperWebhookNotCalled
        eval_time: 15m
        exp_alerts:
          - exp_labels: {severity: critical}
            exp_annotations:
              summary: The API server does not call the webhook, so ZookeeperClusters go unchecked or cannot be changed.
              runbook_url: docs/procedures.md#make-the-api-server-reach-the-webhook

  - name: audits fail for a while, and then the monitor is gone
    interval: 1m
    input_series:
      - {series: 'zookeeper_webhook_audit_success', values: 0x9 1x9 stale}
    alert_rule_test:
      - {alertname: ZookeeperAuditFailing, eval_time: 9m}
      - {alertname: ZookeeperAuditFailing, eval_time: 19m}
      - {alertname: ZookeeperAuditFailing, eval_time: 34m}
      - alertname: ZookeeperAuditFailing
        eval_time: 35m
        exp_alerts:
          - exp_labels: {severity: warning}
            exp_annotations:
              summary: The monitor is down or its audits fail, so the alerts on ensembles are not current. See its log.
              runbook_url: docs/monitoring.md#the-monitor

  - name: the dry run is refused by a policy after an hour
    interval: 1m
    input_series:
      - {series: 'zookeeper_webhook_audit_success', values: 1x130}
      - {series: 'zookeeper_webhook_called', values: 1x60 stale}
      - {series: 'zookeeper_webhook_audit_omitted_clusters', values: 0x130}
    alert_rule_test:
      - {alertname: ZookeeperAuditIncomplete, eval_time: 61m}
      - alertname: ZookeeperAuditIncomplete
        eval_time: 125m
        exp_alerts:
          - exp_labels: {severity: info}
            exp_annotations:
              summary: The monitor cannot tell whether the webhook is called, or has too many clusters to export them all.
              runbook_url: docs/monitoring.md#the-monitor

  - name: there are too many clusters
    interval: 1m
    input_series:
      - {series: 'zookeeper_webhook_audit_success', values: 1x60}
      - {series: 'zookeeper_webhook_called', values: 1x60}
      - {series: 'zookeeper_webhook_audit_omitted_clusters', values: 7x60}
    alert_rule_test:
      - alertname: ZookeeperAuditIncomplete
        eval_time: 60m
        exp_alerts:
          - exp_labels: {severity: info}
            exp_annotations:
              summary: The monitor cannot tell whether the webhook is called, or has too many clusters to export them all.
              runbook_url: docs/monitoring.md#the-monitor
