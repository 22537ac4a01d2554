version: "2"
linters:
  default: standard
  enable:
    - bodyclose
    - copyloopvar
    - depguard
    - errorlint
    - gocritic
    - misspell
    - modernize
    - nolintlint
    - revive
    - unconvert
    - unparam
    - usestdlibvars
  settings:
    depguard:
      rules:
        unstable-apis:
          files:
            - "!**/internal/model/operator/*.go"
            - "!**/internal/model/state/*.go"
            - "!**/internal/model/kubernetes/children/*.go"
            - "!**/internal/model/kubernetes/plugins/*.go"
            - "!**/test/**"
            - "!$test"
          deny:
            - pkg: k8s.io/kubernetes
              desc: it has no stable API, so only the packages that wrap it import it
            - pkg: github.com/pravega/zookeeper-operator/pkg
              desc: it has no stable API, so only internal/model/operator imports it
        pure:
          files:
            - "**/internal/admission/*.go"
            - "**/internal/api/*.go"
            - "**/internal/conversion/*.go"
            - "**/internal/model/cluster/decoding/*.go"
            - "**/internal/defaulting/*.go"
            - "**/internal/model/operator/*.go"
            - "**/internal/plaintext/redact/*.go"
            - "**/internal/model/solr/*.go"
            - "**/internal/model/state/*.go"
            - "**/internal/validation/*.go"
            - "**/internal/validation/**/*.go"
            - "**/internal/model/zookeeper/*.go"
            - "!$test"
          deny:
            - {pkg: net/http, desc: a review is pure}
            - {pkg: log, desc: a review is pure}
            - {pkg: os$, desc: a review is pure}
            - {pkg: k8s.io/klog, desc: a review is pure}
            - {pkg: k8s.io/client-go/rest, desc: a review is pure}
            - {pkg: k8s.io/client-go/kubernetes$, desc: a review is pure}
            - {pkg: sigs.k8s.io/controller-runtime, desc: a review is pure}
            - {pkg: github.com/zookeeper-webhook/zookeeper-webhook/internal/events, desc: a review is pure}
            - {pkg: github.com/zookeeper-webhook/zookeeper-webhook/internal/kube, desc: a review is pure}
            - {pkg: github.com/zookeeper-webhook/zookeeper-webhook/internal/model/state/live, desc: a review is pure}
            - {pkg: github.com/zookeeper-webhook/zookeeper-webhook/internal/server, desc: a review is pure}
            - {pkg: github.com/zookeeper-webhook/zookeeper-webhook/internal/manifest, desc: a review is pure}
            - {pkg: github.com/zookeeper-webhook/zookeeper-webhook/internal/check, desc: a review is pure}
            - {pkg: github.com/zookeeper-webhook/zookeeper-webhook/internal/output, desc: a review is pure}
        one-way-in:
          files: ["**/internal/cli/check/*.go", "**/internal/serve/*.go", "**/internal/validation/*.go", "**/internal/admission/*.go", "!$test"]
          deny:
            - pkg: github.com/zookeeper-webhook/zookeeper-webhook/internal/validation/rules
              desc: rules arrive in the Registry that the command hands in
            - pkg: github.com/zookeeper-webhook/zookeeper-webhook/internal/validation/surroundings
              desc: rules arrive in the Registry that the command hands in
        test-helpers:
          files: ["!$test", "!**/test/**", "!**/*test/*.go"]
          deny:
            - pkg: github.com/zookeeper-webhook/zookeeper-webhook/internal/fixtures
              desc: it is for tests
formatters:
  enable:
    - gofmt
issues:
  max-issues-per-linter: 0
  max-same-issues: 0
