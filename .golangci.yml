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
            - "**/internal/admission/**"
            - "**/internal/api/**"
            - "**/internal/conversion/**"
            - "**/internal/defaulting/**"
            - "**/internal/fieldpath/**"
            - "**/internal/model/**"
            - "**/internal/plaintext/**"
            - "**/internal/rawjson/**"
            - "**/internal/schema/**"
            - "**/internal/validation/**"
            - "!$test"
          deny:
            - {pkg: net/http, desc: a review is pure}
            - {pkg: log, desc: a review is pure}
            - {pkg: os$, desc: a review is pure}
            - {pkg: k8s.io/klog, desc: a review is pure}
            - {pkg: k8s.io/client-go/rest, desc: a review is pure}
            - {pkg: k8s.io/client-go/kubernetes$, desc: a review is pure}
            - {pkg: sigs.k8s.io/controller-runtime, desc: a review is pure}
            - {pkg: github.com/zookeeper-webhook/zookeeper-webhook/internal/check, desc: a review is pure}
            - {pkg: github.com/zookeeper-webhook/zookeeper-webhook/internal/cli, desc: a review is pure}
            - {pkg: github.com/zookeeper-webhook/zookeeper-webhook/internal/fleet, desc: a review is pure}
            - {pkg: github.com/zookeeper-webhook/zookeeper-webhook/internal/manifest, desc: a review is pure}
            - {pkg: github.com/zookeeper-webhook/zookeeper-webhook/internal/report, desc: a review is pure}
            - {pkg: github.com/zookeeper-webhook/zookeeper-webhook/internal/source, desc: a review is pure}
            - {pkg: github.com/zookeeper-webhook/zookeeper-webhook/internal/kube, desc: a review is pure}
            - {pkg: github.com/zookeeper-webhook/zookeeper-webhook/internal/serve, desc: a review is pure}
        model:
          files: ["**/internal/model/**", "!$test"]
          deny:
            - pkg: github.com/zookeeper-webhook/zookeeper-webhook/internal/validation
              desc: the rules use the model, and not the other way round
        one-way-in:
          files: ["**/internal/serve/**", "**/internal/validation/*.go", "**/internal/admission/*.go", "!$test"]
          deny:
            - pkg: github.com/zookeeper-webhook/zookeeper-webhook/internal/validation/rules
              desc: rules arrive in the Registry that the command hands in
        printing:
          files: ["!**/internal/cli/**", "!**/test/**", "!$test"]
          deny:
            - pkg: github.com/zookeeper-webhook/zookeeper-webhook/internal/report
              desc: results are plain data until a command prints them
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
