# Only Go and make are needed. Tools are built into bin/ on first use.
export CGO_ENABLED := 0
export GOFLAGS := $(GOFLAGS) -trimpath

BIN := $(CURDIR)/bin
VERSION ?= 0.5.0
IMAGE ?= zookeeper-webhook:$(VERSION)
ARCH ?= $(shell go env GOARCH)

KUBERNETES = $(shell go list -m -f '{{.Version}}' k8s.io/kubernetes)
TOOL_FLAGS = -ldflags '-s -w -X k8s.io/component-base/version.gitVersion=$(KUBERNETES)'
GOLANGCI_LINT := github.com/golangci/golangci-lint/v2/cmd/golangci-lint@v2.15.0
CONTROLLER_GEN := sigs.k8s.io/controller-tools/cmd/controller-gen@v0.23.0
ACTIONLINT := github.com/rhysd/actionlint/cmd/actionlint@v1.7.12
HELM3 := helm.sh/helm/v3/cmd/helm@v3.22.1

# KUBEBUILDER_ASSETS names a folder of ready programs. On macOS setup-envtest's has a space, which $(wildcard) would split.
ifdef KUBEBUILDER_ASSETS
SERVERS :=
KUBECTL := $(shell test -x "$(KUBEBUILDER_ASSETS)/kubectl" || echo bin/kubectl)
else
SERVERS := bin/kube-apiserver bin/etcd
KUBECTL := bin/kubectl
endif
CONTROL_PLANE := $(SERVERS) $(KUBECTL)

# The known images' versions of Java. Their updates are pinned, since a table of options is generated from them.
JAVAS := 11.0.30 17.0.11 21.0.10
JDKS := $(foreach version,$(JAVAS),bin/java$(basename $(basename $(version))))

.PHONY: help build demo dev test test-all test-slow test-e2e test-race test-zookeeper test-alerts test-node test-long
.PHONY: fuzz cost-search bench lint generate manifests image dist chart clean

help: ## List the targets
	@sed -n 's/^\([a-z0-9-]*\):.*## \(.*\)/\1|\2/p' Makefile | awk -F'|' '{printf "%-16s%s\n", $$1, $$2}'

# Profile-guided optimisation is off: it gains nothing measurable, and such a build shares no compiled package with the tests.
build: ## Build bin/webhook
	@test -e bin/webhook || echo 'Building the webhook. The first time takes a few minutes on two cores.'
	go build -ldflags '-s -w' -o bin/ ./cmd/webhook

demo: build $(SERVERS) ## Show the webhook on a real API server, then clean up
	@go -C test build -o $(BIN)/ ./cmd/demo && bin/demo

dev: build $(CONTROL_PLANE) ## Keep that API server up for your own kubectl
	@go -C test build -o $(BIN)/ ./cmd/demo && exec bin/demo -stay

test: build $(SERVERS) ## Run the quick tests: the unit tests, and all three webhooks on a real API server
	go test -vet=off ./...
	go -C test test -vet=off -count=1 ./smoke

test-all: test test-slow test-e2e ## Run every test that needs only Go and make

# "make lint" runs go vet, so the tests need not.
test-slow: bin/helm ## Run the unit tests that are about size, or need Helm
	go test -vet=off -tags=slow $(sort $(dir $(shell grep -rl --include='*_test.go' '^//go:build.*slow' ./certs ./internal)))

test-e2e: build $(CONTROL_PLANE) bin/helm bin/helm3/helm bin/embeddedhelm bin/kubeconform ## Run the end-to-end tests
	go -C test test -vet=off -count=1 -p=1 -parallel=4 -timeout=40m ./...

# Any package that starts a goroutine or imports a lock, in its code or in its tests.
CONCURRENT = $(sort $(dir $(shell grep -rlE --include='*.go' '^[[:space:]]*go [a-zA-Z]|"(golang.org/x/)?sync[/"]' ./certs ./cmd ./internal)))
# The dump's test is about size alone. "make test-slow" runs it, and it would take ten minutes here.
test-race: bin/helm ## Run the race detector on the packages that share memory between goroutines (needs a C compiler)
	CGO_ENABLED=1 go test -race -vet=off -tags=slow -timeout=30m -skip=TestAStateDumpOfFiveThousandNodes $(CONCURRENT)

test-zookeeper: $(JDKS) ## Check the rules on zoo.cfg and the JVM against real ones (needs micromamba and Maven)
	go -C test test -count=1 -timeout=30m -tags=zookeeper ./zookeeper

