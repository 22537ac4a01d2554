apiVersion: solr.apache.org/v1beta1
kind: SolrCloud
metadata:
  name: search
spec:
  zookeeperRef:
    provided:
      zookeeperPodPolicy:
        imagePullSecrets: [{name: registry}]