test-alerts: ## Test the alert rules (needs promtool, from Debian's prometheus)
	go -C test test -count=1 -tags=promtool ./alerts

test-node: build bin/etcd bin/kubectl bin/helm $(if $(NODE_KUBECONFIG),,$(JDKS)) ## Run ensembles on a real kubelet: our own, as root, or NODE_KUBECONFIG's (docs/testing.md)
	$(if $(NODE_KUBECONFIG),NODE_KUBECONFIG=$(abspath $(NODE_KUBECONFIG)),go -C test build -tags=node -o $(BIN)/node/ ./cmd/node && bin/node/node) \
		go -C test test -count=1 -timeout=2h -parallel=12 -v -tags=node ./node $(NODE_FLAGS)

test-long: build $(CONTROL_PLANE) bin/helm bin/helm3/helm ## Run 10,000 differential cases, 2,000 plans, 900 branches, a 5,000-object migration and a ten-minute soak
	go -C test test -count=1 -timeout=3h -v ./differential -cases=5000 -edits=400
	go -C test test -count=1 -timeout=1h -v ./e2e -run='TestMigrationUnderWrites|TestAuditOfManyPages' -objects=5000
	go -C test test -count=1 -timeout=1h -v ./repositories -repositories=150
	go -C test test -count=1 -timeout=1h -v ./abuse -soak=10m

FUZZTIME ?= 10m
fuzz: ## Run each fuzz target for FUZZTIME
	@set -e; for package in $$(go list ./...); do for target in $$(go test -list='^Fuzz' $$package | grep '^Fuzz'); do \
		go test $$package -run='^$$' -fuzz="^$$target$$" -fuzztime=$(FUZZTIME) -fuzzminimizetime=1s; done; done

SEARCHTIME ?= 2m
cost-search: ## Look for the request that costs most, for SEARCHTIME
	go -C test run ./cmd/costsearch -time=$(SEARCHTIME)

bench: build $(CONTROL_PLANE) bin/helm bin/kubeconform bin/kustomize ## Compare with a stock webhook, kubeconform, kustomize and Helm, and show how cost grows
	go -C test build -o $(BIN)/ ./cmd/peer ./cmd/bench
	bin/bench
	go test -run='^$$' -bench=Growth -benchmem ./internal/serve
	go -C test test -run='^$$' -bench='Check$$|Repository|OneFile' -benchtime=9x ./scale
	go -C test test -run='^$$' -bench='CheckGrowth|GitOps|Audit|Asking|Commands' -benchtime=3x -timeout=30m ./scale
	go -C test test -run='^$$' -bench=Monitor -benchtime=1x ./scale
	go -C test test -run='^$$' -bench=CreateInALargeCluster -benchtime=300x -timeout=20m ./scale

lint: bin/golangci-lint bin/actionlint ## Run go vet and golangci-lint on both modules, and actionlint on the workflows
	bin/actionlint .github/workflows/*.yaml
	go vet -tags=slow ./...
	go -C test vet -tags=zookeeper,node,promtool ./...
	bin/golangci-lint run --build-tags=slow ./...
	cd test && $(BIN)/golangci-lint run --build-tags=zookeeper,node,promtool ./...

# The schema is generated inside the operator's module, so that it has the Kubernetes fields of that release.
generate: bin/controller-gen bin/helm ## Regenerate the built-in schema, and the generated docs and manifests
	go mod download github.com/pravega/zookeeper-operator
	cd "$$(go list -m -f '{{.Dir}}' github.com/pravega/zookeeper-operator)" && \
		GOFLAGS=-buildvcs=false $(BIN)/controller-gen crd:maxDescLen=0 paths=./api/... output:stdout > $(BIN)/builtin-crd.yaml
	mv bin/builtin-crd.yaml internal/schema/
	UPDATE_GOLDEN=1 go test -count=1 ./internal/schema -run=TestTheEmbeddedCRDIsTheGeneratedOne
	go run ./cmd/webhook rules -o markdown > bin/rules.md && mv bin/rules.md docs/
	UPDATE_GOLDEN=1 go test -count=1 ./internal/validation/rules -run=TestTheChartListsTheRules
	UPDATE_GOLDEN=1 go test -count=1 ./internal/serve/local -run=TestEveryInstallHasTheSameProtection
	$(MAKE) --no-print-directory manifests
	go -C test run ./cmd/chartreadme > bin/chart.md && mv bin/chart.md config/webhook/chart/README.md

# Each of these files of the kustomization is the chart's template of the same name, rendered with these values.
FROM_CHART := $(addprefix base/,cluster-checks deployment events rbac service webhooks) components/monitoring/monitoring \
	components/network-policy/network-policy $(addprefix components/monitor,/monitor /monitor-rbac -alerts/monitor-alerts)
CHART_VALUES := monitor.enabled=true,monitoring.alerts=true,monitoring.serviceMonitor=true,networkPolicy.enabled=true
manifests: bin/helm
	@set -e; for file in $(FROM_CHART); do \
		bin/helm template any config/webhook/chart -n zookeeper-webhook --set $(CHART_VALUES) -s templates/$${file##*/}.yaml > bin/manifest.yaml; \
		sed -e '1s/.*/# Generated by "make generate" from the chart./' -e '/^# Source:/d' -e '/^ *$$/d' bin/manifest.yaml > config/webhook/$$file.yaml; \
	done

image: ## Build IMAGE for ARCH (amd64, arm64 or amd64,arm64) into dist/, or push it with PUSH=1
	go -C test run ./cmd/release image -version=$(VERSION) -arch=$(ARCH) -name=$(IMAGE) -out=$(CURDIR)/dist $(if $(PUSH),-push)

PLATFORMS ?= linux/amd64,linux/arm64,darwin/amd64,darwin/arm64,windows/amd64
dist: ## Build release archives for PLATFORMS, with checksums, into dist/
	go -C test run ./cmd/release archives -version=$(VERSION) -platforms=$(PLATFORMS) -out=$(CURDIR)/dist

chart: bin/helm ## Package the chart into dist/, with IMAGE's repository as its default
	rm -rf bin/chart && cp -R config/webhook/chart bin/chart
	sed -e '/# No image is published/d' -e 's|^  repository: zookeeper-webhook$$|  repository: $(IMAGE:%:$(VERSION)=%)|' \
		config/webhook/chart/values.yaml > bin/chart/values.yaml
	bin/helm package bin/chart --version $(VERSION) --app-version $(VERSION) --destination dist

clean: ## Remove bin/ and dist/
	rm -rf bin dist

bin/kube-apiserver: test/go.mod
	@echo 'Building kube-apiserver from source, once: a few minutes on two cores. KUBEBUILDER_ASSETS can name a ready one.'
	@go -C test build -v $(TOOL_FLAGS) -o $(BIN)/ k8s.io/kubernetes/cmd/kube-apiserver 2>&1 | \
		awk '/ / && !/^go: downloading/ {print; next} ++n % 100 == 0 {print "  " n " packages done"; fflush()}'
	@test -e $@ && touch $@

bin/etcd: test/go.mod
	@echo 'Building etcd, once: under a minute.'
	@go -C test build $(TOOL_FLAGS) -o $(BIN)/etcd go.etcd.io/etcd/server/v3 && touch $@

bin/kubectl: test/go.mod
	@echo 'Building kubectl, once: about a minute.'
	@go -C test build $(TOOL_FLAGS) -o $(BIN)/ k8s.io/kubernetes/cmd/kubectl && touch $@

bin/helm bin/kubeconform bin/embeddedhelm: test/go.mod test/cmd/embeddedhelm/main.go
	@echo 'Building Helm and kubeconform, once: about a minute.'
	@go -C test build $(TOOL_FLAGS) -o $(BIN)/ helm.sh/helm/v4/cmd/helm github.com/yannh/kubeconform/cmd/kubeconform ./cmd/embeddedhelm && \
		touch bin/helm bin/kubeconform bin/embeddedhelm

bin/kustomize: test/go.mod
	@go -C test build $(TOOL_FLAGS) -o $(BIN)/kustomize sigs.k8s.io/kustomize/kustomize/v5 && touch $@

bin/helm3/helm:
	@echo 'Building Helm 3, once: about a minute.'
	@GOBIN=$(BIN)/helm3 go install -ldflags '-s -w' $(HELM3)

$(JDKS): bin/java%:
	micromamba create --yes --quiet --prefix $(CURDIR)/$@ --channel conda-forge openjdk=$(filter $*.%,$(JAVAS))

bin/golangci-lint:
	GOBIN=$(BIN) go install $(GOLANGCI_LINT)

bin/actionlint:
	GOBIN=$(BIN) go install $(ACTIONLINT)

bin/controller-gen:
	GOBIN=$(BIN) go install $(CONTROLLER_GEN)
